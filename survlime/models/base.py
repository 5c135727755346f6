"""What an adapter must offer, and the kinds of model that several libraries have."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from survlime.curves import step, thin
from survlime.inputs.containers import count_rows, row_blocks
from survlime.inputs.training import Training

Curves = Callable[[Any], np.ndarray]  # rows -> cumulative hazards of shape (rows, fixed times)


class Adapter(ABC):
    """One library's model. ``rows`` are as that model takes them, after any pipeline steps."""

    gives_incidence = False  # of one cause among several: S then stands for 1 - F
    notes: tuple[str, ...] = ()  # what a reader of any result should know about this model
    last_time: float | None = None  # the end of the follow-up that it was fitted on, if it knows
    jumps: np.ndarray | None = None  # the times at which H may step or bend; None if at any
    is_stepped = False  # whether H stays level between its jumps
    cuts: np.ndarray | None = None  # the only times for which a discrete model predicts

    @abstractmethod
    def cumulative_hazard(self, rows: Any, times: np.ndarray) -> np.ndarray:
        """Return H = -ln S, of shape (rows, times), through the library's public calls."""

    def own_hazard(self) -> "Adapter":
        """The adapter of the model's own cumulative hazard, where that is not -ln S."""
        return self

    def shortcut(self, probe: Any, times: np.ndarray) -> Curves | None:
        """Offer a faster way to the same H at these times. It is tried on ``probe`` before use."""
        return None


class SteppedAdapter(Adapter):
    """A model that predicts steps at times of its own, the ``knots``."""

    is_stepped = True

    def __init__(self, knots: np.ndarray) -> None:
        self.knots, self.jumps, self.last_time = knots, knots, float(knots[-1])

    @abstractmethod
    def at_knots(self, rows: Any) -> np.ndarray:
        """Return H, of shape (rows, knots)."""

    def cumulative_hazard(self, rows: Any, times: np.ndarray) -> np.ndarray:
        return self.read(self.at_knots, rows, times)

    def read(self, predict: Curves, rows: Any, times: np.ndarray) -> np.ndarray:
        """Read at ``times`` what ``predict`` gives at the knots, a few rows at a time."""
        parts = row_blocks(count_rows(rows), len(self.knots), 2**22)
        return np.concatenate([step(self.knots, predict(rows[part]), times) for part in parts])


@dataclass(frozen=True, eq=False)
class Examples:
    """The training data as an adapter sees it: after the pipeline's ``steps``."""

    training: Training
    steps: list[Any]

    def rows(self, positions: Any) -> Any:
        """Some of the training rows."""
        encoding = self.training.features.encoding
        return transform(self.steps, encoding.decode(self.training.values[positions]))

    def probe(self, count: int = 64) -> Any:
        """A few rows, complete if possible, to try the model on."""
        gaps = np.isnan(self.training.values).sum(axis=1)
        complete = np.flatnonzero(gaps == gaps.min())
        return self.rows(complete[thin(len(complete), count)])


def takes_numbers(shortcut: Callable[[Any], Any]) -> bool:
    """Whether a shortcut reads a numeric table by position, and leaves it as it is.

    It can then be given our own array, which spares building a frame and taking it apart again.
    """
    return getattr(shortcut, "takes_numbers", False)


def accumulate(rises: np.ndarray) -> np.ndarray:
    """Add up rises of shape (times, rows) in place. For many rows, ``np.cumsum`` is far slower."""
    if rises.shape[1] < 200:
        return np.cumsum(rises, axis=0, out=rises)
    for before, now in pairwise(rises):
        now += before
    return rises


def transform(steps: list[Any], rows: Any) -> Any:
    """Pass rows through a pipeline's transformers."""
    for each in steps:
        rows = each.transform(rows)
    return rows
