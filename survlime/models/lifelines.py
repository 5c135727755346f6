"""lifelines' Cox, time-varying Cox and accelerated failure time models."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from lifelines import AalenAdditiveFitter, CoxPHFitter, CoxTimeVaryingFitter, WeibullAFTFitter

from survlime.curves import step
from survlime.inputs.containers import to_pandas
from survlime.models.base import Adapter, Curves, Examples
from survlime.models.proportional import ScaledCurve
from survlime.models.roles import strata_of


def adapt(model: Any, examples: Examples) -> Adapter:
    """Choose the adapter by whether the model's curves are one curve, scaled."""
    _check(model)
    if isinstance(model, CoxTimeVaryingFitter):
        return TimeVaryingCox(model)
    if isinstance(model, CoxPHFitter) and model.baseline_estimation_method == "breslow":
        return BreslowCox(model)
    if type(model) is WeibullAFTFitter and model.params_["rho_"].index.tolist() == ["Intercept"]:
        return Weibull(model)
    return Fitter(model)


class Fitter(Adapter):
    """A model that gives its cumulative hazard at any time."""

    def __init__(self, model: Any) -> None:
        self.model, self.strata = model, strata_of(model)
        times = getattr(model, "durations", getattr(model, "lower_bound", None))
        self.last_time = None if times is None else float(np.max(times))

    def cumulative_hazard(self, rows: Any, times: np.ndarray) -> np.ndarray:
        frame = _frame(rows)
        for name in self.strata:
            if frame[name].isna().any():
                raise ValueError(f"The model is stratified by {name!r}, so it cannot be missing.")
            if frame[name].dtype == "category":  # lifelines fails on a level that no row has
                frame[name] = frame[name].astype(frame[name].cat.categories.dtype)
        curves = self.model.predict_cumulative_hazard(frame, times=times)
        if self.strata:  # the patients come back grouped by stratum
            curves = curves[frame.index]
        return curves.to_numpy(dtype=float).T


class Weibull(Fitter):
    """A Weibull model with one shape for everyone, whose hazards are therefore proportional."""

    def shortcut(self, probe: Any, times: np.ndarray) -> Curves:
        return ScaledCurve.through(self, partial(self.log_hazard, times[-1:]), probe, times)

    def log_hazard(self, time: np.ndarray, rows: Any) -> np.ndarray:
        """ln H at one time."""
        with np.errstate(divide="ignore"):
            return np.log(self.cumulative_hazard(rows, time))


class BreslowCox(Fitter):
    """A Cox model with Breslow's baseline. Between its times, lifelines draws straight lines."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.jumps = model.baseline_cumulative_hazard_.index.to_numpy(float)

    def shortcut(self, probe: Any, times: np.ndarray) -> Curves | None:
        if self.strata:
            return CurveByStratum(self, times)
        return ScaledCurve.through(self, self.score, probe, times)

    def score(self, rows: Any) -> np.ndarray:
        """The log relative hazards."""
        return self.model.predict_log_partial_hazard(_frame(rows)).to_numpy()


class CurveByStratum:
    """Each row's relative hazard times her stratum's curve, which is read at ``times`` once."""

    def __init__(self, adapter: BreslowCox, times: np.ndarray) -> None:
        self.adapter, self.times = adapter, times
        table = adapter.model.baseline_cumulative_hazard_
        self.curves = np.array([np.interp(times, table.index, each) for each in table.T.to_numpy()])
        self.places = {key if isinstance(key, tuple) else (key,): i for i, key in enumerate(table)}

    def __call__(self, rows: Any) -> np.ndarray:
        frame = _frame(rows)
        strata = zip(*(frame[name].tolist() for name in self.adapter.strata), strict=True)
        places = np.array([self.places.get(stratum, -1) for stratum in strata])
        if (places < 0).any():  # missing or unknown, and the plain route says which
            return self.adapter.cumulative_hazard(rows, self.times)
        hazards = self.curves[places]
        hazards *= self.adapter.model.predict_partial_hazard(frame).to_numpy()[:, None]
        return hazards


class TimeVaryingCox(BreslowCox):
    """A Cox model of covariates that change, for a patient whose values do not."""

    notes = (
        "The model was fitted to values that change with time. Its curves here assume that a "
        "patient has these values at time 0, and that they stay as they are from then on.",
    )

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.last_time = float(model.start_stop_and_events["stop"].max())

    def cumulative_hazard(self, rows: Any, times: np.ndarray) -> np.ndarray:
        baseline = self.model.baseline_cumulative_hazard_.iloc[:, 0]
        curve = step(baseline.index.to_numpy(), baseline.to_numpy(), times)
        return ScaledCurve(self.score, 0.0, curve)(rows)


def _check(model: Any) -> None:
    name = type(model).__name__
    if isinstance(model, AalenAdditiveFitter):
        raise ValueError(
            f"{name} predicts cumulative hazards that go negative and fall, so they have no log. "
            "Mend them in a function of your own and pass it to survlime.from_cumulative_hazard."
        )
    if isinstance(model, CoxTimeVaryingFitter) and strata_of(model):
        raise ValueError(
            f"A stratified {name} keeps no baseline for each stratum, so it has no curves. For its "
            "hazard ratios, pass survlime.from_risk_score(model.predict_log_partial_hazard)."
        )
    predicts = hasattr(model, "predict_cumulative_hazard") or hasattr(
        model, "predict_partial_hazard"
    )
    if not predicts or not hasattr(model, "params_"):
        raise ValueError(
            f"This {name} is not a fitted regression model. Fit one on the covariates."
        )


def _frame(rows: Any) -> pd.DataFrame:
    """lifelines matches columns by name, and would skip a formula if given an array."""
    if not hasattr(rows, "columns"):
        raise ValueError("A lifelines model needs X as a frame with its training column names.")
    return to_pandas(rows).reset_index(drop=True)
