"""A primal-dual interior point method for the linear programmes that the other norms pose.

With residuals r_kj = targets_kj - scales_kj * (a_j + b'design_k), the programme is

    minimise the sum of the bounds e, subject to -e <= r_kj <= e,

where each cell has a bound of its own (norm 1) or each row shares one (norm infinity). A general
solver sees two constraints a cell. Here the bounds are eliminated by hand, which leaves Newton's
equations only as wide as (b, a). The steps are Mehrotra's predictor and corrector:
S. Mehrotra (1992), On the implementation of a primal-dual interior point method, SIAM Journal on
Optimization 2(4), 575-601. It earns its place by speed: on these programmes, Clarabel took 25 to
80 times as long, and HiGHS 10 times.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lu_factor, lu_solve

MAX_STEPS = 200
SIDES = np.array([-1.0, 1.0])[:, None, None]  # the two slacks of a cell are e - r and e + r

Step = tuple[np.ndarray, np.ndarray, np.ndarray]  # changes in (b, a), the slacks and the prices


@dataclass(frozen=True, eq=False)
class Programme:
    """The programme above. The a_j are fitted if ``free_baseline``, and are 0 otherwise."""

    design: np.ndarray
    targets: np.ndarray
    scales: np.ndarray
    free_baseline: bool
    by_row: bool

    def minimise(self, tolerance: float) -> np.ndarray:
        """Return b, once the duality gap shows the cost within ``tolerance`` of the least.

        The tolerance is relative to the cost at b = 0, a = 0, where the search starts.

        >>> ones = np.ones((3, 1))
        >>> median = Programme(ones, np.array([[1.0], [2.0], [90.0]]), ones, False, False)
        >>> median.minimise(1e-9).round(6).tolist()
        [2.0]
        """
        terms = self.design.shape[1]
        unknowns = np.zeros(terms + self.free_baseline * self.targets.shape[1])
        bounds = np.abs(self.targets)
        bounds = bounds.max(axis=1, keepdims=True) if self.by_row else bounds
        slacks = bounds + bounds.mean() + SIDES * self.targets
        prices = np.full(slacks.shape, bounds.size / slacks.size)
        enough = tolerance * bounds.sum()
        for _ in range(MAX_STEPS):
            gap = np.vdot(slacks, prices)
            if gap <= enough:
                return unknowns[:terms]
            newton = self._newton(slacks, prices)
            _, ds, dp = newton(np.zeros((2, 1, 1)))
            reach = min(_reach(slacks, ds), _reach(prices, dp))
            dp *= ds
            move, ds, dp = newton(((1 - reach) ** 2 * gap / slacks.size - dp) / slacks)
            primal, dual = 0.99 * _reach(slacks, ds), 0.99 * _reach(prices, dp)
            unknowns += primal * move
            slacks += primal * ds
            prices += dual * dp
        raise RuntimeError(f"The solver did not converge in {MAX_STEPS} steps. Use norm=2.")

    def _newton(self, slacks: np.ndarray, prices: np.ndarray) -> Callable[[np.ndarray], Step]:
        """Factorise Newton's equations. The result steps towards prices * slacks = aim * slacks."""
        stiffness = prices / slacks
        both, tilt = stiffness[0] + stiffness[1], stiffness[0] - stiffness[1]
        total = self._pool(both)
        lean = tilt / total
        if self.by_row:
            coupling = tilt * self.scales / np.sqrt(total)
            rows = self._join(self.design * coupling.sum(axis=1, keepdims=True), coupling)
            matrix = self._gram(both) - rows.T @ rows
        else:
            matrix = self._gram(4 * stiffness[0] * stiffness[1] / both)
        unit = 1 / np.sqrt(np.maximum(matrix.diagonal(), 1e-30 * matrix.max()))
        matrix *= np.outer(unit, unit)
        np.fill_diagonal(matrix, matrix.diagonal() + 1e-13)
        factors = lu_factor(matrix.T, overwrite_a=True, check_finite=False)  # it is symmetric

        def step(aim: np.ndarray) -> Step:
            excess = self._pool(aim[0] + aim[1]) - 1
            pull = (aim[0] - aim[1] - lean * excess) * self.scales
            push = self._join(pull.sum(axis=1) @ self.design, pull.sum(axis=0))
            move = unit * lu_solve(factors, unit * push, check_finite=False)
            b, a = move[: self.design.shape[1]], move[self.design.shape[1] :]
            fitted = self.scales * ((self.design @ b)[:, None] + (a if len(a) else 0))
            ds = excess / total - self._pool(lean * fitted) - SIDES * fitted
            return move, ds, aim - prices - stiffness * ds

        return step

    def _gram(self, weights: np.ndarray) -> np.ndarray:
        """The matrix of the normal equations for (b, a), with these weights on the cells."""
        weights = weights * self.scales**2
        corner = (self.design.T * weights.sum(axis=1)) @ self.design
        if not self.free_baseline:
            return corner
        terms, side = len(corner), self.design.T @ weights
        matrix = np.diag(np.append(np.zeros(terms), weights.sum(axis=0)))
        matrix[:terms], matrix[terms:, :terms] = np.hstack([corner, side]), side.T
        return matrix

    def _pool(self, cells: np.ndarray) -> np.ndarray:
        """Add up the cells that share a bound."""
        return cells.sum(axis=1, keepdims=True) if self.by_row else cells

    def _join(self, for_b: np.ndarray, for_a: np.ndarray) -> np.ndarray:
        return np.hstack([for_b, for_a]) if self.free_baseline else for_b


def _reach(values: np.ndarray, changes: np.ndarray) -> float:
    """The longest step, up to 1, that leaves no value negative."""
    return 1 / max(1.0, -(changes / values).min())
