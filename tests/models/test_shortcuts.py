"""Each shortcut gives the library's own answer, also on rows that its probe never saw."""

import lifelines
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestRegressor
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis

import survlime
from survlime import Explainer
from survlime.models.leaves import Leaves, in_single_precision

pytestmark = pytest.mark.filterwarnings("ignore:::lifelines")


def assert_same(model, function, X, y, patient, **options):
    """A model and a function that asks it, which gets no shortcut, are explained alike."""
    fast, plain = (
        Explainer(each, X, y, num_samples=256, **options).explain(patient)
        for each in (model, function)
    )
    assert fast.notes == plain.notes
    for name in ("coefficients", "standard_errors", "cumulative_hazards", "coefficients_by_time"):
        assert_allclose(getattr(fast, name), getattr(plain, name), rtol=1e-7, atol=1e-9)


def asking(model):
    return survlime.from_cumulative_hazard(
        lambda rows, times: model.predict_cumulative_hazard(rows, times=times)[rows.index].T.values
    )


@given(seed=st.integers(0, 999), gaps=st.sampled_from([0, 0.2]), rows=st.integers(1, 40))
def test_leaves_are_the_trees_own(seed, gaps, rows):
    rng = np.random.default_rng(seed)
    X = rng.integers(5, size=(80, 3)) / 10
    forest = RandomForestRegressor(3, max_depth=1 + seed % 6, random_state=seed).fit(X, X.sum(1))
    trees = [each.tree_ for each in forest.estimators_]
    new = np.where(rng.random((rows, 3)) < gaps, np.nan, rng.integers(9, size=(rows, 3)) / 20)
    new = in_single_precision(new)  # many lie exactly on a threshold

    nodes = [(k, node) for k, t in enumerate(trees) for node in np.flatnonzero(t.children_left < 0)]
    expected = [[nodes.index((k, node)) for node in t.apply(new)] for k, t in enumerate(trees)]
    assert_array_equal(Leaves(trees)(new).T, expected)
    assert_array_equal(list(Leaves(trees).by_tree(new)), expected)
    with pytest.raises(ValueError, match="take 3 columns, but were given 2"):
        Leaves(trees)(new[:, :2].copy())


@pytest.mark.parametrize("leaf", [1, 8, 60])
def test_a_forest_with_short_long_or_dense_lists_of_jumps(normal_data, leaf):
    X, y = normal_data
    model = RandomSurvivalForest(6, min_samples_leaf=leaf, random_state=0).fit(X, y)

    def survival(rows, times):
        curves = model.predict_survival_function(rows, return_array=True)
        return curves[:, np.searchsorted(model.unique_times_, times, side="right") - 1]

    assert_same(model, survlime.from_survival_function(survival), X, y, X.iloc[3])


@pytest.mark.parametrize("kind", [CoxPHSurvivalAnalysis, GradientBoostingSurvivalAnalysis])
@pytest.mark.parametrize("dtype", ["float64", "float32", "Float64"])
def test_mixed_columns_derived_columns_and_a_gap(normal_data, kind, dtype):
    X, y = normal_data
    X = X.assign(a=X["a"].astype(dtype), b=(9 * X["b"]).astype(int), c=X["c"] > 0)
    derived = {"both": lambda rows: (rows["a"] * rows["b"]).astype(float)}
    X = X.assign(**derived)
    model = kind().fit(X, y)

    def hazards(rows, times):
        curves = model.predict_cumulative_hazard_function(rows, return_array=True)
        return curves[:, np.searchsorted(model.unique_times_, times, side="right") - 1]

    function = survlime.from_cumulative_hazard(hazards)
    assert_same(model, function, X, y, X.iloc[3], derived=derived)
    with pytest.raises(ValueError, match=r"no value for \['a'\].*imputer"):
        Explainer(model, X, y, derived=derived).explain({**X.iloc[3], "a": np.nan})


def test_xgboost_with_a_code_of_its_own_for_missing(normal_data):
    X, y = normal_data
    X["b"] = X["b"].round().abs()
    model = xgboost.XGBRegressor(objective="survival:cox", n_estimators=9, missing=2.0, n_jobs=1)
    model.fit(X, np.where(y["event"], y["time"], -y["time"]))
    score = survlime.from_risk_score(lambda rows: model.predict(rows, output_margin=True))
    assert_same(model, score, X, y, {"a": np.nan, "b": 2, "c": 0})


@pytest.mark.parametrize("ancillary", [False, True])
def test_a_weibull_model_with_one_shape_or_many(normal_data, ancillary):
    X, y = normal_data
    table = X.assign(time=y["time"], event=y["event"])
    model = lifelines.WeibullAFTFitter().fit(table, "time", "event", ancillary=ancillary)
    assert_same(model, asking(model), X, y, X.iloc[3])


def test_each_stratum_has_its_own_curve_and_an_unknown_one_is_refused(normal_data):
    X, y = normal_data
    X["site"] = pd.Categorical(np.where(X.index % 3, "north", "south"), ["north", "south", "east"])
    X["sex"] = X.index % 2
    table = X.astype({"site": object}).assign(time=y["time"], event=y["event"])
    model = lifelines.CoxPHFitter().fit(table, "time", "event", strata=["site", "sex"])
    explainer = Explainer(model, X, y, num_samples=16)
    for i in range(6):
        found = explainer.explain(X.iloc[i]).cumulative_hazards["black_box"]
        own = model.predict_cumulative_hazard(table.iloc[[i]], times=found.index)
        assert_allclose(found, own[i])
    with pytest.raises(lifelines.exceptions.StatError, match="east"):
        explainer.explain({**X.iloc[0], "site": "east"})
