"""What an explanation reports time by time: coefficients, and the neighbours' band of curves."""

from functools import cache
from typing import NamedTuple

import numpy as np

from survlime.curves import thin
from survlime.inputs.design import Design
from survlime.local import LocalMethod, Surrogate, sensitivity
from survlime.paper import PaperMethod
from survlime.proportional import ProportionalSurrogate
from survlime.regression import Estimate, Problem, Projection

TIMES = 32  # at most


class Timeline(NamedTuple):
    """The course of an explanation over time.

    Attributes
    ----------
    times : where the coefficients were fitted
    estimate : those coefficients and their errors, of shape (terms, times)
    relevance : how far survival responds to ln H at each of those times, 1 at most
    band : the neighbours' 5th and 95th percentiles of survival, of shape (2, grid)
    gap : the surrogate's ln H for the patient less the black box's, averaged over time
    """

    times: np.ndarray
    estimate: Estimate
    relevance: np.ndarray
    band: np.ndarray
    gap: float


def timeline(design: Design, method: LocalMethod | PaperMethod, surrogate: Surrogate) -> Timeline:
    """Regress ln H on the terms at each of some times, where the curves needed no filling."""
    if isinstance(surrogate, ProportionalSurrogate):
        return _proportional(method.grid, surrogate)
    curves, used = surrogate.curves, surrogate.fit.used
    sound = np.flatnonzero(curves.filled <= curves.filled.min() + 0.01)
    chosen = sound[_choose(curves.kept[sound], len(method.grid))]
    logs, projection = curves.values[:, chosen], surrogate.fit.projection
    if projection is None or not projection.problem.intercept:  # another norm, or the paper's fit
        problem = Problem(design.values, logs, curves.weights).keep(used)
        projection = Projection(problem, method.regression.error_rule)
    found = projection.solve(logs)
    on_grid = surrogate.fitted_curve[np.searchsorted(method.times, method.grid[curves.kept])]
    return Timeline(
        times=method.grid[curves.kept[chosen]],
        estimate=Estimate(*(design.widen(part, used) for part in found)),
        relevance=sensitivity(curves.mean_hazard[chosen]),
        band=np.exp(-_extremes(surrogate.hazards)),
        gap=(np.log(on_grid.clip(1e-300)) - curves.values[-1]) @ surrogate.answers.column_weights,
    )


def _proportional(grid: np.ndarray, surrogate: ProportionalSurrogate) -> Timeline:
    """Under proportional hazards, every time has the explanation's own coefficients."""
    fit, shape = surrogate.fit, surrogate.shape
    sound = np.flatnonzero(shape)
    chosen = sound[_choose(sound, len(grid))]
    repeated = (
        part[:, None].repeat(len(chosen), axis=1) for part in (fit.coefficients, fit.errors)
    )
    return Timeline(
        times=grid[chosen],
        estimate=Estimate(*repeated),
        relevance=sensitivity(surrogate.curves.mean_hazard * shape[chosen]),
        band=np.exp(-_extremes(surrogate.hazards) * shape),
        gap=np.log(surrogate.fitted_curve[-1] / surrogate.own_curve[-1]),
    )


def _choose(sound: np.ndarray, count: int) -> np.ndarray:
    """Pick among the ``sound`` of ``count`` grid positions; where possible, alike for any seed."""
    chosen = np.flatnonzero(_usual(count)[sound])
    return chosen if len(chosen) >= TIMES / 2 else thin(len(sound), TIMES)


@cache
def _usual(count: int) -> np.ndarray:
    """Marks evenly spread positions among ``count``."""
    return np.isin(np.arange(count), thin(count, TIMES))


def _extremes(hazards: np.ndarray) -> np.ndarray:
    """The 95th and 5th percentiles of H at each time, among the first 128 neighbours."""
    ordered = np.sort(hazards[:128], axis=0)
    trim = round(0.05 * (len(ordered) - 1))
    return ordered[[-1 - trim, trim]]
