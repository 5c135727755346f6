"""Everything else that users call, each against the model's own prediction for the neighbours."""

import io
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import lifelines
import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import xgboost
from sklearn.pipeline import make_pipeline
from sksurv import datasets, ensemble
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.preprocessing import OneHotEncoder

import survlime
from benchmarks.harness import Row, simulate, typical


def cases() -> Iterator[tuple[str, Any, Any, Any]]:
    for features in (2, 20, 200):
        X, y = simulate(1000, features)
        model = CoxnetSurvivalAnalysis(alphas=[1e-3], fit_baseline_model=True).fit(X, y)
        yield f"Cox, {features} features", model, X, y
    X, y = simulate(1000, 20)
    for name, table in [("array", X.to_numpy()), ("polars", pl.DataFrame(X.to_dict("list")))]:
        yield f"Cox, 20 features, {name}", CoxPHSurvivalAnalysis().fit(table, y), table, y
    X, y = simulate(1000, 5)
    label = np.where(y["event"], y["time"], -y["time"])
    model = xgboost.XGBRegressor(objective="survival:cox", n_jobs=1).fit(X, label)
    yield "XGBoost, 5 features", model, X, y
    X, y = datasets.load_gbsg2()
    for name, model in {
        "Cox": CoxPHSurvivalAnalysis(),
        "forest": ensemble.RandomSurvivalForest(min_samples_leaf=15, random_state=0),
        "boosting": ensemble.GradientBoostingSurvivalAnalysis(),
    }.items():
        yield f"GBSG2, encoder and {name}", make_pipeline(OneHotEncoder(), model).fit(X, y), X, y
    X = OneHotEncoder().fit_transform(X)
    table = X.assign(time=y["time"], event=y["cens"]), "time", "event"
    yield "GBSG2, lifelines Cox", lifelines.CoxPHFitter().fit(*table), X, y
    yield "GBSG2, stratified", lifelines.CoxPHFitter().fit(*table, strata="horTh=yes"), X, y
    yield "GBSG2, lifelines Weibull", lifelines.WeibullAFTFitter().fit(*table), X, y
    label = np.where(y["cens"], y["time"], -y["time"])
    yield "GBSG2, XGBoost", xgboost.XGBRegressor(objective="survival:cox").fit(X, label), X, y


def own_prediction(model: Any) -> tuple[str, Any]:
    if isinstance(model, xgboost.XGBRegressor):
        return "The model's scores alone", model.predict
    if hasattr(model, "predict_cumulative_hazard"):
        return "The model's curves", model.predict_cumulative_hazard
    return "The model's curves", partial(
        model.predict_cumulative_hazard_function, return_array=True
    )


def render(draw: Any) -> None:
    draw().savefig(io.BytesIO(), format="png")
    plt.close("all")


def run() -> Iterator[Row]:
    for name, model, X, y in cases():
        explainer, patient = survlime.Explainer(model, X, y), X[:1]
        against, predict = own_prediction(model)
        theirs = typical(partial(predict, explainer.neighbours(patient)), 7)
        yield Row(name, typical(partial(explainer.explain, patient)), against, theirs)

    plt.switch_backend("agg")
    empty = typical(partial(render, lambda: plt.subplots(1, 2, layout="constrained")[0]), 5)
    drawn = typical(partial(render, explainer.explain(patient).plot), 5)
    yield Row("`explanation.plot()`, saved", drawn, "Two empty axes", empty)
    ours, theirs = (
        typical(partial(subprocess.run, [sys.executable, "-c", f"import {name}"], check=True), 5)
        for name in ("survlime", "pandas")
    )
    yield Row("`import survlime`", ours, "`import pandas`", theirs)
