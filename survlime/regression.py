"""Weighted least squares, for SurvLIME and LIME alike. Nothing here knows of survival."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from survlime.inputs.containers import row_blocks
from survlime.inputs.design import Design
from survlime.monte_carlo import ErrorRule, independent_errors, pulls

FLAT = 1e-12  # answers with a smaller standard deviation differ only by rounding


@dataclass(frozen=True, eq=False)
class Problem:
    """Weighted least squares: minimise ``sum_k weights_k (target_k - a - b'design_k)**2``.

    ``design`` has shape (neighbours, terms). The intercept ``a`` is fitted if ``intercept``, and
    is 0 otherwise. ``target`` may have several columns, each a problem of its own.
    """

    design: np.ndarray
    target: np.ndarray
    weights: np.ndarray
    intercept: bool = True

    def keep(self, terms: np.ndarray) -> "Problem":
        """The same problem with only the terms that a boolean mask marks."""
        return self if terms.all() else replace(self, design=self.design[:, terms])

    def folded(self, values: np.ndarray) -> np.ndarray:
        """Fold the weights and the intercept into a copy of the design, or of a target."""
        share = self.weights / self.weights.sum()
        # Subtracting a row first leaves a constant column exactly 0.
        values = np.subtract(values, values[share.argmax()] if self.intercept else 0, dtype=float)
        if self.intercept:
            values -= share @ values
        return np.multiply(values.T, np.sqrt(share), out=values.T).T

    def standardised(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the folded design with columns of length 1, and their former lengths."""
        design = self.folded(self.design)
        lengths = np.sqrt(np.einsum("kd,kd->d", design, design))
        lengths[lengths == 0] = 1
        return np.divide(design, lengths, out=design), lengths


class Estimate(NamedTuple):
    """Coefficients and their Monte Carlo errors, NaN where the neighbours do not determine them."""

    coefficients: np.ndarray
    errors: np.ndarray


class Projection:
    """An orthonormal basis of a problem's design. Projecting a target on it is least squares."""

    def __init__(self, problem: Problem, error_rule: ErrorRule) -> None:
        self.problem, self.error_rule = problem, error_rule
        design, lengths = problem.standardised()
        self.mix, determined = whiten(design)
        self.basis = design @ self.mix
        self.unit = np.where(determined, 1 / lengths, np.nan)[:, None]

    def solve(self, target: np.ndarray) -> Estimate:
        """Fit the problem's own target, or any other with a row a neighbour."""
        targets = self.problem.folded(target).reshape(len(target), -1)
        along = self.basis.T @ targets
        # How differently would other neighbours have come out? See monte_carlo.py.
        errors = self.error_rule(self.mix @ pulls(self.basis, targets - self.basis @ along))
        shape = (len(self.unit), *target.shape[1:])
        return Estimate(*((part * self.unit).reshape(shape) for part in (self.mix @ along, errors)))


def least_squares(problem: Problem, error_rule: ErrorRule = independent_errors) -> Estimate:
    """Solve the problem."""
    return Projection(problem, error_rule).solve(problem.target)


def whiten(design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return W such that design @ W is orthonormal, and which coefficients are determined."""
    squares, axes = np.linalg.eigh(design.T @ design)
    if squares.min(initial=1) > 1e-4:
        return axes / np.sqrt(squares), np.ones(len(squares), dtype=bool)
    # The normal equations square the condition number, which very unequal weights make large.
    _, singular, turned = np.linalg.svd(np.linalg.qr(design, mode="r"))
    rank = (singular > 1e-12).sum()
    return turned[:rank].T / singular[:rank], (np.abs(turned[rank:]) < 1e-6).all(axis=0)


@dataclass(frozen=True, eq=False)
class Answers:
    """The black box's ``values``, of shape (neighbours, columns), with weights for both axes."""

    values: np.ndarray
    weights: np.ndarray
    column_weights: np.ndarray  # these sum to 1

    @cached_property
    def variance(self) -> float:
        """The variance among the neighbours, averaged over the columns."""
        share = self.weights / self.weights.sum()
        mean = share @ self.values
        parts = row_blocks(len(share), len(mean), 2**16)  # to spare a copy of them all
        spread = sum(share[rows] @ (self.values[rows] - mean) ** 2 for rows in parts)
        return float(spread @ self.column_weights)

    @property
    def flat(self) -> bool:
        """Whether every neighbour has the same answer."""
        return self.variance < FLAT**2

    @cached_property
    def target(self) -> np.ndarray:
        """Each neighbour's mean over the columns; 0 if flat, since rounding is no effect."""
        return np.zeros(len(self.values)) if self.flat else self.values @ self.column_weights

    def fidelity(self, fitted: np.ndarray) -> float:
        """The share of the variance that ``fitted`` explains, given an intercept a column."""
        if self.flat:  # no variance: a flat fit is perfect, and any other has no share of it
            return np.nan if np.ptp(fitted) else 1.0
        share = self.weights / self.weights.sum()
        fitted, target = fitted - share @ fitted, self.target - share @ self.target
        explained = share @ (target**2 - (target - fitted) ** 2)
        return min(1.0, float(explained / self.variance))


@dataclass(frozen=True, eq=False)
class Fit:
    """A solved problem. A term that is left out is NaN, and one that is not selected is 0."""

    coefficients: np.ndarray
    errors: np.ndarray
    used: np.ndarray  # marks the terms that were in the regression
    fitted: np.ndarray  # b'design_k, for each neighbour
    weights: np.ndarray  # each neighbour's whole weight in the objective
    projection: Projection | None = None  # if it was least squares

    @classmethod
    def of(cls, design: Design, used: np.ndarray, found: Estimate, weights: np.ndarray) -> "Fit":
        """Put the estimates of the ``used`` terms in their places among all the terms."""
        known = np.where(np.isnan(found.coefficients), 0, found.coefficients)
        fitted = (design.values if used.all() else design.values[:, used]) @ known
        coefficients, errors = (design.widen(part, used) for part in found)
        return cls(coefficients, errors, used, fitted, weights)

    @property
    def effective_sample_size(self) -> float:
        """Kish's count of the neighbours that carry weight: (sum w)**2 / sum w**2."""
        weights = self.weights / self.weights.max()
        return float(weights.sum() ** 2 / (weights @ weights))


@dataclass(frozen=True)
class Regression:
    """Least squares with the sampler's rule for errors and, if any, a rule to ``select`` terms."""

    error_rule: ErrorRule
    select: Callable[[Problem, Design], np.ndarray] | None = None

    def fit(
        self, design: Design, target: np.ndarray, weights: np.ndarray, intercept: bool = True
    ) -> Fit:
        """Regress one number a neighbour on the design's free terms, or on those selected."""
        problem = Problem(design.values, target, weights, intercept)
        used = self.select(problem, design) if self.select else design.free
        projection = Projection(problem.keep(used), self.error_rule)
        fit = Fit.of(design, used, projection.solve(target), weights)
        return replace(fit, projection=projection)
