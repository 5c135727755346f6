"""The model as the explainer sees it: values in, checked cumulative hazards out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from survlime.inputs.containers import row_blocks
from survlime.inputs.encoding import Encoding
from survlime.inputs.training import Training
from survlime.models import functions
from survlime.models.base import Adapter, Curves, Examples, takes_numbers, transform
from survlime.models.checks import ROUNDING, check_hazards
from survlime.models.clock import check_time_unit, coarse_grid
from survlime.models.columns import check_ignored
from survlime.models.competing import CauseSpecific, Member
from survlime.models.own_copy import own_copy
from survlime.models.roles import libraries, unwrap
from survlime.models.shortcuts import fastest
from survlime.models.threads import is_thread_safe

LIBRARIES = ("sksurv", "lifelines", "xgboost", "pycox", "hazardous")
CHUNK = 2**20  # predictions held at once: rows times times
WIDE = 2**24  # cells that a model is given at once: rows times columns


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model's cumulative hazards H = -ln S at fixed ``times``, and ``notes`` about them."""

    encoding: Encoding
    steps: list[Any]
    curves: Curves
    times: np.ndarray
    notes: tuple[str, ...] = ()
    cause: int | None = None

    def hazards(self, points: np.ndarray) -> np.ndarray:
        """Return H, of shape (points, times), for values of shape (points, columns)."""
        if len(parts := row_blocks(len(points), self.encoding.width, WIDE)) > 1:
            return np.vstack([self._hazards(points[part]).copy() for part in parts])
        return self._hazards(points)

    def rows(self, points: np.ndarray) -> Any:
        """These values in the form that ``curves`` takes."""
        if self.encoding.is_plain and not self.steps and takes_numbers(self.curves):
            return self.encoding.recompute(points)
        return transform(self.steps, self.encoding.decode(points))

    def _hazards(self, points: np.ndarray) -> np.ndarray:
        try:
            return check_hazards(self.curves(self.rows(points)), len(points), len(self.times))
        except Exception as error:
            if missing := self.encoding.names[np.isnan(points[0])].tolist():
                raise ValueError(
                    f"The model failed for a patient who has no value for {missing}; a model that "
                    f"cannot take missing values needs an imputer. {type(error).__name__}: {error}"
                ) from error
            raise

    def check_repeatable(self, patient: np.ndarray) -> None:
        """Refuse a model that gives one patient different answers at the last time."""
        rows = np.tile(patient, (8, 1))
        risks = -np.expm1(-np.array([self.hazards(rows)[:, -1].copy() for _ in range(2)]))
        if np.ptp(risks) > ROUNDING:
            raise ValueError(
                f"The model is random: for the same patient, its risk ran from {risks.min():.4g} "
                f"to {risks.max():.4g}. Pass a function that averages its draws with a fixed seed, "
                "or switch its noise off."
            )

    def in_chunks(self, points: np.ndarray) -> Iterator[np.ndarray]:
        """Yield H for a few thousand points at a time, so that not all need be held."""
        size = max(1, CHUNK // len(self.times))
        for start in range(0, len(points), size):
            hazards = self.hazards(points[start : start + size])
            yield hazards.copy() if size < len(points) else hazards  # a model may reuse its buffer


class BlackBox:
    """A fitted model, taken out of its pipelines, searches and scorers, with its training data.

    ``model`` is a copy of what the user gave, and ``notes`` hold for any result that rests on it.
    """

    def __init__(self, model: Any, training: Training) -> None:
        model = own_copy(model)
        self.model, self.training = model, training
        self.thread_safe = is_thread_safe(model) and not training.features.encoding.derived
        check_ignored(model, training)
        inner, steps = unwrap(model)
        self.steps = [*training.restore, *steps]
        self.examples = Examples(training, self.steps)
        self.adapter = _adapt(inner, self.examples)
        _check_cause(self.adapter, training.outcome.cause)
        check_time_unit(self.adapter, self.examples)
        self.notes = self.adapter.notes
        self._recent: dict[tuple[bytes, bool], Predictor] = {}

    def predictor_for(self, times: np.ndarray, *, paper: bool = False) -> Predictor:
        """Prepare to predict at these increasing times, by a shortcut if one proves right.

        H is -ln of the model's own survival function, or of 1 minus its cumulative incidence.
        With ``paper`` it is the model's own cumulative hazard, which differs for trees.
        The last few predictors are kept, since a forest's takes longer to make than to use.
        """
        key = np.asarray(times, dtype=float).tobytes(), paper
        predictor = self._recent.get(key) or self._prepare(times, paper)
        self._recent = dict([*self._recent.items()][-3:]) | {key: predictor}
        return predictor

    def _prepare(self, times: np.ndarray, paper: bool) -> Predictor:
        adapter = self.adapter.own_hazard() if paper else self.adapter
        outcome = self.training.outcome
        probe = self.examples.probe(min(64, max(8, CHUNK // len(times))))
        curves, notes = fastest(adapter, probe, times), adapter.notes
        if adapter.cuts is not None:
            notes += coarse_grid(adapter.cuts, times, outcome)
        encoding = self.training.features.encoding
        return Predictor(encoding, self.steps, curves, times, notes, outcome.cause)


def _check_cause(adapter: Adapter, cause: int | None) -> None:
    if adapter.gives_incidence and cause is None:
        raise ValueError(
            "This model gives the cumulative incidence of competing causes. Choose one with "
            "cause=, and code the event in y as 0 for censored, and else the cause."
        )
    if cause is not None and not adapter.gives_incidence:
        raise ValueError(
            f"The risk of cause {cause} depends on the other causes too, and this model describes "
            "one event alone. Pass a dict with one cause-specific model a cause, such as "
            "{1: model_1, 2: model_2}, or wrap a Fine-Gray or other model's incidence in "
            "survlime.from_cumulative_incidence."
        )


def _cause_specific(models: Mapping[Any, Any], examples: Examples) -> Adapter:
    """Adapt each cause's model to the outcome in which the other causes are censored."""
    training, outcome = examples.training, examples.training.outcome
    causes = np.unique(outcome.status[outcome.status > 0]).tolist()
    if outcome.cause is None or 0 in models or not set(causes) <= set(models):
        raise ValueError(
            f"A dict of models needs cause=, and one model for each cause in y: {causes}. Here "
            f"cause={outcome.cause} and the keys are {list(models)}."
        )
    members, notes = [], []
    for cause in sorted(models, key=lambda each: each != outcome.cause):
        model, steps = unwrap(models[cause])
        own = Examples(
            replace(training, outcome=outcome.cause_specific(cause)), examples.steps + steps
        )
        adapter = _adapt(model, own)
        if adapter.gives_incidence:
            raise ValueError(
                f"The model of cause {cause} gives a cumulative incidence, not that cause's own "
                "hazard. Pass it alone, without the dict."
            )
        check_time_unit(adapter, own)
        members.append(Member(steps, adapter.own_hazard()))
        notes += [f"Cause {cause}: {note}" for note in adapter.notes]
    combined = CauseSpecific(members, outcome)
    combined.notes = tuple(notes)
    combined.cuts = members[0].adapter.cuts
    return combined


def _adapt(model: Any, examples: Examples) -> Adapter:
    if isinstance(model, Mapping):
        return _cause_specific(model, examples)
    if isinstance(model, functions.Function):
        return functions.adapt(model, examples)
    for library in LIBRARIES:
        if library in libraries(model):
            return import_module(f"survlime.models.{library}").adapt(model, examples)
    raise TypeError(
        f"A {type(model).__name__} is not a scikit-survival, lifelines, XGBoost, pycox or "
        "hazardous model. Wrap a function that predicts with it in "
        "survlime.from_cumulative_hazard, from_survival_function, from_risk_score or "
        "from_cumulative_incidence."
    )
