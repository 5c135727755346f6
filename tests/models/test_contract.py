"""One contract for every library: the explanation rests on the model's own predictions.

Each case fits a model and says, through the library's public calls, what its hazards are.
"""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv import ensemble, linear_model, meta, metrics, tree

from survlime import Explainer

CASES = {}


def read_steps(knots, heights, times):
    """Right-continuous steps by pandas, independently of the package."""
    frame = pd.DataFrame(np.asarray(heights, dtype=float).T, np.asarray(knots, dtype=float))
    return frame.reindex(times, method="ffill").fillna(0).to_numpy().T


def scikit_survival(model, inner=lambda model: model):
    def fit(X, y):
        model.fit(X, y)

        def hazards(rows, times):
            steps = inner(model).predict_survival_function(rows)
            with np.errstate(divide="ignore"):
                return read_steps(steps[0].x, [-np.log(step(step.x)) for step in steps], times)

        return model, hazards

    return fit


Cox, Forest = linear_model.CoxPHSurvivalAnalysis, ensemble.RandomSurvivalForest
TIMES = [20, 60]
for name, model in {
    "cox": Cox(),
    "coxnet": linear_model.CoxnetSurvivalAnalysis(fit_baseline_model=True),
    "tree": tree.SurvivalTree(random_state=0),
    "extra tree": tree.ExtraSurvivalTree(random_state=0),
    "forest": Forest(8, random_state=0),
    "forest with large leaves": Forest(8, max_depth=2, random_state=0),
    "extra trees": ensemble.ExtraSurvivalTrees(8, random_state=0),
    "boosting": ensemble.GradientBoostingSurvivalAnalysis(n_estimators=15),
    "dropout": ensemble.GradientBoostingSurvivalAnalysis(n_estimators=9, dropout_rate=0.2),
    "componentwise": ensemble.ComponentwiseGradientBoostingSurvivalAnalysis(n_estimators=15),
    "stacking": meta.Stacking(
        Forest(4, random_state=0), [("a", Cox()), ("b", Cox(alpha=50))], probabilities=False
    ),
    "pipeline": make_pipeline(StandardScaler(), Forest(8, random_state=0)),
    "nested": Pipeline([("none", "passthrough"), ("rest", make_pipeline(StandardScaler(), Cox()))]),
    "ipcw scorer": metrics.as_concordance_index_ipcw_scorer(Cox()),
    "auc scorer": metrics.as_cumulative_dynamic_auc_scorer(Forest(4, random_state=0), TIMES),
    "brier scorer": metrics.as_integrated_brier_score_scorer(Cox(), TIMES),
}.items():
    CASES[f"sksurv {name}"] = scikit_survival(model)
CASES["sksurv search"] = scikit_survival(
    GridSearchCV(
        metrics.as_concordance_index_ipcw_scorer(make_pipeline(StandardScaler(), Cox()), tau=60),
        {"estimator__coxphsurvivalanalysis__alpha": [0.1, 10]},
        cv=2,
    ),
    lambda search: search.best_estimator_,
)


def lifelines(fitter, options=None, **fit_options):
    def fit(X, y):
        import lifelines

        model = getattr(lifelines, fitter)(**(options or {}))
        model.fit(X.assign(time=y["time"], event=y["event"]), "time", "event", **fit_options)

        def hazards(rows, times):
            return model.predict_cumulative_hazard(rows, times=times)[rows.index].T

        return model, hazards

    return fit


SPLINE = {"baseline_estimation_method": "spline", "n_baseline_knots": 2}
CASES |= {
    "lifelines cox": lifelines("CoxPHFitter", {"penalizer": 0.1}),
    "lifelines strata": lifelines("CoxPHFitter", strata="group"),
    "lifelines formula": lifelines("CoxPHFitter", formula="bs(a, df=4) + b * C(group) + c"),
    "lifelines spline": lifelines("CoxPHFitter", SPLINE),
    "lifelines spline strata": lifelines(
        "CoxPHFitter", SPLINE | {"n_baseline_knots": 3}, strata=["group"]
    ),
    "lifelines piecewise": lifelines(
        "CoxPHFitter", {"baseline_estimation_method": "piecewise", "breakpoints": TIMES}
    ),
    "lifelines weibull": lifelines("WeibullAFTFitter", ancillary=True),
    "lifelines log-normal": lifelines("LogNormalAFTFitter"),
    "lifelines log-logistic": lifelines("LogLogisticAFTFitter"),
}


def xgboost_cox(wrapper, **options):
    def fit(X, y):
        import xgboost

        label = np.where(y["event"], y["time"], -y["time"])
        model = xgboost.XGBRegressor(objective="survival:cox", n_estimators=12, n_jobs=1, **options)
        model.fit(X, label)

        def hazards(rows, times):
            risk, training = (model.predict(part).astype(float) for part in (rows, X))
            jumps = y["event"] / ((y["time"][:, None] <= y["time"]) @ training)
            return np.outer(risk, (y["time"] <= times[:, None]) @ jumps)

        return model if wrapper else model.get_booster(), hazards

    return fit


def xgboost_aft(name, law):
    def fit(X, y):
        import xgboost

        upper = np.where(y["event"], y["time"], np.inf)
        data = xgboost.DMatrix(X, label_lower_bound=y["time"], label_upper_bound=upper)
        options = {"aft_loss_distribution": name, "aft_loss_distribution_scale": 1.3, "nthread": 1}
        model = xgboost.train({"objective": "survival:aft", "max_depth": 2, **options}, data, 20)

        def hazards(rows, times):
            typical = model.predict(xgboost.DMatrix(rows)).astype(float)
            return -law.logsf(np.log(times / typical[:, None]) / 1.3)

        return model, hazards

    return fit


CASES |= {
    "xgboost cox": xgboost_cox(wrapper=True, max_depth=2),
    "xgboost cox linear": xgboost_cox(wrapper=True, booster="gblinear"),
    "xgboost cox linear booster": xgboost_cox(wrapper=False, booster="gblinear"),
    "xgboost cox booster": xgboost_cox(wrapper=False, max_depth=2),
    "xgboost aft normal": xgboost_aft("normal", stats.norm),
    "xgboost aft logistic": xgboost_aft("logistic", stats.logistic),
    "xgboost aft extreme": xgboost_aft("extreme", stats.gumbel_l),
}


def pycox(name, finish=lambda model: model):
    def fit(X, y):
        models = pytest.importorskip("pycox.models", reason="pycox runs in make test-extra")
        import torch
        import torchtuples

        torch.manual_seed(0)
        kind, inputs = getattr(models, name), X.to_numpy("float32")
        target = y["time"].astype("float32"), y["event"].astype("float32")
        if name == "CoxTime":
            labels = kind.label_transform()
            target = labels.fit_transform(*target)
            model = kind(models.cox_time.MLPVanillaCoxTime(4, [8]), labtrans=labels)
        elif name in ("CoxPH", "CoxCC"):
            model = kind(torchtuples.practical.MLPVanilla(4, [8], 1, dropout=0.1))
        else:
            labels = kind.label_transform(8)
            target = labels.fit_transform(*target)
            net = torchtuples.practical.MLPVanilla(4, [8], labels.out_features)
            model = kind(net, duration_index=labels.cuts)
        model.fit(inputs, target, 64, 3, verbose=False)
        if name.startswith("Cox"):
            model.compute_baseline_hazards()
        model.net.eval()

        def hazards(rows, times):
            assert not model.net.training
            survival = finish(model).predict_surv_df(rows.to_numpy("float32")).astype(float)
            model.net.eval()
            if name == "PCHazard":  # a constant hazard between the cuts
                return [np.interp(times, survival.index, -np.log(survival[i])) for i in survival]
            with np.errstate(divide="ignore"):
                return read_steps(survival.index, -np.log(survival.clip(0, 1).T), times + 1e-3)

        return finish(model), hazards

    return fit


for name in [
    "CoxPH",
    "CoxCC",
    "CoxTime",
    "LogisticHazard",
    "DeepHitSingle",
    "PMF",
    "MTLR",
    "PCHazard",
]:
    CASES[f"pycox {name}"] = pycox(name)


CASES["pycox interpolated"] = pycox("LogisticHazard", lambda model: model.interpolate(5))


def state(model):
    model = model.model if type(model).__name__.startswith("Interpolate") else model
    return pickle.dumps(
        {k: v.numpy() for k, v in model.net.state_dict().items()}
        if hasattr(model, "net")
        else model
    )


@pytest.mark.filterwarnings("ignore:::lifelines", "ignore:::pycox", "ignore:::torchtuples")
@pytest.mark.parametrize("name", CASES)
def test_contract(normal_data, name):
    X, y = (part[:150].copy() for part in normal_data)
    X["group"] = np.arange(150) % 3
    y["time"] = np.ceil(y["time"])
    with warnings.catch_warnings(action="ignore"):
        model, hazards = CASES[name](X, y)
    hazards(X.iloc[:2], np.array([5.0, 9.0]))
    before = X.copy(), y.copy(), state(model)
    tolerance = 1e-4 if name.startswith(("xgboost", "pycox")) else 1e-10

    explainer = Explainer(model, X, y, num_samples=128, categorical_features=["group"])
    explanation = explainer.explain(X.iloc[1])

    assert X.equals(before[0]) and (y == before[1]).all() and state(model) == before[2]
    times = explanation.curves.index.to_numpy()
    expected = np.exp(-np.ravel(hazards(X.iloc[[1]], times)))
    assert_allclose(explanation.curves["black_box"], expected, atol=tolerance)
    survival = np.exp(-np.asarray(hazards(explainer.neighbours(X.iloc[1]).iloc[:128], times)))
    band = np.quantile(survival, [0.05, 0.95], axis=0, method="nearest").T
    assert_allclose(explanation.band, band, atol=tolerance)
    assert np.isfinite(explanation.coefficients[["a", "b", "c"]]).all()
    assert 0 <= explanation.fidelity <= 1
