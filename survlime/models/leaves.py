"""Which leaf of each of scikit-learn's trees a row reaches."""

import threading
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse


class Leaves:
    """Numbers the leaves of these trees, one tree after another, and finds them.

    ``starts`` holds each tree's first number, and then the count of all leaves.
    """

    def __init__(self, trees: list[Any]) -> None:
        self.starts = np.cumsum([0, *(tree.n_leaves for tree in trees)])
        self._trees = [_numbered(*pair) for pair in zip(trees, self.starts[:-1], strict=True)]
        self._stage = np.array([[SimpleNamespace(tree_=tree) for tree in self._trees]])

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Return the leaves' numbers, as floats of shape (rows, trees)."""
        if self._suit_stage_sums(rows):
            return stage_sums(self._stage, rows, 1)
        return np.array(list(self.by_tree(rows))).T

    def by_tree(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the same, a column at a time."""
        if self._suit_stage_sums(rows):
            return (stage_sums(one[None], rows, 1).ravel() for one in self._stage.T)
        return (tree.predict(rows).ravel() for tree in self._trees)

    def _suit_stage_sums(self, rows: np.ndarray) -> bool:
        """That loop takes no missing values, and would keep the other worker threads waiting."""
        if rows.shape[1] != (width := self._trees[0].n_features):
            raise ValueError(f"The trees take {width} columns, but were given {rows.shape[1]}.")
        return threading.current_thread() is threading.main_thread() and not np.isnan(rows).any()


def stage_sums(stages: np.ndarray, rows: np.ndarray, scale: float) -> np.ndarray:
    """Add up each column of regression trees, times ``scale``: shape (rows, columns).

    This is boosting's own loop. It is quicker than asking each tree, but it checks nothing: the
    rows must be complete, as wide as the trees expect, and :func:`in_single_precision`.
    """
    from sklearn.ensemble._gradient_boosting import predict_stages

    sums = np.zeros((len(rows), stages.shape[1]))
    predict_stages(stages, rows, scale, sums)
    return sums


def in_single_precision(rows: Any) -> np.ndarray:
    """Rows as the trees take them: a dense array in single precision."""
    if isinstance(rows, pd.DataFrame):
        rows = rows.to_numpy(np.float32, na_value=np.nan)
    return np.array(rows.toarray() if sparse.issparse(rows) else rows, np.float32, order="C")


def _numbered(tree: Any, first: int) -> Any:
    """A copy that predicts its leaves' numbers. With no curves, it is light to send to a worker."""
    numbers = first - 1.0 + np.cumsum(tree.children_left < 0)
    bare = type(tree)(tree.n_features, np.ones(1, dtype=np.intp), 1)
    bare.__setstate__(tree.__getstate__() | {"values": numbers.reshape(-1, 1, 1)})
    return bare
