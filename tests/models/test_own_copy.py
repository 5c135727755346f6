"""An explainer keeps the model as it was, whatever is done to the user's object afterwards."""

import weakref

import lifelines
import numpy as np
import pandas as pd
import pytest
import xgboost
from pandas.testing import assert_frame_equal, assert_series_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv import ensemble, linear_model, meta

from survlime import Explainer
from survlime.datasets import make_outcome
from survlime.models.own_copy import own_copy

Cox, Forest = linear_model.CoxPHSurvivalAnalysis, ensemble.RandomSurvivalForest
MODELS = {
    "cox": Cox,
    "coxnet": lambda: linear_model.CoxnetSurvivalAnalysis(alphas=[0.01], fit_baseline_model=True),
    "boosting": lambda: ensemble.GradientBoostingSurvivalAnalysis(n_estimators=9),
    "componentwise": lambda: ensemble.ComponentwiseGradientBoostingSurvivalAnalysis(n_estimators=9),
    "forest": lambda: Forest(4),
    "scaler and forest": lambda: make_pipeline(StandardScaler(), Forest(4)),
    "columns and cox": lambda: make_pipeline(
        make_column_transformer((StandardScaler(), ["a"]), remainder="passthrough"), Cox()
    ),
    "search": lambda: GridSearchCV(Cox(), {"alpha": [0.1, 1]}, cv=2),
    "stacking": lambda: meta.Stacking(Cox(), [("a", Forest(2))], probabilities=False),
    "scaler and xgboost": lambda: make_pipeline(
        StandardScaler(), xgboost.XGBRegressor(objective="survival:cox", n_estimators=5, n_jobs=1)
    ),
    "lifelines cox": lifelines.CoxPHFitter,
    "lifelines strata": lambda: lifelines.CoxPHFitter(strata="group"),
    "lifelines weibull": lifelines.WeibullAFTFitter,
    "lifelines log-normal": lifelines.LogNormalAFTFitter,
}


def cohort(effect, mean):
    rng = np.random.default_rng(mean)
    X = pd.DataFrame({"a": rng.normal(mean, size=120), "group": np.arange(120) % 2})
    time = rng.exponential(np.exp(effect * (X["a"] - mean)))
    return X, make_outcome(np.ones(120, dtype=bool), time)


def fit(name, model, X, y):
    if name.startswith("lifelines"):
        return model.fit(X.assign(time=y["time"]), "time")
    return model.fit(X, y["time"] if name.endswith("xgboost") else y)


@pytest.mark.filterwarnings("ignore:::lifelines")
@pytest.mark.parametrize("name", MODELS)
def test_fitting_the_same_object_again_changes_no_answer(name):
    X, y = cohort(effect=-1, mean=0)
    model = fit(name, MODELS[name](), X, y)
    used, unused = (Explainer(model, X, y, num_samples=64) for _ in range(2))
    slopes, shares = used.explain(X.iloc[0]), used.attribute(X.iloc[0], time=1)

    fit(name, model, *cohort(effect=1, mean=1))

    assert_frame_equal(unused.explain(X.iloc[0]).curves, slopes.curves)
    assert_series_equal(unused.attribute(X.iloc[0], time=1).contributions, shares.contributions)
    assert (
        not Explainer(model, X, y, num_samples=64).explain(X.iloc[0]).curves.equals(slopes.curves)
    )


def test_a_dict_of_models_may_change_too():
    X, y = cohort(effect=-1, mean=0)
    causes = pd.DataFrame({"event": 1 + np.arange(120) // 60, "time": y["time"]})
    models = {k: Cox().fit(X, make_outcome(causes["event"] == k, y["time"])) for k in (1, 2)}
    expected = Explainer(models, X, causes, cause=1).attribute(X.iloc[0], time=1).contributions
    explainer = Explainer(models, X, causes, cause=1)
    models.pop(2).fit(*cohort(effect=1, mean=1))
    assert_series_equal(explainer.attribute(X.iloc[0], time=1).contributions, expected)


def test_the_copy_shares_the_trees_and_keeps_its_settings():
    forest = Forest(3, max_depth=2).fit(*cohort(effect=-1, mean=0))
    kept = own_copy(forest)
    forest.set_params(max_depth=5)
    assert kept.estimators_[0].tree_ is forest.estimators_[0].tree_
    assert clone(kept).max_depth == 2


def test_the_copy_is_freed_with_its_explainer():
    X, y = cohort(effect=-1, mean=0)
    forest = Forest(3).fit(X, y)
    times = weakref.ref(forest.unique_times_)
    explainer = Explainer(forest, X, y)
    del forest, explainer
    assert times() is None
