"""The default method against known truths, and what must not change its answer."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import CoxPHFitter
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.preprocessing import OneHotEncoder

import survlime
from survlime import Explainer, datasets


@pytest.mark.parametrize("name", datasets.NAMES)
def test_returns_a_scikit_survival_cox_models_coefficients(name):
    X, y = datasets.load(name)
    model = make_pipeline(OneHotEncoder(), CoxPHSurvivalAnalysis()).fit(X, y)
    found = Explainer(model, X, y).explain_many(X.iloc[::20]).coefficients
    assert list(found.columns) == list(model[0].get_feature_names_out())
    assert_allclose(found, np.broadcast_to(model[1].coef_, found.shape), rtol=1e-8)


@pytest.mark.filterwarnings("ignore:::lifelines")
@pytest.mark.parametrize("name", datasets.NAMES)
def test_returns_a_lifelines_cox_models_coefficients(name):
    X, y = datasets.load(name)
    X = pd.get_dummies(X, drop_first=True, dtype=int)
    table = X.assign(time=y["time"], event=y["event"])
    model = CoxPHFitter().fit(table, "time", "event", fit_options={"step_size": 0.5})
    found = Explainer(model, X, y).explain_many(X.iloc[::20]).coefficients
    assert_allclose(found, np.broadcast_to(model.params_, found.shape), rtol=1e-8)


@pytest.mark.parametrize(("shift", "factor"), [(0, 1), (60, 1), (0, 365)])
def test_a_columns_origin_and_unit_change_only_its_unit(normal_data, shift, factor):
    X, y = normal_data
    plain = CoxPHSurvivalAnalysis().fit(X, y)
    moved = X.assign(a=X["a"] * factor + shift)
    model = CoxPHSurvivalAnalysis().fit(moved, y)
    cohort = Explainer(model, moved, y).explain_many(moved.iloc[:10])
    assert_allclose(cohort.coefficients, np.tile(model.coef_, (10, 1)), rtol=1e-8)
    assert_allclose(cohort.importance.iloc[0], abs(plain.coef_) * X.std(ddof=0), rtol=1e-5)


def bent(rows, times):
    """Non-linear, with an interaction and hazards that are not proportional."""
    score = np.sin(rows["karno"] / 15) + rows["age"] * (rows["celltype"] == "large") / 90
    shape = 1 + rows["diagtime"].to_numpy()[:, None] / 60
    return np.exp(score.to_numpy())[:, None] * (times / 150) ** shape


def explain_bent(X, y, restore=lambda rows: rows, clock=lambda times: times, **options):
    model = survlime.from_cumulative_hazard(lambda rows, times: bent(restore(rows), clock(times)))
    return Explainer(model, X, y, **options).explain(X.iloc[5])


@given(
    column=st.sampled_from(["karno", "age", "diagtime"]),
    shift=st.floats(-1000, 1000),
    factor=st.floats(0.01, 1000),
)
def test_shifting_and_rescaling_change_nothing(veteran, column, shift, factor):
    X, y = veteran
    moved = X.assign(**{column: X[column] * factor + shift})
    found = explain_bent(moved, y, lambda r: r.assign(**{column: (r[column] - shift) / factor}))
    expected = explain_bent(X, y)
    assert_allclose(found.importance, expected.importance, atol=1e-8)
    assert_allclose(found.coefficients[column] * factor, expected.coefficients[column], atol=1e-8)


@given(order=st.permutations(range(6)))
def test_reordering_columns_changes_nothing(veteran, order):
    X, y = veteran
    expected = explain_bent(X, y).coefficients
    assert_allclose(explain_bent(X.iloc[:, order], y).coefficients[expected.index], expected)


@given(unit=st.floats(1e-4, 1e4), power=st.sampled_from([1, 0.5, 2]))
def test_the_clock_changes_nothing(veteran, unit, power):
    X, y = veteran
    other = pd.DataFrame({"event": y["event"], "time": y["time"] ** power * unit})
    found = explain_bent(X, other, clock=lambda times: (times / unit) ** (1 / power))
    assert_allclose(found.coefficients, explain_bent(X, y).coefficients, atol=1e-10)


@given(seed=st.integers(0, 2**32))
def test_the_seed_alone_decides_the_neighbours(veteran, seed):
    first, again, other = (explain_bent(*veteran, random_state=s) for s in (seed, seed, seed + 1))
    assert_array_equal(first.coefficients, again.coefficients)
    assert not np.array_equal(first.coefficients, other.coefficients)


def test_coefficients_approach_the_gradient(normal_data):
    X, y = normal_data
    model = survlime.from_risk_score(lambda r: np.sin(2 * r["a"]) + r["b"] * np.exp(r["c"] / 2))
    gradient = [2 * np.cos(0.6), np.exp(0.25), -0.4 * np.exp(0.25) / 2]
    errors = [
        np.linalg.norm(
            Explainer(model, X, y, radius=r).explain([0.3, -0.4, 0.5]).coefficients - gradient
        )
        for r in (1, 0.3, 0.1, 0.01)
    ]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 1e-3 < 1 < errors[0]


def test_a_square_has_its_local_slope_and_a_poor_fit_at_the_bottom(normal_data):
    X, y = normal_data
    X = X.assign(a=np.linspace(-4, 4, len(X)) / 2 + X["a"])
    explainer = Explainer(survlime.from_risk_score(lambda rows: rows["a"] ** 2), X, y)
    bottom, side = explainer.explain([0, 0, 0]), explainer.explain([2, 0, 0])
    assert_allclose([bottom.coefficients["a"], side.coefficients["a"]], [0, 4], atol=0.15)
    assert bottom.fidelity < 0.05 and "Poor fit" in bottom.notes[0]
    assert side.fidelity > 0.85 and not side.notes


@pytest.mark.parametrize("level", [0.0, 0.01])
def test_a_model_that_ignores_its_input_is_flat(normal_data, level):
    X, y = normal_data
    model = survlime.from_cumulative_hazard(lambda r, t: np.outer(np.full(len(r), level), t))
    explanation = Explainer(model, X, y).explain(X.iloc[0])
    assert_array_equal(explanation.coefficients, 0)
    assert any("flat" in note for note in explanation.notes)
    assert_allclose(explanation.curves["surrogate"], explanation.curves["black_box"])


def test_a_patient_outside_the_data_is_explained_with_a_note(normal_data, recorded):
    model, seen = recorded(lambda rows: 0.1 * rows["a"])
    explanation = Explainer(model, *normal_data).explain([9, 0, 0])
    assert explanation.notes[0].startswith("The patient lies outside the training data: a is 9")
    assert seen[0]["a"].max() == 9
    assert explanation.coefficients["a"] == pytest.approx(0.1)


@pytest.mark.parametrize("name", ["veteran", "udca"])
def test_intervals_cover_the_large_sample_answer_without_being_wide(name):
    from sksurv.ensemble import RandomSurvivalForest

    X, y = datasets.load(name)
    model = make_pipeline(OneHotEncoder(), RandomSurvivalForest(50, random_state=1)).fit(X, y)
    patients = X.iloc[20:28]
    truth = Explainer(model, X, y, num_samples=2**15, random_state=99).explain_many(patients)
    runs = [Explainer(model, X, y, random_state=s).explain_many(patients) for s in range(10)]
    misses = np.abs([(r.coefficients - truth.coefficients) / r.standard_errors for r in runs])
    assert np.mean(misses < 1.96) >= 0.9
    assert np.quantile(misses, 0.95) >= 1.96 / 2
    sizes = np.array([run.standardised for run in runs])
    spread = np.sqrt(sizes.var(axis=0, ddof=1).sum(axis=1)) / np.linalg.norm(sizes.mean(0), axis=1)
    assert np.median(spread) <= 0.03


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_samples": 3}, "at least 10"),
        ({"num_samples": 10**9}, "at most 131072"),
        ({"num_samples": 99.5}, "whole number"),
        ({"radius": 0}, "positive"),
        ({"radius": np.nan}, "positive"),
        ({"method": "global"}, "'local' or 'paper'"),
        ({"norm": 3}, "1, 2 or 'inf'"),
        ({"num_features": 0}, "from 1"),
        ({"num_features": 2, "norm": 1}, "does not combine"),
        ({"num_samples": 2**17, "norm": 1}, "holds all.*times and .* terms the limit is"),
        ({"categorical_features": ["stage"]}, "'stage'"),
        ({"method": "paper"}, r"needs numeric columns.*'celltype'"),
    ],
)
def test_bad_options_are_refused(veteran, options, message):
    with pytest.raises(ValueError, match=message):
        explain_bent(*veteran, **options)


def test_the_least_number_of_neighbours_works(normal_data, recorded):
    model, _ = recorded(lambda rows: rows["a"] - rows["b"])
    explanation = Explainer(model, *normal_data, num_samples=5).explain([0, 0, 0])
    assert_allclose(explanation.coefficients, [1, -1, 0], atol=1e-10)


def test_importing_loads_no_heavy_library():
    heavy = [
        "matplotlib",
        "cvxpy",
        "sklearn",
        "sksurv",
        "lifelines",
        "scipy",
        "joblib",
        "xgboost",
        "torch",
        "polars",
    ]
    code = f"import sys, survlime; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
