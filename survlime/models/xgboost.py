"""XGBoost with the objectives ``survival:cox`` and ``survival:aft``."""

import copy
import json
from typing import Any

import numpy as np
import pandas as pd
import xgboost
from scipy.special import log_ndtr

from survlime.curves import thin
from survlime.models.base import Adapter, Examples
from survlime.models.proportional import ScoreAdapter, log_likelihood

KNOWN = xgboost.Booster, xgboost.XGBRegressor  # a subclass may predict in a way of its own


def adapt(model: Any, examples: Examples) -> Adapter:
    """Build the curves from the margin: by Breslow's baseline, or by the model's own law."""
    booster = model if isinstance(model, xgboost.Booster) else model.get_booster()
    learner = json.loads(booster.save_config())["learner"]
    objective, kind = learner["objective"], learner["gradient_booster"]["name"]
    margin = Margin(model, booster, wants_names=kind == "gblinear")
    in_place = kind == "gbtree" and type(model) in KNOWN
    if objective["name"] == "survival:cox":
        quick = MarginInPlace(margin) if in_place else None
        return _with_advice(ScoreAdapter(margin, examples, quick), margin, 1, examples)
    if objective["name"] == "survival:aft":
        options = objective["aft_loss_param"]
        law, scale = options["aft_loss_distribution"], options["aft_loss_distribution_scale"]
        return _with_advice(
            AcceleratedFailure(margin, law, float(scale)), margin, -1 / float(scale), examples
        )
    raise ValueError(
        f"This XGBoost model has the objective {objective['name']!r}. Train it with "
        "'survival:cox' or 'survival:aft', or use survlime.from_risk_score."
    )


def _with_advice(adapter: Adapter, margin: "Margin", factor: float, examples: Examples) -> Adapter:
    """Notice a dense table given for a model that was trained on a sparse one.

    ``factor`` turns the margin into a log relative hazard, roughly.
    """
    positions = thin(len(examples.training.values), 2000)
    rows = examples.rows(positions)
    if not isinstance(rows, np.ndarray) or rows.all():
        return adapter
    outcome = examples.training.outcome.take(positions)
    absent, given = (
        log_likelihood(factor * margin(each), outcome)
        for each in (np.where(rows == 0, np.nan, rows), rows)
    )
    if absent > given + 5:
        adapter.notes += (
            "The model fits y far better when the zeros in X count as missing, as the cells that "
            "a sparse matrix leaves out do. If it was trained on one, pass that matrix as X.",
        )
    return adapter


class Margin:
    """The margin of the object that the user gave: after early stopping, its booster's differs."""

    def __init__(self, model: Any, booster: xgboost.Booster, wants_names: bool) -> None:
        # A copy on one thread: idle threads spin, and would take the cores from the regression.
        self.model = copy.deepcopy(model)
        if isinstance(model, xgboost.Booster):
            self.model.set_param("nthread", "1")
        else:
            self.model.set_params(n_jobs=1)
        self.names = booster.feature_names
        has_factors = "c" in (booster.feature_types or ())
        self.takes_numbers = not (wants_names or has_factors)

    def __call__(self, rows: Any) -> np.ndarray:
        rows = self.without_names(rows)
        if isinstance(self.model, xgboost.Booster):
            names = None if hasattr(rows, "columns") else self.model.feature_names
            rows = xgboost.DMatrix(rows, feature_names=names, enable_categorical=True)
        return self.model.predict(rows, output_margin=True).astype(float)

    def without_names(self, rows: Any) -> Any:
        """A numeric frame with the model's columns as an array, which XGBoost reads much faster."""
        plain = isinstance(rows, pd.DataFrame) and self.takes_numbers
        if plain and rows.columns.tolist() == self.names:
            return rows.to_numpy(np.float32, na_value=np.nan)
        return rows


class MarginInPlace:
    """The same margin straight from the trees, with no wrapper and no copy into a DMatrix."""

    def __init__(self, margin: Margin) -> None:
        self.margin, self.takes_numbers = margin, margin.takes_numbers
        self.booster, self.options = margin.model, {}
        if not isinstance(model := margin.model, xgboost.Booster):
            rounds = getattr(model, "best_iteration", -1) + 1  # 0 stands for all
            self.booster = model.get_booster()
            self.options = {"iteration_range": (0, rounds), "missing": model.missing}

    def __call__(self, rows: Any) -> np.ndarray:
        rows = self.margin.without_names(rows)
        return self.booster.inplace_predict(rows, predict_type="margin", **self.options)


class AcceleratedFailure(Adapter):
    """A model of ln t as the margin plus ``scale`` times an error Z, which follows ``law``."""

    def __init__(self, margin: Margin, law: str, scale: float) -> None:
        self.margin, self.law, self.scale = margin, law, scale

    def cumulative_hazard(self, rows: Any, times: np.ndarray) -> np.ndarray:
        """H = -ln P(Z > z) at z = (ln t - margin) / scale, without forming the probability."""
        with np.errstate(divide="ignore", over="ignore"):
            z = (np.log(times) - self.margin(rows)[:, None]) / self.scale
            if self.law == "normal":
                return -log_ndtr(-z)
            return np.logaddexp(0, z) if self.law == "logistic" else np.exp(z)
