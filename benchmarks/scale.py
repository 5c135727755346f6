"""How time and memory grow with the training set and with the cohort."""

from collections.abc import Iterator
from functools import partial

from sksurv.linear_model import CoxnetSurvivalAnalysis

import survlime
from benchmarks.harness import Row, once, peak_megabytes, simulate, typical


def fitted(rows: int, features: int) -> tuple:
    X, y = simulate(rows, features)
    return CoxnetSurvivalAnalysis(alphas=[1e-3], fit_baseline_model=True).fit(X, y), X, y


def set_up_and_explain(model: object, X: object, y: object, method: str) -> None:
    survlime.Explainer(model, X, y, method=method).explain(X.iloc[0])


def run() -> Iterator[Row]:
    small, large = fitted(10_000, 30), fitted(100_000, 30)
    for method, target in [("local", 1 / 1.5), ("paper", None)]:
        before, after = (
            typical(partial(survlime.Explainer(*case, method=method).explain, case[1].iloc[0]), 9)
            for case in (small, large)
        )
        work = f"100,000 training rows, 30 features, {method} method"
        yield Row(work, after, "10,000 rows", before, target)
        memory = peak_megabytes(partial(set_up_and_explain, *large, method))
        yield Row("Its peak memory, with set-up", memory, "The budget", 300, 1, "MB")
    before, after = (typical(partial(survlime.Explainer, *case), 3) for case in (small, large))
    yield Row("Setting up on 100,000 rows", after, "10,000 rows, ten times", 10 * before)

    model, X, y = fitted(10_000, 8)
    explainer = survlime.Explainer(model, X, y)
    few, many = (partial(explainer.explain_many, rows) for rows in (X.iloc[:1000], X))
    alone = once(many)
    yield Row("10,000 patients, 8 features", alone, "1,000, ten times", 10 * once(few), 0.9)
    yield Row("The same with `n_jobs=2`", once(partial(many, n_jobs=2)), "One worker", alone)
    memory = peak_megabytes(many), 10 * peak_megabytes(few)
    yield Row("Their peak memory", memory[0], "1,000, ten times", memory[1], 0.9, "MB")
