"""Cumulative hazards as step functions: the time grid, baselines and logarithms."""

from dataclasses import dataclass

import numpy as np

from survlime.inputs.outcome import Outcome

GRID_SIZE = 128


def thin(count: int, most: int) -> np.ndarray:
    """Return at most ``most`` evenly spread positions among ``count``, both ends included."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def event_grid(event_times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return at most 128 quantiles of the event times after 0, and each interval's share of them.

    The shares are the intervals' widths on a clock that ticks once at each event. Widths in days
    would give most of the weight to the long, nearly empty intervals at the end of follow-up.
    """
    events = np.sort(event_times[event_times > 0])
    times = np.unique(events)
    if len(times) > GRID_SIZE:
        times = np.unique(events[thin(len(events), GRID_SIZE)])
    return times, np.diff(np.searchsorted(events, times), append=len(events)) / len(events)


def step(knots: np.ndarray, heights: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Read right-continuous steps at ``times``: 0 before the first knot, flat after the last.

    >>> import numpy as np
    >>> from survlime.curves import step
    >>> step(np.array([2, 5]), np.array([0.1, 0.4]), np.array([1, 2, 4, 9])).tolist()
    [0.0, 0.1, 0.1, 0.4]
    """
    last = np.searchsorted(knots, times, side="right") - 1
    read = np.take(heights, last, axis=-1).astype(float, copy=False)
    read[..., last < 0] = 0
    return read


def breslow(outcome: Outcome, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct times and Breslow's baseline hazard, given each relative risk."""
    times, position = np.unique(outcome.time, return_inverse=True)
    at_risk = np.bincount(position, outcome.weight * risk)[::-1].cumsum()[::-1]
    return times, np.cumsum(np.bincount(position, outcome.weight * outcome.event) / at_risk)


def nelson_aalen(outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct times and the Nelson-Aalen estimate: Breslow's with equal risks."""
    return breslow(outcome, np.ones(len(outcome.time)))


@dataclass(frozen=True, eq=False)
class LogCurves:
    """The neighbours' log cumulative hazards, at the times where some are neither 0 nor infinite.

    Attributes
    ----------
    kept : positions of those times in the grid
    values : ln H, of shape (neighbours, kept times), finite everywhere
    weights : the neighbours' weights, 0 for one whose curve is lost altogether
    mean_hazard : the neighbourhood's mean H at each kept time
    filled : the share of the values at each kept time that were 0 or infinite
    """

    kept: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    mean_hazard: np.ndarray
    filled: np.ndarray

    def hazard(self, logs: np.ndarray, elsewhere: np.ndarray) -> np.ndarray:
        """A curve on the whole grid: exp(logs) at the kept times, and ``elsewhere`` at the rest."""
        hazard = elsewhere.copy()
        hazard[self.kept] = np.exp(logs.clip(max=700))
        return hazard


def take_logs(hazards: np.ndarray, weights: np.ndarray) -> LogCurves:
    """Take logarithms, by a rule for H = 0 and H = infinity that leaves a Cox model exact.

    - A time at which every H is 0 or infinite is left out.
    - A remaining 0 becomes half the smallest positive H at that time. A Cox model has none.
    - An infinite H (S = 0) continues its curve parallel to the others, as a Cox model's does.
    - A neighbour that is infinite from the first time has no curve to continue, and weighs 0.
    """
    lost = np.flatnonzero((hazards.min(axis=0) == 0) | (hazards.max(axis=0) == np.inf))
    filled = np.zeros(hazards.shape[1])
    suspect = hazards[:, lost]
    filled[lost] = ((suspect == 0) | (suspect == np.inf)).mean(axis=0)
    kept = np.flatnonzero(filled < 1)
    if not len(kept) and hazards.any():
        raise ValueError(
            "Every neighbour's predicted survival is exactly 0 or 1 at every time, so there "
            "are no hazards to compare. If the model gives cumulative hazards, pass those."
        )
    if not len(kept):  # no risk for anyone is a flat model: stand in one negligible hazard
        return take_logs(np.full((len(hazards), 1), 1e-300), weights)

    unbroken = kept[-1] - kept[0] + 1 == len(kept)  # then a slice spares a copy
    hazards = hazards[:, kept[0] : kept[-1] + 1] if unbroken else hazards[:, kept]
    with np.errstate(divide="ignore"):
        logs = np.log(hazards)
    weights = np.where(logs[:, 0] == np.inf, 0, weights)
    mended = np.flatnonzero(filled[kept])
    logs[:, mended] = raised = _raise_zeros(logs[:, mended])
    for j in mended[raised.max(axis=0) == np.inf]:
        logs[:, j] = _continue(logs[:, j], logs[:, j - 1] if j else np.zeros(len(logs)))
    share = weights / weights.sum()
    with np.errstate(invalid="ignore"):
        mean_hazard = share @ hazards
    mean_hazard[mended] = share @ np.exp(logs[:, mended].clip(max=600))
    return LogCurves(kept, logs, weights, mean_hazard, filled[kept])


def _raise_zeros(logs: np.ndarray) -> np.ndarray:
    """Replace each ln 0 by the logarithm of half the smallest positive H at its time."""
    return np.maximum(logs, np.where(logs > -np.inf, logs, np.inf).min(axis=0) - np.log(2))


def _continue(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Replace one time's infinite ln H. A continued curve stays above the known ones."""
    known = now < np.inf
    continued = before + np.mean((now - before)[known])
    return np.where(known, now, np.maximum(continued, now[known].max()))
