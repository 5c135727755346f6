"""Proportional hazards: every patient's curve is one curve, times her relative risk."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from survlime.curves import breslow, step
from survlime.inputs.containers import blocks, count_rows
from survlime.inputs.outcome import Outcome
from survlime.models.base import Adapter, Examples, takes_numbers

Score = Callable[[Any], Any]  # rows -> log relative hazards


@dataclass(frozen=True, eq=False)
class ScaledCurve:
    """The hazards ``curve * exp(score(rows) - centre)``, of shape (rows, times)."""

    score: Score
    centre: float
    curve: np.ndarray

    @classmethod
    def through(cls, adapter: Adapter, score: Score, rows: Any, times: np.ndarray) -> "ScaledCurve":
        """Scale the model's own curve for the first of these rows."""
        return cls(score, _scores(score, rows)[0], adapter.cumulative_hazard(rows, times)[0])

    @property
    def takes_numbers(self) -> bool:
        """Whether its score does."""
        return takes_numbers(self.score)

    def __call__(self, rows: Any) -> np.ndarray:
        return self.scale(self.log_risk(rows))

    def log_risk(self, rows: Any) -> np.ndarray:
        """The logarithm of each row's factor."""
        return _scores(self.score, rows) - self.centre

    def scale(self, log_risk: np.ndarray) -> np.ndarray:
        """The hazards for these log factors."""
        with np.errstate(over="ignore"):  # beyond exp(700) the hazard counts as infinite
            hazards = np.outer(np.exp(log_risk.clip(max=700)), self.curve)
        if log_risk.max() > 700:
            hazards[np.ix_(log_risk > 700, self.curve > 0)] = np.inf
        return hazards


class ScoreAdapter(Adapter):
    """A model with only a log relative hazard. It gets Breslow's baseline on the training data."""

    is_stepped = True

    def __init__(self, score: Score, examples: Examples, quick_score: Score | None = None) -> None:
        self.quick_score = quick_score or score
        scores = _training_scores(score, examples)
        known = np.isfinite(scores)
        outcome = examples.training.outcome.take(known)
        if not outcome.event.any():
            raise ValueError("The model's risk score is NaN or infinite for the training rows.")
        self.score, self.centre = score, float(np.median(scores[known]))
        if np.abs(scores[known] - self.centre).max() > 300:
            raise ValueError(
                f"The risk scores run from {scores[known].min():.3g} to {scores[known].max():.3g}, "
                "too widely for log relative hazards. If they are hazard ratios, take their log."
            )
        self.knots, self.baseline = breslow(outcome, np.exp(scores[known] - self.centre))
        self.jumps = np.unique(outcome.event_times)
        if _look_like_ratios(scores[known], outcome):
            self.notes = (
                "The risk scores look like hazard ratios: all are positive, and their logarithms "
                "fit y far better. If so, every effect here is wrong; pass the logarithm.",
            )

    def cumulative_hazard(self, rows: Any, times: np.ndarray) -> np.ndarray:
        return self._scaled(self.score, times)(rows)

    def shortcut(self, probe: Any, times: np.ndarray) -> ScaledCurve:
        return self._scaled(self.quick_score, times)

    def _scaled(self, score: Score, times: np.ndarray) -> ScaledCurve:
        return ScaledCurve(score, self.centre, step(self.knots, self.baseline, times))


def _look_like_ratios(scores: np.ndarray, outcome: Outcome) -> bool:
    """Whether the scores' logarithms explain the outcome far better than they do, or nothing."""
    if scores.min() <= 0:
        return False
    logged, given, nothing = (
        log_likelihood(each, outcome) for each in (np.log(scores), scores, 0 * scores)
    )
    return logged > max(given, nothing) + 5


def log_likelihood(scores: np.ndarray, outcome: Outcome) -> float:
    """Cox's log partial likelihood, with Breslow's ties and weights that average 1."""
    weight, scores = outcome.weight / outcome.weight.mean(), scores - np.median(scores)
    position = np.unique(outcome.time, return_inverse=True)[1]
    at_risk = np.bincount(position, weight * np.exp(scores))[::-1].cumsum()[::-1]
    return float((weight * outcome.event) @ (scores - np.log(at_risk[position])))


def _training_scores(score: Score, examples: Examples) -> np.ndarray:
    """Score the training rows. The baseline can do without a few on which the model raises."""
    scores = np.full(len(examples.training.values), np.nan)
    try:
        return _scores(score, examples.rows(slice(None)))
    except Exception:
        for part in blocks(len(scores), 32):
            with suppress(Exception):
                scores[part] = _scores(score, examples.rows(part))
        if np.isnan(scores).mean() > 0.25:
            raise
    return scores


def _scores(score: Score, rows: Any) -> np.ndarray:
    count = count_rows(rows)
    scores = np.asarray(score(rows), dtype=float)
    if scores.shape not in [(count,), (count, 1)]:
        raise ValueError(
            f"A risk score must be one number a row, but {count} rows gave shape {scores.shape}."
        )
    return scores.ravel()
