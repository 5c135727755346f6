"""Competing risks: one cause's incidence, against explaining each cause's own model once."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.preprocessing import OneHotEncoder

import survlime
from benchmarks.harness import Row, in_turn, simulate
from survlime.datasets import make_outcome


def with_free_curves(X: pd.DataFrame, y: np.ndarray) -> survlime.Explainer:
    """An explainer whose model hands back stored curves, which are not proportional."""

    @cache
    def stored(rows: int, times: int) -> np.ndarray:
        return (np.linspace(0.01, 2, times)[:, None] ** np.linspace(0.9, 1.1, rows)).T

    model = survlime.from_cumulative_hazard(lambda rows, times: stored(len(rows), len(times)))
    return survlime.Explainer(model, X, y)


def run() -> Iterator[Row]:
    X, y = simulate(1000, 8)
    causes = y["event"] * np.random.default_rng(0).integers(1, 3, len(y))
    simulated = X, pd.DataFrame({"event": causes, "time": y["time"]})
    real = survlime.datasets.load("mgus2", columns=["age", "sex", "mspike"])
    cox = CoxPHSurvivalAnalysis()
    forest = RandomSurvivalForest(min_samples_leaf=15, random_state=0)
    for data, (X, y) in {"mgus2": real, "1,000 simulated patients": simulated}.items():
        outcomes = {cause: make_outcome(y["event"] == cause, y["time"]) for cause in (1, 2)}
        for name, model in {"Cox models": cox, "forests": forest}.items():
            model = make_pipeline(OneHotEncoder(), model) if data == "mgus2" else model
            models = {cause: clone(model).fit(X, each) for cause, each in outcomes.items()}
            apart = [survlime.Explainer(models[cause], X, outcomes[cause]) for cause in models]
            together = survlime.Explainer(models, X, y, cause=1)
            explainers = together, with_free_curves(X, outcomes[1]), *apart
            ours, floor, *theirs = in_turn(partial(e.explain, X.iloc[0]) for e in explainers)
            yield Row(f"Two {name}, {data}", ours, "Each once", sum(theirs), 1 / 1.5)
            if model is cox:
                yield Row("The same, if its curves cost nothing", floor, "Each once", sum(theirs))
