"""Competing risks. R's numbers come from survival 3.5-3 on mgus2, with Breslow's ties."""

import tracemalloc

import lifelines
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import quad
from sklearn.pipeline import make_pipeline
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.preprocessing import OneHotEncoder

import survlime
from survlime import Explainer, from_cumulative_hazard, from_cumulative_incidence, from_risk_score
from survlime.curves import step
from survlime.datasets import make_outcome
from survlime.incidence import aalen_johansen

MONTHS = np.array([60, 120, 240])


@pytest.fixture(scope="module")
def mgus2():
    return survlime.datasets.load("mgus2", columns=["age", "sex", "mspike"])


@pytest.fixture(scope="module")
def two_cox(mgus2):
    X, y = mgus2
    return {
        k: make_pipeline(OneHotEncoder(), CoxPHSurvivalAnalysis(tol=1e-13)).fit(X, only(y, k))
        for k in (1, 2)
    }


def only(y, cause):
    return make_outcome(y["event"] == cause, y["time"])


def simulate(size, causes=2, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(size, 2)), columns=["a", "b"])
    times = rng.exponential(size=(size, causes + 1)) * np.exp(-0.5 * X[["a"]].to_numpy())
    return X, pd.DataFrame({"event": times.argmin(axis=1), "time": times.min(axis=1)})


def risk_of(explanation):
    return -np.expm1(-explanation.cumulative_hazards["black_box"])


def risk_at(explainer, row, time):
    found = explainer.counterfactual(row, time=time, risk=1 - 1e-9, features=[0])
    return 1 - found.survival_before


def literal_incidence(hazards, cause):
    """The sum over steps, one step at a time; ``hazards`` has a row for each cause."""
    risk, free, found = 0.0, 1.0, []
    for rises in np.diff(hazards, prepend=0).T:
        if total := rises.sum():
            risk += free * -np.expm1(-total) * rises[cause - 1] / total
            free *= np.exp(-total)
        found.append(risk)
    return np.array(found)


def test_aalen_johansen_matches_r(mgus2):
    found = aalen_johansen(mgus2[1], cause=1).asof(MONTHS.astype(float))
    assert_allclose(found, [0.03436242473337, 0.06411947746873, 0.1002904086246], atol=1e-12)


@given(seed=st.integers(0, 999), cause=st.integers(1, 3))
def test_a_weight_counts_as_that_many_patients(seed, cause):
    y = simulate(120, 3, seed)[1].round(1)
    weight = np.random.default_rng(seed).integers(1, 4, 120)
    copies = y.loc[y.index.repeat(weight)]
    expected, free = [0.0], 1.0
    for time, ending in copies.groupby("time")["event"]:
        at_risk = (copies["time"] >= time).sum()
        expected.append(expected[-1] + free * (ending == cause).sum() / at_risk)
        free *= 1 - (ending > 0).sum() / at_risk
    y["time"] += 1
    assert_allclose(aalen_johansen(y, cause, sample_weight=weight), expected[1:], atol=1e-12)


def test_the_incidence_from_two_cox_models_matches_r(mgus2, two_cox):
    explainer = Explainer(two_cox, *mgus2, cause=1)
    man = {"age": 80, "sex": "male", "mspike": 1.2}
    found = [risk_at(explainer, man, month) for month in MONTHS]
    assert_allclose(found, [0.03108564879556, 0.05056561319825, 0.06029710869752], atol=1e-7)
    explanation = explainer.explain(man)
    assert explanation.cause == 1
    assert explanation.coefficients["age"] < 0 < two_cox[1][-1].coef_[0]


def test_cohorts_and_counterfactuals_rest_on_the_same_incidence(mgus2, two_cox):
    X, y = mgus2
    explainer = Explainer(two_cox, X, y, cause=1, num_samples=128)
    cohort = explainer.explain_many(X[:3])
    assert cohort[2].cause == 1
    assert cohort[2].coefficients.equals(explainer.explain(X.iloc[2]).coefficients)
    man = {"age": 60, "sex": "male", "mspike": 2.5}
    found = explainer.counterfactual(man, time=120, risk=0.1, features=["mspike"])
    with pytest.raises(ValueError, match="not survival. Pass risk="):
        explainer.counterfactual(man, time=120, survival=0.1, features=["mspike"])
    hazards = [
        two_cox[k].predict_cumulative_hazard_function(found.row, return_array=True)[0]
        for k in (1, 2)
    ]
    risk = step(np.unique(y["time"]), literal_incidence(hazards, 1), np.array([120]))
    assert found.survival_before < 0.9 <= 1 - risk[0] == pytest.approx(found.survival_after)


def test_a_fine_gray_black_box_comes_back(mgus2):
    b = np.array([-0.0168987513739, -0.213293892056, 0.8883605826968])

    def incidence(rows, times):
        score = np.c_[rows["age"], rows["sex"] == "male", rows["mspike"]] @ b
        return 1 - (1 - 0.15 * -np.expm1(-times / 150)) ** np.exp(score)[:, None]

    found = Explainer(from_cumulative_incidence(incidence), *mgus2, cause=1).explain(
        mgus2[0].iloc[0]
    )
    assert_allclose(found.coefficients, b, atol=1e-10)
    assert found.fidelity == pytest.approx(1) and not found.notes


@given(seed=st.integers(0, 999), causes=st.integers(2, 5), value=st.floats(-6, 6))
def test_scores_give_the_sum_over_steps_for_the_well_and_the_ill(seed, causes, value):
    X, y = simulate(300, causes, seed)
    cause, slopes = 1 + seed % causes, np.linspace(1, -0.5, causes)
    models = {k + 1: from_risk_score(lambda r, b=b: b * r["a"]) for k, b in enumerate(slopes)}
    found = risk_of(Explainer(models, X, y, cause=cause, num_samples=8).explain([value, 0]))
    X, y = X.loc[y["time"].argsort()], y.sort_values("time")
    hazards = [
        np.exp(b * value)
        * np.cumsum((y["event"] == k + 1) / np.exp(b * X["a"])[::-1].cumsum()[y.index])
        for k, b in enumerate(slopes)
    ]
    expected = pd.Series(literal_incidence(hazards, cause), y["time"])
    assert_allclose(found, expected[found.index], rtol=1e-9)


@pytest.mark.filterwarnings("ignore:::lifelines")
def test_a_forest_beside_a_lifelines_model():
    X, y = simulate(200)
    table = X.assign(time=y["time"], other=y["event"] == 2)
    forest = RandomSurvivalForest(5, random_state=0).fit(X, only(y, 1))
    cox = lifelines.CoxPHFitter().fit(table, "time", "other")
    hazards = [
        forest.predict_cumulative_hazard_function(X[:1], return_array=True)[0],
        cox.predict_cumulative_hazard(X[:1])[0],
    ]
    for cause in (1, 2):
        found = risk_of(Explainer({1: forest, 2: cox}, X, y, cause=cause).explain(X[:1]))
        expected = pd.Series(literal_incidence(hazards, cause), forest.unique_times_)
        assert_allclose(found, expected[found.index], atol=1e-12)


@given(seed=st.integers(0, 999), causes=st.integers(1, 3), decimals=st.sampled_from([1, 2, 9]))
def test_forests_give_the_sum_over_steps_with_many_ties_few_or_none(seed, causes, decimals):
    X, y = simulate(150, causes, seed)
    y["time"] = y["time"].round(decimals) + 0.01
    cause = 1 + seed % causes
    forests = {
        k: RandomSurvivalForest(3, random_state=seed).fit(X, only(y, k))
        for k in range(1, causes + 1)
    }
    found = risk_of(Explainer(forests, X, y, cause=cause, num_samples=8).explain(X[:1]))
    hazards = [
        each.predict_cumulative_hazard_function(X[:1], return_array=True)[0]
        for each in forests.values()
    ]
    expected = pd.Series(literal_incidence(hazards, cause), forests[1].unique_times_)
    assert_allclose(found, expected[found.index], atol=1e-12)


@pytest.mark.parametrize("causes", [2, 3, 5])
def test_alike_causes_that_all_become_certain_have_equal_shares(causes):
    model = survlime.from_survival_function(
        lambda rows, t: np.exp(-np.outer(np.exp(rows["a"]), t)) * (t < 0.2)
    )
    models = dict.fromkeys(range(1, causes + 1), model)
    explainer = Explainer(models, *simulate(300, causes), cause=1, num_samples=16)
    assert risk_of(explainer.explain([0, 0])).iloc[-1] == pytest.approx(1 / causes)


def test_an_incidence_next_to_one_keeps_its_shortcut(recwarn):
    X, y = simulate(200)
    scores = {1: lambda rows: 3 * rows["a"], 2: lambda rows: -9 * rows["a"]}
    y["event"] = np.where(X["a"] > 0, 1, 2)
    explainer = Explainer({k: from_risk_score(f) for k, f in scores.items()}, X, y, cause=1)
    assert risk_of(explainer.explain([2, 0])).iloc[-1] > 1 - 1e-6
    assert not recwarn.list


def test_smooth_models_give_the_integral():
    def weibull(shape):
        return from_cumulative_hazard(lambda r, t: np.outer(np.exp(r["a"]), t**shape))

    explainer = Explainer({1: weibull(2), 2: weibull(0.7)}, *simulate(300), cause=1)
    expected = quad(lambda t: 2 * t * np.exp(-(t**2) - t**0.7), 0, 1)[0]
    assert risk_at(explainer, [0, 0], 1) == pytest.approx(expected, abs=2e-5)


def test_memory_does_not_grow_with_neighbours_times_events():
    X, y = simulate(30_000)
    smooth = from_cumulative_hazard(lambda rows, times: np.outer(np.exp(rows["a"]), times))
    explainer = Explainer({1: smooth, 2: smooth}, X, y, cause=1, num_samples=512)
    tracemalloc.start()
    found = risk_of(explainer.explain([0, 0]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # one cause's curves at every event would take 80 MB
    assert_allclose(found, -np.expm1(-2 * found.index) / 2)


def test_falling_curves_are_raised_and_the_repair_is_reported():
    X, y = simulate(200)

    def incidence(rows, times):
        return np.outer(np.ones(len(rows)), np.select([times < 0.2, times < 0.4], [0.1, 0.3], 0.25))

    explainer = Explainer(from_cumulative_incidence(incidence), X, y, cause=1)
    explanation = explainer.explain(X.iloc[0])
    assert risk_of(explanation).iloc[-1] == pytest.approx(0.3)
    assert risk_at(explainer, X.iloc[0], 0.5) == pytest.approx(0.3)
    assert "raised" in explanation.notes[0] and "0.05 at most" in explanation.notes[0]


@pytest.mark.parametrize("cause", [2, None])
def test_survival_boost(cause, capsys):
    pytest.importorskip("sklearn", minversion="1.6", reason="hazardous needs it")
    hazardous = pytest.importorskip("hazardous")
    X, y = simulate(100, causes=cause or 1)
    model = hazardous.SurvivalBoost(
        n_iter=12, learning_rate=0.1, min_samples_leaf=10, show_progressbar=False, random_state=0
    )
    model.fit(X, y.rename(columns={"time": "duration"}))
    explanation = Explainer(
        model.set_params(show_progressbar=True), X, y, cause=cause, num_samples=32
    ).explain(X[:1])
    assert model.show_progressbar and not capsys.readouterr().err
    own = model.predict_cumulative_incidence(X[:1], times=explanation.curves.index)[0, cause or 1]
    assert_allclose(risk_of(explanation), np.maximum.accumulate(own))
    assert "raised to the highest before it" in explanation.notes[0]
    if cause:
        with pytest.raises(ValueError, match="Choose one with cause="):
            Explainer(model, X, only(y, 1))


@pytest.mark.filterwarnings("ignore:::pycox", "ignore:::torchtuples")
def test_deephit():
    models = pytest.importorskip("pycox.models", reason="pycox runs in make test-extra")
    from torch import manual_seed, nn

    manual_seed(0)
    X, y = simulate(200)
    cuts = np.linspace(0, y["time"].max(), 6)
    net = nn.Sequential(nn.Linear(2, 12), nn.Unflatten(1, (2, 6)))
    model = models.DeepHit(net, duration_index=cuts)
    explanation = Explainer(model, X, y, cause=2).explain(X[:1])
    own = pd.Series(model.predict_cif(X[:1].to_numpy("float32"))[1, :, 0], cuts)
    assert_allclose(risk_of(explanation), own.asof(explanation.curves.index), atol=1e-6)
    assert "coarse" in explanation.notes[0]


SCORE = from_risk_score(lambda rows: rows["a"])
RISK = from_cumulative_incidence(lambda rows, t: np.outer(np.ones(len(rows)), t / (1 + t)))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (SCORE, {}, r"\[0, 1, 2\].*cause=1.*overstate.*> 0"),
        (SCORE, {"cause": 1}, "one event alone.*dict.*from_cumulative_incidence"),
        ({1: SCORE}, {"cause": 1}, r"each cause in y: \[1, 2\]"),
        ({1: SCORE, 2: RISK}, {"cause": 1}, "cause 2 gives a cumulative incidence"),
        (RISK, {"cause": 3}, "Nobody in y has cause=3"),
        (RISK, {"cause": 0}, "0 means censored"),
        (RISK, {"cause": 1, "method": "paper"}, "does not combine with cause="),
        (from_cumulative_incidence(lambda r, t: 1 - RISK.function(r, t)), {"cause": 1}, "1 minus"),
        (from_cumulative_incidence(lambda r, t: 9 * RISK.function(r, t)), {"cause": 1}, "probab"),
    ],
)
def test_what_cannot_be_right_is_refused(model, options, message):
    with pytest.raises(ValueError, match=message):
        Explainer(model, *simulate(100), **options)
