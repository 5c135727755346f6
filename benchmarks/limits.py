"""The most memory that a process holds for one call at a stated limit."""

import multiprocessing
import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import survlime
from benchmarks.harness import Row, process_peak, simulate
from survlime.datasets import files, layout
from survlime.lime import ImageExplainer, TextExplainer

CURVES = survlime.from_cumulative_hazard(lambda r, t: (t / 100) ** np.exp(r[["x0"]].values / 9))
SCORE = survlime.from_risk_score(lambda rows: np.tanh(rows["x0"] * rows["x1"]))


def explain(rows: int, terms: int, **options: Any) -> None:
    X, y = simulate(rows, terms)
    survlime.Explainer(CURVES, X, y, **options).explain(X[:1])


def forest() -> None:
    from sksurv.ensemble import RandomSurvivalForest

    X, y = simulate(300, 128)
    model = RandomSurvivalForest(500, min_samples_leaf=10, random_state=0).fit(X, y)
    survlime.Explainer(model, X, y, num_samples=2**17).explain(X[:1])


def causes() -> None:
    X, y = simulate(1000, 8)
    y = pd.DataFrame({"event": np.arange(1000) % 21, "time": y["time"]})
    models = dict.fromkeys(range(1, 21), SCORE)
    survlime.Explainer(models, X, y, cause=1, num_samples=2**17).explain(X[:1])


def sparse_table() -> None:
    from survlime.inputs.containers import MAX_SPARSE_CELLS

    rows = MAX_SPARSE_CELLS // 1024
    X = sparse.random(rows, 1024, 0.01, "csr", random_state=np.random.default_rng(0))
    model = survlime.from_risk_score(lambda rows: rows @ np.full(1024, 0.1))
    survlime.Explainer(model, X, simulate(rows, 1)[1]).explain(X[0])


def reference() -> None:
    X, y = simulate(2**20, 32)
    survlime.Explainer(SCORE, X[:500], y[:500]).attribute(X[:1], time=60, reference=X)


def cohort_shares() -> None:
    X, y = simulate(50_000, 2)
    explainer = survlime.Explainer(SCORE, X[:500], y[:500])
    explainer.attribute_many(X, time=60, reference=X[:1], progress=False)


def what_if() -> None:
    X, y = simulate(400, 2000)
    values = np.linspace(-2, 2, 10_000)
    survlime.Explainer(CURVES, X, y).what_if(X[:1], "x0", time=60, values=values)


def report(path: Path) -> None:
    X, y = simulate(1000, 8)
    survlime.Explainer(SCORE, X, y).report(X, path, time=60, progress=False)


def image() -> None:
    pixels = np.random.default_rng(0).random((2048, 2048, 3))
    segments = np.arange(2**22).reshape(2048, 2048) // 2**17
    model = partial(np.mean, axis=(1, 2, 3))
    ImageExplainer(model, segments=segments, num_samples=64).explain(pixels)


def text() -> None:
    words = " ".join(f"word{i % 1000}" for i in range(20_000))[:100_000]
    TextExplainer(lambda texts: [len(each) for each in texts]).explain(words)


def saved(path: Path, columns: int, digits: int) -> Callable[[], Any]:
    """Save the largest table allowed, with about this many digits a cell, to be read back."""
    rows = min(layout.MAX_CELLS, files.MAX_BYTES // (digits + 3)) // (columns + 1) - 1
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((rows, columns)).round(digits)).add_prefix("x")
    table = table.assign(event=np.arange(rows) % 2)
    if path.suffix == ".dta":
        table.to_stata(path, write_index=False)
    else:
        table.to_csv(path, index=False, float_format=f"%.{digits}f")
    return partial(survlime.datasets.read, path, "x0", "event", decimal=".")


def peak_of(work: Callable[[], Any]) -> float:
    work()
    return process_peak(os.getpid())


def cases(folder: Path) -> Iterator[tuple[str, Callable[[], Any]]]:
    yield "131,072 neighbours, 128 terms", partial(explain, 400, 128, num_samples=2**17)
    yield "The same, paper method", partial(explain, 400, 128, num_samples=2**17, method="paper")
    yield "The same, a forest of 500 trees", forest
    yield "131,072 neighbours, 20 causes", causes
    yield "2,000 terms", partial(explain, 400, 2000)
    yield "`norm=1`, 8 terms", partial(explain, 400, 8, num_samples=46_000, norm=1)
    yield "`norm='inf'`, 512 terms", partial(explain, 400, 512, num_samples=23_400, norm="inf")
    yield "A sparse `X`", sparse_table
    yield "A `reference` of 33,554,432 cells", reference
    yield "`attribute_many`, 50,000 patients", cohort_shares
    yield "`what_if`, 10,000 values, 2,000 terms", what_if
    yield "`report`, 1,000 patients", partial(report, folder / "report.html")
    yield "An image of 4,194,304 pixels", image
    yield "A text of 100,000 characters", text
    yield "`read`, 30 columns, no two cells alike", saved(folder / "wide.csv", 29, 10)
    yield "`read`, 3 such columns", saved(folder / "narrow.csv", 2, 10)
    yield "`read`, a Stata file", saved(folder / "wide.dta", 29, 10)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for name, work in cases(Path(folder)):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                peak = fresh.submit(peak_of, work).result()
            yield Row(name, peak, "The budget", 2000, 1, "MB")
