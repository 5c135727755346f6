"""Refits: their spread against known standard errors, and each kind of model fitted as it was."""

import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, WeibullAFTFitter
from lifelines.datasets import load_rossi
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.preprocessing import OneHotEncoder
from sksurv.tree import SurvivalTree
from xgboost import XGBRegressor

import survlime
from survlime import Explainer, plots
from survlime.datasets import make_outcome

pytestmark = pytest.mark.filterwarnings("ignore:::lifelines")  # its own, under pandas 3


@pytest.fixture
def data(normal_data):
    X, y = normal_data
    return X.iloc[:120], make_outcome(y["event"][:120], y["time"][:120])


def cox(X, y):
    return CoxPHSurvivalAnalysis().fit(X, y)


def whole(X, y):
    return X.assign(event=y["event"], time=y["time"])


def signed(y):
    return np.where(y["event"], y["time"], -y["time"])


def refits(model, X, y, num_refits=3, *, fit=None, time=None, n_jobs=None, **options):
    explainer = Explainer(model, X, y, num_samples=128, **options)
    row = X.iloc[0] if hasattr(X, "iloc") else X[0]
    return explainer.bootstrap(row, num_refits=num_refits, fit=fit, time=time, n_jobs=n_jobs)


def test_a_cox_models_spread_is_its_robust_standard_error():
    table = load_rossi()
    robust = CoxPHFitter().fit(table, "week", "arrest", robust=True).standard_errors_
    X, y = table[robust.index], make_outcome(table["arrest"], table["week"])
    found = refits(cox(X, y), X, y, 100)
    assert found.coefficients.shape == (100, 7) and found.notes == ()
    assert_allclose(found.to_frame()["standard_error"], robust, rtol=0.25)
    widths = found.intervals["upper"] - found.intervals["lower"]
    assert (widths / robust).mean() == pytest.approx(2 * 1.96, rel=0.25)


def test_each_refit_reports_its_own_models_slopes_risk_and_shares(data):
    X, y = data
    models, samples = [], []

    def fit(X, y):
        samples.append(whole(X, y))
        models.append(cox(X, y))
        return models[-1]

    explainer = Explainer(cox(X, y), X, y)
    found = explainer.bootstrap(X.iloc[0], num_refits=3, fit=fit, time=50, reference=X.iloc[1:9])
    assert_allclose(found.coefficients, [model.coef_ for model in models], atol=1e-8)
    for i, (model, sample) in enumerate(zip(models, samples, strict=True)):
        assert len(sample.merge(whole(X, y))) == len(X) > len(sample.drop_duplicates())
        risks = [1 - curve(50) for curve in model.predict_survival_function(X.iloc[:9])]
        assert_allclose(found.risks.loc[i], [risks[0], np.mean(risks[1:])])
        why = Explainer(model, X, y).attribute(X.iloc[0], time=50, reference=X.iloc[1:9])
        assert_allclose(found.contributions.loc[i], why.contributions, atol=1e-12)


def test_an_interval_holds_one_more_refit_95_times_in_100():
    draws = np.random.default_rng(0).normal(size=(101, 4000))
    limits = survlime.Bootstrap.interval_of(pd.DataFrame(draws[:100]))
    inside = (limits["lower"] < draws[100]) & (draws[100] < limits["upper"])
    assert inside.mean() == pytest.approx(0.95, abs=0.01)


WEIGHTS = np.tile([1.0, 2.5, 4.0], 40)
FITS = {
    "pipeline": lambda X, y: make_pipeline(StandardScaler(), CoxPHSurvivalAnalysis(9)).fit(X, y),
    "forest": lambda X, y: RandomSurvivalForest(3, random_state=1).fit(X, y),
    "lifelines": lambda X, y: CoxPHFitter(penalizer=0.3).fit(whole(X, y), "time", "event"),
    "formula": lambda X, y: CoxPHFitter().fit(whole(X, y), "time", "event", formula="a * b"),
    "aft": lambda X, y: WeibullAFTFitter().fit(whole(X, y), "time", "event", ancillary="a"),
    "xgboost": lambda X, y: XGBRegressor(objective="survival:cox", n_estimators=5).fit(
        X, signed(y)
    ),
}
WEIGHTED = {
    "boosting": lambda X, y, sample_weight: make_pipeline(
        StandardScaler(), GradientBoostingSurvivalAnalysis(n_estimators=5, random_state=0)
    ).fit(X, y, gradientboostingsurvivalanalysis__sample_weight=sample_weight),
    "xgboost": lambda X, y, sample_weight: XGBRegressor(
        objective="survival:cox", n_estimators=5
    ).fit(X, signed(y), sample_weight=sample_weight),
    "lifelines": lambda X, y, sample_weight: CoxPHFitter().fit(
        whole(X, y).assign(w=np.ceil(sample_weight)), "time", "event", weights_col="w"
    ),
}


@pytest.mark.parametrize("kind", FITS)
def test_the_default_refit_is_the_users_own_fit(data, kind):
    model = FITS[kind](*data)
    default, by_hand = (refits(model, *data, 2, fit=fit) for fit in (None, FITS[kind]))
    assert_allclose(default.coefficients, by_hand.coefficients, atol=1e-4)
    assert default.coefficients["a"].std() > 1e-3


@pytest.mark.parametrize("kind", WEIGHTED)
def test_case_weights_follow_their_patients_into_each_refit(data, kind):
    X, y = data
    weights, weigh = np.ceil(WEIGHTS), WEIGHTED[kind]
    model, weight_of = weigh(X, y, weights), dict(zip(X["a"], weights, strict=True))
    found = [
        refits(model, X, y, 2, fit=fit, sample_weight=weights).coefficients
        for fit in (lambda X, y: weigh(X, y, X["a"].map(weight_of).to_numpy()), weigh, None)
    ]
    assert_allclose(found[1], found[0], atol=1e-4)
    assert_allclose(found[2], found[0], atol=1e-4)


def test_each_cause_is_refitted_with_the_others_as_censored(data):
    X, y = data
    y = pd.DataFrame({"event": y["event"] * np.tile([1, 2], 60), "time": y["time"]})

    def fit(X, y):
        return {k: cox(X, make_outcome(y["event"] == k, y["time"])) for k in (1, 2)}

    default, by_hand = (refits(fit(X, y), X, y, fit=f, time=50, cause=2) for f in (None, fit))
    assert_allclose(default.risks, by_hand.risks)
    assert_allclose(default.coefficients, by_hand.coefficients)
    assert default.cause == 2 and "subdistribution" in repr(default)


def test_a_model_of_all_causes_is_refitted_on_all_of_them(data):
    pytest.importorskip("sklearn", minversion="1.6", reason="hazardous needs it")
    hazardous = pytest.importorskip("hazardous")
    X, y = data
    y = pd.DataFrame({"event": y["event"] * np.tile([1, 2], 60), "duration": y["time"]})

    def fit(X, y):
        options = {"min_samples_leaf": 10, "show_progressbar": False, "random_state": 0}
        return hazardous.SurvivalBoost(n_iter=3, **options).fit(X, y)

    model = fit(X, y)
    default, by_hand = (refits(model, X, y, 2, fit=each, cause=2) for each in (None, fit))
    assert_allclose(default.coefficients, by_hand.coefficients)


def test_a_derived_column_moves_with_its_source_in_every_refit(data):
    X, y = data
    X = X.assign(ab=X["a"] * X["b"])

    def inside(X, y):
        model = cox(X.assign(ab=X["a"] * X["b"]), y)
        return survlime.from_risk_score(lambda r: model.predict(r.assign(ab=r["a"] * r["b"])))

    found = refits(cox(X, y), X, y, derived={"ab": lambda rows: rows["a"] * rows["b"]})
    plain = X[["a", "b", "c"]]
    expected = refits(inside(plain, y), plain, y, fit=inside)
    assert_allclose(found.coefficients[plain.columns], expected.coefficients, atol=1e-8)


def test_a_search_does_not_score_a_patient_whom_it_trained_on(data):
    X, y = data
    overlaps = []

    class Tree(SurvivalTree):
        def fit(self, X, y):
            self.seen_ = set(X["a"])
            return super().fit(X, y)

        def score(self, X, y):
            overlaps.append(len(self.seen_ & set(X["a"])))
            return super().score(X, y)

    search = GridSearchCV(Tree(), {"max_depth": [1, 3]}, cv=2).fit(X, y)
    refits(search, X, y, 2)
    assert overlaps == [0] * 12


@pytest.mark.parametrize("unit", ["cluster_col", "strata"])
def test_clusters_and_matched_sets_are_resampled_whole(data, unit):
    table = whole(*data).iloc[:60].assign(pair=np.arange(60) // 2)
    table = table[["a", "pair", "event", "time"]]
    sizes = []

    def fit(X, y):
        sizes.append(X.groupby("pair").size())
        partners = X.merge(table, on="a", suffixes=("", "_was")).groupby("pair_was")["a"].nunique()
        assert (partners == 2).all()
        return CoxPHFitter(penalizer=0.1).fit(X, "time", "event", **{unit: "pair"})

    y = table[["event", "time"]]
    model = fit(table, y)
    default, by_hand = (refits(model, table, y, 2, fit=each) for each in (None, fit))
    assert_allclose(default.coefficients["a"], by_hand.coefficients["a"], atol=1e-6)
    assert (sizes[-1] == 2).all() == (unit == "strata")  # a set drawn twice is two sets
    if unit == "strata":
        with pytest.raises(ValueError, match="matched sets"):
            refits(model, table, y, time=50)


def test_the_papers_method_takes_each_resamples_own_baseline(data):
    X, y = data
    seen = []
    found = refits(cox(X, y), X, y, 2, fit=lambda *s: seen.append(s) or cox(*s), method="paper")
    alone = Explainer(cox(*seen[1]), *seen[1], method="paper", num_samples=128).explain(X.iloc[0])
    assert_allclose(found.coefficients.loc[1], alone.coefficients, atol=0.02)


def test_the_seed_fixes_the_answer_on_any_backend_even_for_an_unseeded_model(data):
    X, y = data[0].to_numpy(), data[1]
    forest = RandomSurvivalForest(3).fit(X, y)
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    serial = refits(forest, X, y, 4, time=50)
    for backend in ("loky", "threading"):
        with joblib.parallel_config(backend=backend):
            parallel = refits(forest, X, y, 4, time=50, n_jobs=2)
        assert_array_equal(parallel.coefficients, serial.coefficients)
        assert_array_equal(parallel.contributions, serial.contributions)
    assert_array_equal(refits(forest, X, y, 2).coefficients, serial.coefficients[:2])
    assert (refits(forest, X, y, 4, random_state=1).coefficients != serial.coefficients).any().all()
    assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002


def test_a_refit_that_fails_or_warns_is_counted_and_the_rest_are_kept(data):
    calls = iter(range(5))

    def fit(X, y):
        if (call := next(calls)) == 1:
            raise np.linalg.LinAlgError("singular")
        if call > 2:
            warnings.warn("slow to converge", stacklevel=1)
        return cox(X, y)

    with pytest.warns(UserWarning, match="1 of 5 refits.*singular"):
        found = refits(cox(*data), *data, 5, fit=fit, time=50)
    assert found.failures.to_dict() == {1: "LinAlgError: singular"}
    assert found.risks["patient"].isna().tolist() == [False, True, False, False, False]
    assert_array_equal(found.intervals["lower"], found.coefficients.min())
    for words in ("1 refits have no result", "4 refits are too few", "2 refits gave a warning"):
        assert words in repr(found)


def test_a_model_that_cannot_be_fitted_as_it_was_asks_for_fit(data):
    X, y = data
    stopped = XGBRegressor(objective="survival:cox", n_estimators=5, early_stopping_rounds=1)
    for model, cause in [
        (survlime.from_risk_score(lambda rows: rows["a"]), "does not record"),
        (stopped.fit(X, signed(y), eval_set=[(X, signed(y))], verbose=False), "again failed"),
        (WEIGHTED["xgboost"](X, y, WEIGHTS), "other predictions"),
        (cox(X.iloc[:60], y[:60]), "other predictions"),
    ]:
        with pytest.raises(ValueError, match=f"(?s){cause}.*Pass fit="):
            refits(model, X, y)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_refits": 1}, "num_refits"),
        ({"num_refits": 2.5}, "num_refits"),
        ({"num_refits": 10_001}, "from 2 to 10,000"),
        ({"fit": "cox"}, "fit must be"),
        ({"fit": lambda X, y: None}, "NoneType"),
        ({"time": 1e9}, "follow-up"),
        ({"reference": [0, 0, 0]}, "time="),
    ],
)
def test_bad_arguments_are_named(data, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Explainer(cox(*data), *data).bootstrap(data[0].iloc[0], **options)


def test_the_result_is_saved_whole(data, tmp_path):
    found = refits(cox(*data), *data, time=50)
    found.to_json(tmp_path / "refits.json")
    again = survlime.read_json(tmp_path / "refits.json")
    assert repr(again) == repr(found)
    pd.testing.assert_frame_equal(again.contribution_intervals, found.contribution_intervals)
    with pytest.raises(ValueError, match="time="):
        _ = refits(cox(*data), *data).risk_intervals


def lines(ax):
    """The ends of the horizontal lines that are drawn as intervals."""
    drawn = [np.array(each.get_segments()) for each in ax.collections if each.zorder == 2.5]
    return drawn[0][:, :, 0]


def test_figures_draw_the_intervals_of_the_changes_that_they_name(data):
    X, y = data
    X = X.assign(c=pd.Categorical.from_codes(np.arange(1, 121) % 3, ["I", "II", "III"]))
    model = make_pipeline(OneHotEncoder(), CoxPHSurvivalAnalysis()).fit(X, y)
    found = refits(model, X, y, 5, time=50)
    logs = found.coefficients["c=III"] - found.coefficients["c=II"]  # from her own level
    for ax in (
        plots.ranking(found.explanation, refits=found),
        found.explanation.plot(refits=found).axes[0],
        found.plot().axes[0],
    ):
        row = [label.get_text() for label in ax.get_yticklabels()].index("c: II → III")
        assert_allclose(lines(ax)[row], np.exp([logs.min(), logs.max()]))

    why = found.attribution
    first = found.contributions[why.contributions.abs().idxmax()]
    others = found.contributions.sum(axis=1) - first
    drawn = lines(why.plot(top=1, refits=found))
    assert_allclose(drawn[1] - why.reference_risk, [first.min(), first.max()])
    assert_allclose(np.ptp(drawn[2]), others.max() - others.min())
    assert_allclose(drawn[3], found.risks["patient"].agg(["min", "max"]))

    explainer = Explainer(model, X, y, radius=0.2)
    with pytest.raises(ValueError, match="another patient"):
        explainer.explain(X.iloc[1]).plot(refits=found)
    with pytest.raises(ValueError, match="another patient, time"):
        explainer.attribute(X.iloc[0], time=60).plot(refits=found)


def test_a_formula_with_a_quoted_name_is_fitted_again(normal_data):
    X, y = normal_data
    found = []
    for name in ("a", "age at entry"):
        table = X.rename(columns={"a": name}).assign(T=y["time"], E=y["event"])
        model = CoxPHFitter().fit(table, "T", "E", formula=f"`{name}` + b")
        found.append(Explainer(model, table, y).bootstrap(table.iloc[0], num_refits=2).coefficients)
    assert_allclose(*found)
