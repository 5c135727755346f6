"""The mean risk of a group of patients who have been given some of one patient's values."""

import warnings
from typing import Any

import numpy as np

from survlime.models.base import Curves
from survlime.models.black_box import CHUNK, BlackBox
from survlime.models.forest import SurvivalForest


class Mixtures:
    """A model's risks at fixed ``times``, for patients and for mixtures of them.

    A forest has a shortcut to the means, which is checked against the plain route before use.
    """

    def __init__(self, box: BlackBox, times: np.ndarray) -> None:
        self.times, self.predictor = times, box.predictor_for(times)
        self._forest = _checked(self.predictor.curves, box.examples.probe())

    def risks(self, points: np.ndarray) -> np.ndarray:
        """Return the risks, of shape (points, times), for values of shape (points, columns)."""
        return -np.expm1(-self.predictor.hazards(points))

    def mean_risks(
        self, patient: np.ndarray, hers: np.ndarray, group: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Return the group's weighted mean risk, of shape (mixtures, times).

        ``hers`` has shape (mixtures, columns), and marks the columns that take the ``patient``'s
        values. ``group`` has shape (rows, columns), and its ``weights`` sum to 1.
        """
        size = max(1, CHUNK // len(group) // (self.predictor.encoding.width + len(self.times)))
        means = np.empty((len(hers), len(self.times)))
        for start in range(0, len(hers), size):
            points = np.where(hers[start : start + size], patient, group[:, None])
            means[start : start + size] = self._mean(points.reshape(-1, len(patient)), weights)
        return means

    def _mean(self, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self._forest and len(weights) >= self._forest.least_blocks:
            rows = self.predictor.rows(points)
            return self._forest.mean_risks(rows, weights)
        risks = self.risks(points).reshape(len(weights), -1)
        return (weights @ risks).reshape(-1, len(self.times))


def _checked(curves: Curves, probe: Any) -> SurvivalForest | None:
    """The forest behind these curves, if there is one and its shortcut is right on the probe."""
    if not isinstance(curves, SurvivalForest):
        return None
    risks = -np.expm1(-curves(probe))
    weights = np.arange(1.0, len(risks) + 1)
    if np.allclose(curves.mean_risks(probe, weights), weights @ risks, rtol=1e-9, atol=1e-12):
        return curves
    warnings.warn("The forest's shortcut to mean risks is wrong, and is not used.", stacklevel=6)
    return None
