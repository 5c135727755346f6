"""Turn a patient, a time and a reference into a game, and label its Shapley values.

The players are the features. A coalition is worth the mean risk of the reference patients, once
they have been given the patient's values of its features.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from survlime import parallel
from survlime.attribution.reference import Reference, given_reference, training_reference
from survlime.attribution.shapley import EXACT, TOLERANCE, shapley_values
from survlime.curves import event_grid, thin
from survlime.inputs.containers import count_rows
from survlime.inputs.derived import missing_sources
from survlime.inputs.encoding import Patient
from survlime.inputs.features import Features
from survlime.inputs.options import check_time
from survlime.inputs.whole import WholeFeature, whole_features
from survlime.models import BlackBox
from survlime.models.checks import ROUNDING
from survlime.models.mixtures import Mixtures
from survlime.results import Attribution, CohortAttribution, notes

TIMES = 32
ENDS = pd.Index(["patient", "reference"])
MAX_PATIENTS, MAX_SHARES = 50_000, 2_000_000  # of a cohort; shares are patients times features


@dataclass(frozen=True, eq=False)
class Attributor:
    """What is the same for every patient, and for every refit of the model."""

    features: Features
    players: list[WholeFeature]
    reference: Reference
    time: float
    seed: int

    def __call__(self, model: Mixtures, patient: Patient) -> Attribution:
        own, others = patient.values, self.reference.values
        differs = ((others != own) & ~(np.isnan(others) & np.isnan(own))).any(axis=0)
        playing = [i for i, each in enumerate(self.players) if differs[each.columns].any()]
        player_of_column = np.full(len(own), len(playing))  # the other columns join last
        for number, i in enumerate(playing):
            player_of_column[self.players[i].columns] = number
        for column, source in missing_sources(self.features.encoding, own, others).items():
            player_of_column[column] = player_of_column[source]  # her recorded value comes with it

        def worth(coalitions: np.ndarray) -> np.ndarray:
            hers = np.column_stack([coalitions, coalitions.all(axis=1)])[:, player_of_column]
            return model.mean_risks(own, hers, others, self.reference.weights)

        risks = model.risks(np.vstack([own, others]))
        ends = np.column_stack([risks[0], self.reference.weights @ risks[1:]])
        tries, rng = max(8, 128 // len(others)), np.random.default_rng(self.seed)
        shares = shapley_values(worth, len(playing), tries, rng)
        by_time = np.zeros((len(model.times), len(self.players)))
        by_time[:, playing] = shares.values.T
        if np.abs(by_time.sum(axis=1) - ends @ [1, -1]).max() > ROUNDING:
            model.predictor.check_repeatable(own)
            raise ValueError(
                "The model's answer for a patient depends on the other rows that it is given, so "
                "her risk has no shares. Does your function scale or impute from those rows?"
            )

        times = pd.Index(model.times, name="time")
        names = self.reference.typical.index
        values = [each.describe(own) for each in self.players]
        alike = [
            np.nan if levels is None or pd.isna(value) else levels.get(value, 0.0)
            for levels, value in zip(self.reference.levels, values, strict=True)
        ]
        return Attribution(
            name=patient.name,
            time=self.time,
            values=pd.Series(values, names, dtype=object, name="value"),
            reference=self.reference.description,
            reference_size=self.reference.size,
            reference_values=self.reference.typical.copy(),
            alike=pd.Series(alike, names, dtype=float, name="alike"),
            contributions_by_time=pd.DataFrame(by_time, times, names),
            risks=pd.DataFrame(ends, times, ENDS),
            exact=len(playing) <= EXACT,
            monte_carlo_error=shares.error,
            notes=(
                *model.predictor.notes,
                *self.reference.notes,
                *notes.on_terms(self.features, own, {}),
                *_on_sampling(shares.error),
            ),
            cause=model.predictor.cause,
        )


def attribute(box: BlackBox, row: Any, time: float, reference: Any, seed: int) -> Attribution:
    """See :meth:`Explainer.attribute`."""
    patient = box.training.features.encoding.read_patient(row)
    attributor, model = prepare(box, time, reference, seed)
    return attributor(model, patient)


def attribute_many(
    box: BlackBox,
    X: Any,
    time: float,
    reference: Any,
    seed: int,
    n_jobs: int | None,
    progress: bool,
) -> CohortAttribution:
    """See :meth:`Explainer.attribute_many`."""
    features = box.training.features
    if count_rows(X) > (most := min(MAX_PATIENTS, MAX_SHARES // len(features.members))):
        raise ValueError(
            f"With {len(features.members):,} features the limit is {most:,} patients a call, but "
            f"the table has {count_rows(X):,}. Pass it in parts."
        )
    values, index = features.encoding.read_patients(X)
    attributor, model = prepare(box, time, reference, seed)
    patients = [Patient(*each) for each in zip(values, index, strict=True)]
    ask, safe = partial(attributor, model), box.thread_safe
    done = parallel.run(ask, patients, index, n_jobs=n_jobs, progress=progress, thread_safe=safe)
    return CohortAttribution(
        index=index,
        attributions=done.results,
        failures=done.failures,
        features=attributor.reference.typical.index,
        time=attributor.time,
        reference=attributor.reference.description,
        cause=box.training.outcome.cause,
    )


#: Each black box's last set-up and its default reference, kept as long as the box lives.
_models: WeakKeyDictionary[BlackBox, Mixtures] = WeakKeyDictionary()
_defaults: WeakKeyDictionary[BlackBox, Reference] = WeakKeyDictionary()


def prepare(box: BlackBox, time: float, reference: Any, seed: int) -> tuple[Attributor, Mixtures]:
    """Check the question, and set up the predictions at ``time`` and on a grid around it."""
    training, time = box.training, check_time(time, box.training.outcome.time.max())
    grid = event_grid(training.outcome.event_times)[0]
    grid = grid[thin(len(grid), TIMES)]
    times = np.union1d(grid, [time])
    model = _models.get(box)
    if model is None or not np.array_equal(model.times, times):
        model = _models[box] = Mixtures(box, times)

    def risks(values: np.ndarray) -> np.ndarray:  # the reference must not depend on the time
        return model.risks(values)[:, np.isin(times, grid)]

    if reference is not None:
        group = given_reference(reference, training.features, risks)
    elif box in _defaults:
        group = _defaults[box]
    else:
        group = _defaults[box] = training_reference(training, risks)
    players = whole_features(training.features)
    return Attributor(training.features, players, group, time, seed), model


def _on_sampling(error: float) -> list[str]:
    if error <= 2 * TOLERANCE:
        return []
    return [
        f"The shares are sampled, and with another seed each could move by about "
        f"{200 * error:.1f} points of risk."
    ]
