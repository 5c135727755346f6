"""A survival forest's own predictions, from the few jumps in each leaf's curve.

scikit-survival keeps a dense curve at every node, and predicts by adding one up for each row
and tree. A leaf holds a handful of patients, so its curve jumps only a handful of times. Adding
the jumps and accumulating once gives the same numbers from megabytes instead of a gigabyte.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from survlime.inputs.containers import blocks, row_blocks
from survlime.models.base import accumulate
from survlime.models.leaves import Leaves, in_single_precision

CACHE = 2**18  # so many jumps at a time stay in the processor's cache


class SparseForest:
    """The mean cumulative hazard of ``trees``, which step at ``knots``, read at ``times``."""

    takes_numbers = True

    def __init__(self, trees: list[Any], knots: np.ndarray, times: np.ndarray) -> None:
        last = np.searchsorted(knots, times, side="right") - 1
        self._times = len(times)
        self._find = Leaves(trees)
        self._trees, self._leaves = len(trees), int(self._find.starts[-1])
        groups = blocks(len(trees), 1 + self._leaves * len(times) // 2**21)
        jumps = sparse.vstack([self._jumps(trees[group], last) for group in groups], format="csr")
        jumps = sparse.csr_array(jumps / len(trees))  # leaves by times
        # A leaf's jumps are looked up in a short list; if there are many, whole rows are quicker.
        few = np.diff(jumps.indptr).max() <= max(4, len(times) / 4)
        self._lists = _lists(jumps) if few else None
        self._dense = None if few else jumps.toarray()

    def __call__(self, rows: Any) -> np.ndarray:
        rows = in_single_precision(rows)
        curves = np.empty((self._times, len(rows)))
        listed = self._lists[0].shape[1] if self._lists else 1
        for many in row_blocks(len(rows), self._trees, 2**21):
            leaves = self._find(rows[many])
            for few in row_blocks(len(leaves), listed * self._trees + self._times, CACHE):
                curves[:, many][:, few] = self._add_up(leaves[few].astype(np.intp, order="C")).T
        self.finish(accumulate(curves).T)
        return curves.T

    def finish(self, curves: np.ndarray) -> None:
        """Turn the trees' mean curves into cumulative hazards, in place. These already are."""

    def _add_up(self, leaves: np.ndarray) -> np.ndarray:
        """The sum of the jumps of each row's leaves: shape (rows, times)."""
        if self._lists is None:
            return _rows(np.ones(leaves.shape), leaves, self._leaves) @ self._dense
        sizes, places = (each.take(leaves, axis=0, mode="clip") for each in self._lists)
        return _rows(sizes, places, self._times).toarray()

    def leaf_curves(self, tree: Any, leaves: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The rising curves to average, for these leaves at the knots ``last``."""
        return tree.value[leaves[:, None], last, 0]

    def _jumps(self, trees: list[Any], last: np.ndarray) -> sparse.csr_array:
        """The rise of each leaf's curve between consecutive times: leaves by times."""
        leaves = [np.flatnonzero(tree.children_left < 0) for tree in trees]
        curves = np.vstack(
            [self.leaf_curves(*pair, last) for pair in zip(trees, leaves, strict=True)]
        )
        curves[:, last < 0] = 0
        return sparse.csr_array(np.diff(curves, axis=1, prepend=0))


class SurvivalForest(SparseForest):
    """-ln of the trees' mean survival. What it averages is the risk, 1 - S, which starts at 0."""

    def leaf_curves(self, tree: Any, leaves: np.ndarray, last: np.ndarray) -> np.ndarray:
        return 1 - tree.value[leaves[:, None], last, 1]

    def finish(self, curves: np.ndarray) -> None:
        survival = np.subtract(1, curves, out=curves)
        # A leaf's survival is 0 or at least 1 / patients, so anything this small is rounding.
        if survival[:, -1].min() < 1e-13:
            survival[survival < 1e-13] = 0
        with np.errstate(divide="ignore"):
            np.abs(np.log(survival, out=survival), out=survival)

    @property
    def least_blocks(self) -> float:
        """A quarter of the leaves of a tree."""
        return self._leaves / self._trees / 4

    def mean_risks(self, rows: Any, weights: np.ndarray) -> np.ndarray:
        """Average the risk over equal blocks of rows, with a weight each: (rows a block, times).

        Risk is a sum over leaves, so the weights are added up in each leaf before any curve is
        built. That pays from ``least_blocks`` on.
        """
        rows = in_single_precision(rows)
        size = len(rows) // len(weights)
        jumps = self._add_up(np.arange(self._leaves)[:, None])  # leaves by times
        place, weights = np.arange(len(rows)) % size, np.repeat(weights, size)
        total = np.zeros((size, self._times))
        for leaves, (start, stop) in zip(
            self._find.by_tree(rows), pairwise(self._find.starts), strict=True
        ):
            bins = leaves.astype(np.intp)
            bins -= start
            bins *= size
            bins += place
            held = np.bincount(bins, weights, (stop - start) * size)
            total += held.reshape(-1, size).T @ jumps[start:stop]
        return total.cumsum(axis=1)


def _lists(jumps: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The sizes and places of the jumps, with one row a leaf, padded with jumps of size 0.

    The padding is spread over the times, since each addition at one place waits for the last.
    """
    counts = np.diff(jumps.indptr)
    used = np.arange(max(1, counts.max())) < counts[:, None]
    sizes = np.zeros(used.shape)
    places = np.arange(used.size, dtype=np.int32).reshape(used.shape) % jumps.shape[1]
    sizes[used], places[used] = jumps.data, jumps.indices
    return sizes, places


def _rows(entries: np.ndarray, places: np.ndarray, width: int) -> sparse.csr_array:
    """A matrix whose row i has ``entries[i]`` at ``places[i]``; entries at one place add up."""
    starts = np.arange(0, places.size + 1, places[0].size, dtype=places.dtype)
    return sparse.csr_array((entries.ravel(), places.ravel(), starts), (len(places), width))
