"""Competing risks: one cause's incidence, against explaining each cause's own model once."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.preprocessing import OneHotEncoder

import survlime
from benchmarks.harness import Metered, Row, in_turn, simulate
from survlime.datasets import make_outcome


def floor(X: pd.DataFrame, y: np.ndarray) -> float:
    """The seconds that explaining takes where curves are not proportional, less the model's."""
    curves = Metered(lambda rows, t: ((t[:, None] / 100) ** np.exp(rows["x0"].to_numpy() / 9)).T)
    explainer = survlime.Explainer(survlime.from_cumulative_hazard(curves), X, y)
    return curves.split(partial(explainer.explain, X.iloc[0]))[0]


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
            ours, *theirs = in_turn(partial(e.explain, X.iloc[0]) for e in (together, *apart))
            yield Row(f"Two {name}, {data}", ours, "Each once", sum(theirs), 1 / 1.5)
            if model is cox:
                yield Row(
                    "The same, if its curves cost nothing",
                    floor(X, outcomes[1]),
                    "Each once",
                    sum(theirs),
                )
