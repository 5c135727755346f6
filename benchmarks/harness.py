"""Time two things side by side. Each benchmark module has ``run() -> Iterator[Row]``."""

import re
import statistics
import time
import tracemalloc
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from survlime.datasets import make_outcome


@dataclass(frozen=True)
class Row:
    """One comparison: our ``seconds`` against the ``other`` time, taken in the same run.

    ``target`` is the least acceptable ``other / seconds``; with None the ratio is only reported.
    A row about memory gives its two amounts in another ``unit``.
    """

    work: str
    seconds: float
    against: str
    other: float
    target: float | None = None
    unit: str = "s"

    @property
    def ratio(self) -> float:
        """How many times faster we are."""
        return self.other / self.seconds


def once(work: Callable[[], Any]) -> float:
    """The seconds that one call takes."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def typical(work: Callable[[], Any], repeats: int = 15) -> float:
    """The median seconds of ``repeats`` calls, after one to warm up."""
    work()
    return statistics.median(once(work) for _ in range(repeats))


def in_turn(works: Iterable[Callable[[], Any]], rounds: int = 15) -> list[float]:
    """The typical seconds of each. They take turns, so a change in load falls on them all."""
    works = list(works)
    seconds = [[typical(work, 3) for work in works] for _ in range(rounds)]
    return np.median(seconds, axis=0).tolist()


def peak_megabytes(work: Callable[[], Any]) -> float:
    """The most memory that ``work`` holds at once, beyond what was held before."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def process_peak(pid: int) -> float:
    """The most megabytes that a process has held so far, with all its libraries. It needs Linux."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def simulate(rows: int, features: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Normal features, and distinct times from a Cox model with a fifth of them censored."""
    rng = np.random.default_rng(rows + features)
    X = pd.DataFrame(rng.normal(size=(rows, features))).add_prefix("x")
    risk = np.exp(X.to_numpy() @ rng.normal(size=features) / np.sqrt(features))
    return X, make_outcome(rng.random(rows) < 0.8, rng.exponential(100 / risk))


class Metered:
    """Wrap a model's function and add up the ``seconds`` spent inside it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.seconds = function, 0.0

    def __call__(self, *arguments: Any) -> Any:
        start = time.perf_counter()
        result = self.function(*arguments)
        self.seconds += time.perf_counter() - start
        return result

    def split(self, work: Callable[[], Any], repeats: int = 15) -> tuple[float, float]:
        """The median seconds of ``work`` outside the function, and inside it."""
        work()
        outside, inside = [], []
        for _ in range(repeats):
            self.seconds = 0.0
            outside.append(once(work) - self.seconds)
            inside.append(self.seconds)
        return statistics.median(outside), statistics.median(inside)
