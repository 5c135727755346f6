"""Norms 1 and infinity: the problem stated in cvxpy, and the same problem solved quickly.

:func:`statement` is the definition. A general solver needs many seconds for its 100,000 cells or
more, so :func:`solve` reaches the same minimum by using the problem's structure.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from survlime.inputs.containers import blocks
from survlime.norms.interior import Programme
from survlime.regression import Estimate, Problem, whiten

if TYPE_CHECKING:
    import cvxpy

REFITS = 8  # blocks of neighbours, each fitted alone for the Monte Carlo errors
EXACT = 1e-11  # residuals of ln H this small are rounding


@dataclass(frozen=True, eq=False)
class Cells:
    """The objective cell by cell. With r_kj = targets_kj - a_j - b'design_k, it is

    - for norm p, the sum over k of ``weights_k * sum_j widths_j * (scales_kj * abs(r_kj))**p``;
    - for norm infinity, the sum over k of ``weights_k * max_j scales_kj * abs(r_kj)``.

    The baseline a_j is fitted if ``free_baseline``, and is 0 otherwise. ``scales`` has one row
    when all neighbours share it.
    """

    design: np.ndarray
    targets: np.ndarray
    scales: np.ndarray
    widths: np.ndarray
    weights: np.ndarray
    free_baseline: bool


def statement(cells: Cells, norm: float) -> "cvxpy.Problem":
    """State the problem cell by cell. The coefficients are the variable named ``"b"``.

    This function alone needs cvxpy, which the package does not install: ``pip install cvxpy``.

    >>> import numpy as np
    >>> from survlime.norms import Cells, solve, statement
    >>> x = np.arange(5.0)[:, None]
    >>> targets = 2 * x + [[0], [0], [50], [0], [0]]  # one wild prediction
    >>> cells = Cells(x, targets, np.ones((1, 1)), np.ones(1), np.ones(5), free_baseline=False)
    >>> problem = statement(cells, norm=1)
    >>> print(round(problem.solve(), 4), problem.var_dict["b"].value.round(4))
    50.0 [2.]
    >>> print(solve(cells, norm=1).coefficients.round(4))
    [2.]
    """
    import cvxpy as cp

    count, times = cells.targets.shape
    b = cp.Variable(cells.design.shape[1], name="b")
    a = cp.Variable(times, name="a") if cells.free_baseline else np.zeros(times)
    fitted = cp.outer(cells.design @ b, np.ones(times)) + cp.outer(np.ones(count), a)
    scales = np.broadcast_to(cells.scales, (count, times))
    misfit = cp.multiply(scales, cp.abs(cells.targets - fitted))
    distances = misfit @ cells.widths if norm == 1 else cp.max(misfit, axis=1)
    return cp.Problem(cp.Minimize(cells.weights @ distances))


def solve(cells: Cells, norm: float) -> Estimate:
    """Minimise :func:`statement`, and measure the Monte Carlo error by how the blocks disagree.

    Each of 8 consecutive blocks of neighbours is fitted alone. A term that fewer than two of
    them determine has NaN for its error.
    """
    scales = cells.weights[:, None] * cells.scales * (cells.widths if norm == 1 else 1)
    rows = np.flatnonzero(scales.any(axis=1))
    b = _fit(cells, scales, rows, norm, 1e-9)
    refits = [_fit(cells, scales, rows[part], norm, 1e-4) for part in blocks(len(rows), REFITS)]
    known = np.ma.masked_invalid(refits)
    return Estimate(b, np.ma.sqrt(known.var(axis=0, ddof=1) / known.count(axis=0)).filled(np.nan))


def _fit(
    cells: Cells, scales: np.ndarray, rows: np.ndarray, norm: float, tolerance: float
) -> np.ndarray:
    """Fit these rows: least squares first, then the correction that the norm asks for.

    The work is done in an orthonormal basis of the design, so units and collinear terms do not
    reach the solver. If least squares leaves no residual, its answer is every norm's.
    """
    targets, scales, free = cells.targets[rows], scales[rows], cells.free_baseline
    mass = scales.sum(axis=1)
    share = mass / mass.sum()
    squares = Problem(cells.design[rows], np.einsum("kj,kj->k", scales, targets) / mass, mass, free)
    design, lengths = squares.standardised()
    mix, determined = whiten(design)
    basis = design @ mix
    b = basis.T @ squares.folded(squares.target)
    basis /= np.sqrt(share)[:, None]
    residuals = targets - (basis @ b)[:, None]
    if free:
        residuals -= share @ residuals
    if len(b) and np.abs(residuals).max() > EXACT:
        programme = Programme(basis, scales * residuals, scales, free, by_row=norm != 1)
        b += programme.minimise(tolerance) if free else _cutting_planes(programme, tolerance)
    return np.where(determined, mix @ b / lengths, np.nan)


def _cutting_planes(whole: Programme, tolerance: float) -> np.ndarray:
    """Minimise a programme with no baseline through a few cuts a neighbour, not all its times.

    A neighbour's cost is then a convex, piecewise linear function of the one number b'z. Each
    piece, abs(target - scale * b'z), is a cut that lies below it. Minimise the largest of the
    cuts known, add the pieces that hold at the answer, and stop when they bring nothing new.
    """
    pool = np.mean if whole.by_row else np.sum
    targets, scales = (pool(part, axis=1, keepdims=True) for part in (whole.targets, whole.scales))
    rows = np.arange(len(targets))[:, None]
    while True:  # there are finitely many pieces
        cuts = replace(whole, targets=targets, scales=scales, by_row=True)
        b = cuts.minimise(tolerance)
        fitted = (whole.design @ b)[:, None]
        residuals = whole.targets - whole.scales * fitted
        if whole.by_row:
            worst = np.abs(residuals).argmax(axis=1, keepdims=True)
            target, scale = whole.targets[rows, worst], whole.scales[rows, worst]
        else:
            signs = np.sign(residuals)
            target, scale = (
                np.einsum("kj,kj->k", signs, p)[:, None] for p in (whole.targets, whole.scales)
            )
        cost = np.abs(target - scale * fitted).sum()
        if np.abs(targets - scales * fitted).max(axis=1).sum() >= (1 - tolerance) * cost:
            return b
        targets, scales = np.hstack([targets, target]), np.hstack([scales, scale])
