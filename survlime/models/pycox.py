"""pycox's neural networks."""

import copy
from typing import Any

import numpy as np
from pycox.models import CoxCC, CoxPH, CoxTime, DeepHit, PCHazard

from survlime.models.base import Adapter, Examples, SteppedAdapter
from survlime.models.checks import check_incidence, hazards_from_incidence, hazards_from_survival


def adapt(model: Any, examples: Examples) -> Adapter:
    """Choose the adapter by what the network gives: hazards, incidence or only survival."""
    if isinstance(model, CoxCC | CoxPH | CoxTime):
        if getattr(model, "baseline_cumulative_hazards_", None) is None:
            raise ValueError("Call compute_baseline_hazards() on this pycox model first.")
        if (
            isinstance(model, CoxTime)
            and model.labtrans is None
            and model.baseline_hazards_.index.min() < 0
        ):
            raise ValueError(
                "This CoxTime was fitted in standardised time, and has no way back to real time. "
                "Set model.labtrans to the label transform that made its target."
            )
        return CoxNetwork(model, examples)
    if getattr(model, "duration_index", None) is None:
        raise ValueError(
            "This pycox model does not know its times. Set model.duration_index to the cuts of "
            "its label transform."
        )
    if isinstance(model, PCHazard):
        return PiecewiseNetwork(model, examples)
    network = (CompetingNetwork if isinstance(model, DeepHit) else Network)(model, examples)
    network.cuts = network.knots
    return network


class Network(SteppedAdapter):
    """A network that predicts survival. We ask a copy: predicting switches it to training mode."""

    def __init__(self, model: Any, examples: Examples) -> None:
        self.model = _own_copy(model)
        # Only the survival frame is indexed by real time. Its times are single precision, so move
        # each just below the training time that it stands for.
        times = self.model.predict_surv_df(_floats(examples.probe(2))).index
        super().__init__(times.to_numpy(float) * (1 - 1e-6))

    def at_knots(self, rows: Any) -> np.ndarray:
        survival = self.model.predict_surv_df(_floats(rows)).to_numpy().T
        return hazards_from_survival(survival, *survival.shape)


class CoxNetwork(Network):
    """A network that predicts cumulative hazards, which are exact where survival has rounded."""

    def at_knots(self, rows: Any) -> np.ndarray:
        return self.model.predict_cumulative_hazards(_floats(rows)).to_numpy().T


class PiecewiseNetwork(Network):
    """A network whose hazard is constant between its cuts, so that H runs straight between them."""

    is_stepped = False

    def at_knots(self, rows: Any) -> np.ndarray:
        return self.model.predict_hazard(_floats(rows)).cumsum(axis=1, dtype=float)

    def cumulative_hazard(self, rows: Any, times: np.ndarray) -> np.ndarray:
        hazards = self.at_knots(rows)
        place = np.interp(times, self.knots, np.arange(len(self.knots)))
        before = place.astype(int).clip(max=len(self.knots) - 2)
        return hazards[:, before] + (place - before) * np.diff(hazards)[:, before]


class CompetingNetwork(Network):
    """DeepHit, whose output k - 1 is the cumulative incidence of cause k."""

    gives_incidence = True

    def __init__(self, model: Any, examples: Examples) -> None:
        super().__init__(model, examples)
        self.cause = examples.training.outcome.cause or 1
        causes = len(self.model.predict_cif(_floats(examples.probe(2))))
        if self.cause > causes:
            raise ValueError(f"The model knows {causes} causes, and not cause={self.cause}.")

    def at_knots(self, rows: Any) -> np.ndarray:
        risk = self.model.predict_cif(_floats(rows))[self.cause - 1].T
        return hazards_from_incidence(check_incidence(risk, *risk.shape))


def _own_copy(model: Any) -> Any:
    model = copy.copy(model)
    if hasattr(model, "net"):
        model.net = copy.deepcopy(model.net)
    else:  # what interpolate() returns holds the model
        model.model = _own_copy(model.model)
    return model


def _floats(rows: Any) -> np.ndarray:
    return np.array(rows, dtype=np.float32, order="C")
