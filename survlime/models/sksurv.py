"""scikit-survival's estimators."""

import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted
from sksurv.ensemble import GradientBoostingSurvivalAnalysis
from sksurv.tree import SurvivalTree

from survlime.models.base import Adapter, Curves, Examples, SteppedAdapter
from survlime.models.checks import hazards_from_survival
from survlime.models.forest import SparseForest, SurvivalForest
from survlime.models.leaves import in_single_precision, stage_sums
from survlime.models.proportional import ScaledCurve
from survlime.models.roles import unwrap

#: A class from elsewhere may read columns by name, or hold estimators that do.
BY_POSITION = "sksurv.linear_model", "sksurv.ensemble"


def adapt(model: Any, examples: Examples) -> Adapter:
    """Choose the adapter by whether the curves come from trees."""
    check_is_fitted(model)
    knots, top = _knots(model, examples.probe(1)), model
    while hasattr(top, "final_estimator_"):  # stacking
        top = unwrap(top.final_estimator_)[0]
    return Trees(model, knots) if _trees(top) else Proportional(model, knots)


class Estimator(SteppedAdapter):
    """Any estimator that predicts curves."""

    def __init__(self, model: Any, knots: np.ndarray) -> None:
        super().__init__(knots)
        self.model = model
        if hasattr(model, "is_event_time_"):
            self.jumps = knots[model.is_event_time_]

    def at_knots(self, rows: Any) -> np.ndarray:
        return self.model.predict_cumulative_hazard_function(rows, return_array=True)


class Proportional(Estimator):
    """Cox, Coxnet and boosting, whose ``predict`` is a log relative hazard."""

    def shortcut(self, probe: Any, times: np.ndarray) -> Curves:
        model = self.model
        staged = type(model) is GradientBoostingSurvivalAnalysis and not model.dropout_rate
        score = StagedScore(model) if staged else PlainScore(model)
        return ScaledCurve.through(self, score, probe, times)


class PlainScore:
    """An estimator's ``predict``, spared the check of a frame's column names, which is slow.

    The frames that we build have the same columns as the probe, on which the check is made.
    """

    def __init__(self, model: Any) -> None:
        self.model, self.nameless = model, copy.copy(model)
        self.takes_numbers = type(model).__module__.startswith(BY_POSITION)
        vars(self.nameless).pop("feature_names_in_", None)

    def __call__(self, rows: Any) -> np.ndarray:
        if self.takes_numbers and isinstance(rows, pd.DataFrame | np.ndarray):
            return self.nameless.predict(np.asarray(rows, dtype=float))
        return self.model.predict(rows)


class StagedScore(PlainScore):
    """The sum of a boosted model's trees. Its ``predict`` spends as long on checking the rows."""

    def __call__(self, rows: Any) -> np.ndarray:
        model, cells = self.model, in_single_precision(rows)
        if cells.shape[1] != model.n_features_in_ or not np.isfinite(cells).all():
            return super().__call__(rows)  # which says what is wrong
        return stage_sums(model.estimators_, cells, model.learning_rate)


class Trees(Estimator):
    """Trees estimate S and H apart, so that S is not exp(-H). This is -ln S."""

    def cumulative_hazard(self, rows: Any, times: np.ndarray) -> np.ndarray:
        survival = self.read(self.survival_at_knots, rows, times)
        survival[:, times < self.knots[0]] = 1
        return hazards_from_survival(survival, *survival.shape)

    def survival_at_knots(self, rows: Any) -> np.ndarray:
        """Return S, of shape (rows, knots)."""
        return self.model.predict_survival_function(rows, return_array=True)

    def shortcut(self, probe: Any, times: np.ndarray) -> Curves | None:
        trees = _trees(self.model)
        return SurvivalForest(trees, self.knots, times) if trees else None

    def own_hazard(self) -> Adapter:
        return TreeHazards(self.model, self.knots)


class TreeHazards(Estimator):
    """The trees' own H, for the paper's method and for one cause among several."""

    notes = (
        "The paper's method imitates the trees' cumulative hazard H, so the black box's curve "
        "here is exp(-H). Trees estimate survival separately, and their own curve differs.",
    )

    def shortcut(self, probe: Any, times: np.ndarray) -> Curves | None:
        trees = _trees(self.model)
        return SparseForest(trees, self.knots, times) if trees else None


def _knots(model: Any, probe: Any) -> np.ndarray:
    """The model's own times; or, if it predicts no curves, an error that says what to do."""
    for option, value, wanted in [("low_memory", True, False), ("fit_baseline_model", False, True)]:
        if getattr(model, option, None) is value:
            raise ValueError(
                f"With {option}={value} a {type(model).__name__} keeps no curves. "
                f"Fit it again with {option}={wanted}."
            )
    if getattr(model, "loss", "coxph") != "coxph" or not hasattr(
        model, "predict_cumulative_hazard_function"
    ):
        raise ValueError(
            f"This {type(model).__name__} predicts a score or a time, not a hazard curve. Use a "
            "model that gives curves (boosting needs loss='coxph'), or fit a Cox model to its "
            "score and pass the resulting log relative hazard to survlime.from_risk_score."
        )
    return model.predict_cumulative_hazard_function(probe)[0].x


def _trees(model: Any) -> list[Any]:
    """The survival trees of a forest or a single tree; none for any other model."""
    members = getattr(model, "estimators_", [model])
    return [member.tree_ for member in members if isinstance(member, SurvivalTree)]
