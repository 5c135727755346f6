"""Each call through each kind of model, against the model's own curves for 2,048 patients."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import lifelines
from sklearn.pipeline import make_pipeline
from sksurv.datasets import load_whas500
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.preprocessing import OneHotEncoder

import survlime
from benchmarks.harness import Row, once, typical
from benchmarks.interfaces import own_prediction

COLUMNS = ["age", "bmi", "hr", "sysbp", "diasbp", "gender", "chf", "afb"]
DAYS = 365


def cases() -> Iterator[tuple[str, Any, Any, Any]]:
    X, y = load_whas500()
    X = X[COLUMNS]
    forest = partial(RandomSurvivalForest, min_samples_leaf=10, random_state=0)
    numbers = OneHotEncoder().fit_transform(X)
    yield "Cox, frame", CoxPHSurvivalAnalysis().fit(numbers, y), numbers, y
    yield "forest, array", forest().fit(numbers.to_numpy(), y), numbers.to_numpy(), y
    yield "forest, pipeline", make_pipeline(OneHotEncoder(), forest()).fit(X, y), X, y
    table = X.assign(time=y["lenfol"], event=y["fstat"]), "time", "event"
    yield "lifelines Cox", lifelines.CoxPHFitter().fit(*table, formula="+".join(COLUMNS)), X, y
    table = numbers.assign(time=y["lenfol"], event=y["fstat"]), "time", "event"
    yield "lifelines log-normal", lifelines.LogNormalAFTFitter().fit(*table), numbers, y


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for name, model, X, y in cases():
            explainer, patient = survlime.Explainer(model, X, y), X[:1]
            against, predict = own_prediction(model)
            curves = against, typical(partial(predict, explainer.neighbours(patient)), 5)
            for call, work in {
                "explain": partial(explainer.explain, patient),
                "what_if": partial(explainer.what_if, patient, 0, time=DAYS),
                "attribute": partial(explainer.attribute, patient, time=DAYS),
                "report": partial(explainer.report, patient, Path(folder, "a.html"), time=DAYS),
            }.items():
                yield Row(f"`{call}`, {name}", typical(work, 3), *curves)

            path, rows = Path(folder, "cohort.json"), X[:100]
            explaining = once(partial(explainer.explain_many, rows))
            saving = once(partial(explainer.explain_many(rows).to_json, path))
            back = once(partial(survlime.read_json, path))
            yield Row(
                f"JSON and back, 100 patients, {name}", saving + back, "Explaining them", explaining
            )
