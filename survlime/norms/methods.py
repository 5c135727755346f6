"""Each method under norm 1 or infinity, where the sum over times does not collapse."""

from collections.abc import Iterable

import numpy as np

from survlime.curves import take_logs
from survlime.inputs.design import Design
from survlime.local import LocalMethod, Surrogate, join, sensitivity, time_weights
from survlime.norms.problem import Cells, solve
from survlime.paper import PaperMethod
from survlime.regression import Answers, Estimate, Fit

MAX_CELLS = 6_000_000  # the solver needs 270 bytes for each


def under_norm(
    method: LocalMethod | PaperMethod, norm: float, size: int, terms: int
) -> LocalMethod | PaperMethod:
    """Return the same method under another norm, for ``size`` neighbours."""
    if size > (most := int(MAX_CELLS / (len(method.times) + terms / 4))):
        raise ValueError(
            f"norm={norm:g} holds all its predictions at once. With {len(method.times)} times and "
            f"{terms} terms the limit is {most:,} neighbours, not {size:,}. Lower num_samples, or "
            "use norm=2."
        )
    if isinstance(method, LocalMethod):
        return LocalUnderNorm(method, norm)
    return PaperUnderNorm(method, norm)


class LocalUnderNorm(LocalMethod):
    """The default method, with medians where it has means."""

    def __init__(self, method: LocalMethod, norm: float) -> None:
        vars(self).update(vars(method))
        self.norm = norm

    def fit(self, design: Design, weights: np.ndarray, chunks: Iterable[np.ndarray]) -> Surrogate:
        hazards = join(chunks)
        curves = take_logs(hazards, weights)
        widths, counted = self.widths[curves.kept], curves.weights > 0
        # With the mean hazard, a few wild curves would choose the times that count.
        typical = np.exp(np.median(curves.values[counted], axis=0).clip(max=600))
        answers = Answers(curves.values, curves.weights, time_weights(typical, widths))
        terms = design.values[:, design.free]
        targets = np.zeros(curves.values.shape) if answers.flat else curves.values
        scales = sensitivity(typical)[None]
        cells = Cells(terms - terms[-1], targets, scales, widths, curves.weights, True)
        fit = _fit(design, cells, solve(cells, self.norm))

        shifts = fit.fitted - fit.fitted[-1]
        log_hazard = np.median((curves.values - shifts[:, None])[counted], axis=0)
        own = hazards[-1].copy()
        return Surrogate(fit, curves.hazard(log_hazard, own), own, hazards, curves, answers)


class PaperUnderNorm(PaperMethod):
    """The paper's method, keeping every cell."""

    def __init__(self, method: PaperMethod, norm: float) -> None:
        vars(self).update(vars(method))
        self.norm = norm

    def collapse(self, gaps: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return gaps, np.abs(v)

    def solve(
        self, design: Design, weights: np.ndarray, targets: np.ndarray, totals: np.ndarray
    ) -> Fit:
        terms = design.values[:, design.free]
        cells = Cells(terms, targets, totals, self.lengths, weights, False)
        return _fit(design, cells, solve(cells, self.norm))


def _fit(design: Design, cells: Cells, found: Estimate) -> Fit:
    return Fit.of(design, design.free, found, cells.weights * (cells.scales @ cells.widths))
