import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.preprocessing import OneHotEncoder

from survlime import Explainer


@pytest.fixture(scope="module")
def cox(veteran):
    X, y = veteran
    model = make_pipeline(OneHotEncoder(), CoxPHSurvivalAnalysis()).fit(X, y)
    return model, Explainer(model, X, y).explain(X.iloc[0])


def test_tables_first_read_late_are_the_same_and_keep_an_edit(veteran, cox):
    (X, y), (model, first) = veteran, cox
    explainer, row = Explainer(model, X, y), X.iloc[0].copy()
    late = explainer.explain(row)
    sent = pickle.loads(pickle.dumps(late))
    row["age"] = 1
    other = explainer.explain(X.iloc[9])
    other.scales.iloc[0] = other.band.iloc[0, 0] = -1
    assert other.scales.iloc[0] == other.band.iloc[0, 0] == -1
    for field in dataclasses.fields(first):
        expected = getattr(first, field.name)
        for found in (getattr(late, field.name), getattr(sent, field.name)):
            assert found.equals(expected) if hasattr(found, "equals") else found == expected


def test_the_parts_agree_with_the_model(veteran, cox):
    (X, _), (model, explanation) = veteran, cox
    b = model[1].coef_
    assert_allclose(explanation.hazard_ratios, np.exp(b))
    by_deviation = abs(b) * model[0].transform(X).std(ddof=0)
    assert_allclose(explanation.importance.drop("diagtime"), by_deviation.drop("diagtime"))
    assert 0 < explanation.importance["diagtime"] < by_deviation["diagtime"]  # it is skewed
    survival = model.predict_survival_function(X.iloc[:1])[0](explanation.curves.index)
    assert_allclose(explanation.curves, np.column_stack([survival, survival]))
    assert (explanation.band["lower"] <= survival).all() and (
        survival <= explanation.band["upper"]
    ).all()
    assert explanation.fidelity == pytest.approx(1) and explanation.notes == ()
    assert explanation.standard_errors.max() < 1e-12
    table = explanation.to_frame()
    assert table.loc["age", "value"] == 69 and table.loc["celltype=large", "value"] == "squamous"
    assert_allclose(table["coefficient"], b)


def test_it_is_frozen_and_can_be_pickled(cox):
    model, explanation = cox
    with pytest.raises(dataclasses.FrozenInstanceError):
        explanation.coefficients = None
    assert_allclose(pickle.loads(pickle.dumps(explanation)).coefficients, model[1].coef_)


def test_names_stay_text(normal_data, recorded):
    X, y = normal_data
    X = X.set_axis(["<b>dose</b>", "$cost$", "a_b^c"], axis=1).assign(**{"<i>": 1.0})
    X.index = pd.Index(["<script>"] * len(X))
    explainer = Explainer(recorded(lambda rows: rows["$cost$"])[0], X, y)
    for result in (explainer.explain(X.iloc[0]), explainer.explain_many(X.iloc[:2])):
        html = result._repr_html_()
        assert "&lt;b&gt;dose&lt;/b&gt;" in html and "mathjax_ignore" in html
        assert not any(tag in html for tag in ("<b>", "<i>", "<script>"))
        assert all(name in repr(result) for name in X.columns)
