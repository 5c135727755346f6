"""The default method: a Cox model with a baseline of its own, fitted to the neighbours' curves.

Over the baseline a_j and the coefficients b, it minimises

    sum over neighbours k and times j of  w_k u_j (ln H_j(z_k) - a_j - b'z_k)**2,

where z_k are a neighbour's terms, w_k its weight, and u_j the weight of time j (see
:func:`time_weights`). Since b'z_k is the same at every time, this has the same b as least squares
with one row a neighbour, an intercept, and the target sum_j u_j ln H_j(z_k).
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from survlime.curves import LogCurves, event_grid, take_logs
from survlime.inputs.design import Design
from survlime.regression import Answers, Fit, Regression


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A fitted Cox surrogate, with what it was fitted to."""

    fit: Fit
    fitted_curve: np.ndarray  # the surrogate's H for the patient, at the method's times
    own_curve: np.ndarray  # the black box's H for the patient, at the same times
    hazards: np.ndarray  # the black box's H for the neighbours, on the event grid
    curves: LogCurves  # their logarithms
    answers: Answers  # the same, with the weights u_j: the yardstick of fidelity


class LocalMethod:
    """The objective above, at up to 128 ``times``: the grid of the training events."""

    name = "local"

    def __init__(self, event_times: np.ndarray, regression: Regression) -> None:
        self.grid, self.widths = event_grid(event_times)
        self.times, self.regression = self.grid, regression

    def fit(self, design: Design, weights: np.ndarray, chunks: Iterable[np.ndarray]) -> Surrogate:
        """Fit to the neighbours' H, which comes in chunks of rows, with the patient's last."""
        hazards = join(chunks)
        curves = take_logs(hazards, weights)
        answers = weigh_times(curves, self.widths)
        fit = self.regression.fit(design, answers.target, curves.weights)
        own = hazards[-1].copy()
        fitted = curves.hazard(fitted_logs(curves, fit), own)
        return Surrogate(fit, fitted, own, hazards, curves, answers)


def fitted_logs(curves: LogCurves, fit: Fit) -> np.ndarray:
    """The patient's a_j + b'z, where the best a_j is the mean of what b leaves over."""
    share = curves.weights / curves.weights.sum()
    return share @ curves.values - share @ fit.fitted + fit.fitted[-1]


def weigh_times(curves: LogCurves, widths: np.ndarray) -> Answers:
    """Give the log curves the weights u_j of their mean hazard."""
    u = time_weights(curves.mean_hazard, widths[curves.kept])
    return Answers(curves.values, curves.weights, u)


def time_weights(hazard: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Return u_j = (H_j exp(-H_j))**2 times the interval's width, for the neighbours' mean H_j.

    They sum to 1. The factor turns a squared gap in ln H into about the squared gap in survival.
    """
    weights = sensitivity(hazard) ** 2 * widths
    return weights / weights.sum()


def sensitivity(hazard: np.ndarray) -> np.ndarray:
    """How far survival moves when ln H does, H exp(-H), relative to its largest value."""
    logs = np.log(hazard) - hazard  # exp(-H) itself underflows for a very ill patient
    return np.exp(logs - logs.max())


def join(chunks: Iterable[np.ndarray]) -> np.ndarray:
    """Stack chunks of rows, without copying a single one."""
    chunks = list(chunks)
    return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)
