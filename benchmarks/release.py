"""One explanation, against the first release taken from git.

Each version lives in a process of its own. They take turns, a few patients at a time, so that a
change in the machine's load falls on both. The time is the processor's, on one thread.
"""

import io
import os
import pickle
import statistics
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lifelines
import numpy as np
import xgboost
from sklearn.pipeline import make_pipeline
from sksurv import datasets, ensemble
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.preprocessing import OneHotEncoder

from benchmarks.harness import Row, simulate

RELEASE = "a2a42bf"
ROOT = Path(__file__).parents[1]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # idle threads spin
WORKER = """
import pickle, sys, time
import survlime

for line in sys.stdin:
    if line.strip():
        with open(line.strip(), "rb") as file:
            model, X, y, options = pickle.load(file)
        explainer = survlime.Explainer(model, X, y, **options)
        patients = [X.iloc[i] for i in range(5)]
    start = time.process_time()
    for patient in patients:
        explanation = explainer.explain(patient)
        explanation.coefficients, explanation.notes
    print((time.process_time() - start) / len(patients), flush=True)
"""

Case = tuple[str, Any, Any, Any, dict[str, Any], float]


def cases() -> Iterator[Case]:
    """Each case's name, model, table, outcome, options and least ratio."""
    for features in (5, 20, 50):
        X, y = simulate(1000, features)
        for name, model in {
            "Cox": CoxPHSurvivalAnalysis(),
            "Coxnet": CoxnetSurvivalAnalysis(alphas=[1e-3], fit_baseline_model=True),
            "Boosting": ensemble.GradientBoostingSurvivalAnalysis(random_state=0),
        }.items():
            yield f"{name}, {features} features", model.fit(X, y), X, y, {}, 2
        label = np.where(y["event"], y["time"], -y["time"])
        model = xgboost.XGBRegressor(objective="survival:cox", n_jobs=1).fit(X, label)
        yield f"XGBoost Cox, {features} features", model, X, y, {}, 2
        forest = ensemble.RandomSurvivalForest(random_state=0).fit(X[:500], y[:500])
        yield f"Forest, {features} features", forest, X[:500], y[:500], {}, 1.2
    X, y = datasets.load_gbsg2()
    forest = ensemble.RandomSurvivalForest(min_samples_leaf=15, random_state=0)
    yield "GBSG2, encoder and forest", make_pipeline(OneHotEncoder(), forest).fit(X, y), X, y, {}, 1
    model = make_pipeline(OneHotEncoder(), CoxPHSurvivalAnalysis()).fit(X, y)
    yield "GBSG2, encoder and Cox", model, X, y, {}, 1
    X = OneHotEncoder().fit_transform(X)
    model = CoxPHSurvivalAnalysis().fit(X, y)
    yield "GBSG2, Cox, paper method", model, X, y, {"method": "paper"}, 1
    yield "GBSG2, forest, paper method", forest.fit(X, y), X, y, {"method": "paper"}, 1
    yield "GBSG2, forest, `norm=1`", forest, X, y, {"norm": 1, "num_samples": 256}, 1
    yield "GBSG2, forest, `num_features=3`", forest, X, y, {"num_features": 3}, 1
    table = X.assign(time=y["time"], event=y["cens"]), "time", "event"
    yield "GBSG2, lifelines Cox", lifelines.CoxPHFitter().fit(*table), X, y, {}, 1
    model = lifelines.CoxPHFitter().fit(*table, strata="horTh=yes")
    yield "GBSG2, stratified", model, X, y, {}, 1
    yield "GBSG2, lifelines Weibull", lifelines.WeibullAFTFitter().fit(*table), X, y, {}, 1
    yield "GBSG2, lifelines log-normal", lifelines.LogNormalAFTFitter().fit(*table), X, y, {}, 1


def start(folder: Path) -> subprocess.Popen:
    """A process that explains with the package in this folder."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = os.environ | {"PYTHONPATH": str(folder)} | ONE_THREAD
    command = [sys.executable, "-c", WORKER]
    return subprocess.Popen(command, cwd=folder, env=environment, text=True, **pipes)


def ask(worker: subprocess.Popen, line: Any = "") -> float:
    print(line, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def run() -> Iterator[Row]:
    archive = subprocess.check_output(["git", "archive", RELEASE, "survlime"], cwd=ROOT)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        with start(ROOT) as ours, start(folder) as theirs:
            for work, *arguments, target in cases():
                (path := folder / "case.pickle").write_bytes(pickle.dumps(arguments))
                ask(ours, path), ask(theirs, path)
                rounds = [(ask(ours), ask(theirs)) for _ in range(15)]
                now, then = map(statistics.median, zip(*rounds, strict=True))
                yield Row(work, now, "Release 0.1.0", then, target)
