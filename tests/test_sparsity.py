import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso

import survlime
from survlime.regression import Problem
from survlime.selection import lasso_path


def test_the_path_is_the_lassos_at_every_knot():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(60, 6)) @ rng.normal(size=(6, 6))
    problem = Problem(design, design[:, :2] @ [1, -2] + rng.normal(size=60), rng.random(60))
    scaled, target = problem.standardised()[0], problem.folded(problem.target)
    penalties, path = lasso_path(problem)
    assert len(penalties) > 6
    for penalty, coefficients in zip(penalties[:-1], path.T, strict=False):
        lasso = Lasso(penalty / 60, fit_intercept=False, tol=1e-12, max_iter=10**6)
        np.testing.assert_allclose(coefficients, lasso.fit(scaled, target).coef_, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("linear", [True, False])
def test_five_active_features_are_found_among_200(normal_data, recorded, seed, linear):
    rng = np.random.default_rng(seed)
    units = 10.0 ** rng.integers(-3, 4, 200)
    X, y = rng.normal(size=(400, 200)) * units, normal_data[1]
    active, sizes = rng.choice(200, 5, replace=False), np.array([1, -0.7, 0.5, -0.3, 0.2])
    shape = np.positive if linear else np.arcsinh
    model, _ = recorded(lambda rows: shape(rows[:, active] / units[active]) @ sizes)
    b = survlime.Explainer(model, X, y, num_features=5).explain(X[0]).coefficients.to_numpy()
    assert set(np.flatnonzero(b)) == set(active)
    if linear:  # the refit undoes the Lasso's shrinkage
        np.testing.assert_allclose(b[active] * units[active], sizes, rtol=1e-9)


@pytest.mark.parametrize("dummies", [False, True])
def test_a_factor_counts_once_and_its_levels_go_together(veteran, recorded, dummies):
    X, y = veteran
    if dummies:
        X = pd.get_dummies(X, columns=["celltype"], drop_first=True, dtype=int)

    def score(rows):
        large = rows["celltype_large"] if dummies else rows["celltype"] == "large"
        adeno = rows["celltype_adeno"] if dummies else rows["celltype"] == "adeno"
        return 2.0 * large + 0.01 * adeno - 0.03 * rows["karno"] + 0.005 * rows["age"]

    explainer = survlime.Explainer(recorded(score)[0], X, y, num_features=2)
    b = explainer.explain(X.iloc[0]).coefficients
    assert b.index[b != 0].tolist() == b.filter(regex="celltype|karno").index.tolist()


def test_asking_for_every_feature_changes_nothing(veteran, veteran_forest):
    X, y = veteran
    every, plain = (
        survlime.Explainer(veteran_forest, X, y, num_features=count).explain(X.iloc[0])
        for count in (6, None)
    )
    pd.testing.assert_series_equal(every.coefficients, plain.coefficients)


@pytest.mark.parametrize("method", ["local", "paper"])
@pytest.mark.parametrize("count", [1, 2])
def test_both_methods_keep_as_many_features_as_asked(normal_data, recorded, method, count):
    X, y = normal_data
    model, _ = recorded(lambda rows: rows @ [0.8, -0.4, 0.1])
    explainer = survlime.Explainer(model, X, y, method=method, num_features=count)
    assert np.count_nonzero(explainer.explain(X.iloc[0]).coefficients) == count


@pytest.mark.parametrize("norm", [1, "inf"])
def test_selection_is_refused_with_the_other_norms(veteran, veteran_forest, norm):
    with pytest.raises(ValueError, match="num_features does not combine with norm"):
        survlime.Explainer(veteran_forest, *veteran, num_features=2, norm=norm)


def test_features_are_chosen_by_importance_and_not_by_how_often_they_are_drawn(normal_data):
    X, y = normal_data
    flags = np.random.default_rng(1).random((400, 3)) < 0.08
    X = X.assign(**dict(zip("pqr", flags.T.astype(int), strict=True)))
    model = survlime.from_risk_score(lambda rows: rows @ [0.5, 0.5, 0.5, 0.9, 0.9, 0.9])
    found = survlime.Explainer(model, X, y, num_features=3).explain(X.iloc[0]).coefficients
    assert found.index[found != 0].tolist() == ["a", "b", "c"]
