"""Would other patients have given the same answer? Refit the model on resamples, and ask again.

Only the model changes. The neighbours, the features, the times and the reference patients are the
original explainer's, so that each refit answers the same question.
"""

import copy
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from survlime.attribution.question import Attributor, prepare
from survlime.curves import nelson_aalen, step, thin
from survlime.inputs.encoding import Patient
from survlime.inputs.training import Training
from survlime.local import LocalMethod
from survlime.models import BlackBox
from survlime.models.mixtures import Mixtures
from survlime.models.refit import ADVICE, Refit, UsersFit, default_refit, repeats_exactly
from survlime.models.resamples import Resampler
from survlime.neighbours import BallSampler, Neighbours, NormalSampler
from survlime.paper import EPSILON, PaperMethod
from survlime.parallel import run
from survlime.proportional import ProportionalMethod, simplify
from survlime.results import Bootstrap, Explanation

MAX_REFITS = 10_000
ENOUGH = 39  # with fewer, the smallest and the largest refit span less than 95%


class Original(NamedTuple):
    """The parts of the explainer whose answer is in doubt."""

    box: BlackBox
    sampler: NormalSampler | BallSampler
    method: LocalMethod | PaperMethod
    explain: Callable[[Patient], Explanation]
    seed: int


class Answer(NamedTuple):
    """What one refit says about the patient, and the first warning that it gave."""

    coefficients: np.ndarray
    shares: np.ndarray | None
    risks: np.ndarray | None
    warning: str | None


@dataclass(frozen=True, eq=False)
class Question:
    """What is asked of every refit. Calling it with a seed makes one refit, and asks."""

    resampler: Resampler
    refit: Refit
    patient: Patient
    neighbours: Neighbours
    method: LocalMethod | PaperMethod
    attributor: Attributor | None

    def __call__(self, seed: np.random.SeedSequence) -> Answer:
        with _isolated(seed) as caught:
            sample, rows = self.resampler.draw(np.random.default_rng(seed))
            box = BlackBox(self.refit(sample, rows), sample)
            coefficients, (shares, risks) = self._slopes(box), self._shares(box)
        return Answer(coefficients, shares, risks, _first_warning(caught))

    def _slopes(self, box: BlackBox) -> np.ndarray:
        method, near = _method_for(box.training, self.method), self.neighbours
        predictor = box.predictor_for(method.times, paper=method.name == "paper")
        method, predictor = simplify(method, predictor)
        hazards = predictor.in_chunks(near.points)
        return method.fit(near.design, near.weights, hazards).fit.coefficients

    def _shares(self, box: BlackBox) -> tuple[np.ndarray, np.ndarray] | tuple[None, None]:
        if self.attributor is None:
            return None, None
        why = self.attributor(Mixtures(box, np.array([self.attributor.time])), self.patient)
        return why.contributions.to_numpy(), why.risks.to_numpy()[0]


def bootstrap(
    original: Original,
    row: Any,
    num_refits: int,
    fit: Callable[..., Any] | None,
    time: float | None,
    reference: Any,
    n_jobs: int | None,
    progress: bool,
) -> Bootstrap:
    """See :meth:`Explainer.bootstrap`."""
    if not isinstance(num_refits, int | np.integer) or not 2 <= num_refits <= MAX_REFITS:
        raise ValueError(
            f"num_refits must be a whole number from 2 to {MAX_REFITS:,}, not {num_refits!r}."
        )
    if fit is not None and not callable(fit):
        raise TypeError(f"fit must be a function fit(X, y), not a {type(fit).__name__}.")
    if time is None and reference is not None:
        raise ValueError("A reference serves only for the risk's shares, which need time= too.")
    box, sampler, method, explain, seed = original
    resampler = Resampler.of(box.model, box.training)
    if resampler.sets and time is not None:
        raise ValueError(
            "The model's strata are small matched sets, which are resampled whole, so a refit has "
            "no baseline for this patient's own set. Leave out time=, for the hazard ratios alone."
        )
    patient = box.training.features.encoding.read_patient(row)
    attributor = why = None
    if time is not None:
        attributor, model = prepare(box, time, reference, seed)
        why = attributor(model, patient)
    explanation = explain(patient)
    refit = UsersFit(fit) if fit is not None else _checked_refit(box, method.grid)
    neighbours = sampler.draw(patient.values)
    question = Question(resampler, refit, patient, neighbours, method, attributor)

    seeds = np.random.SeedSequence(seed).spawn(num_refits)
    index = pd.RangeIndex(num_refits, name="refit")
    done = run(question, seeds, index, unit="refits", n_jobs=n_jobs, progress=progress)
    answers = {i: answer for i, answer in enumerate(done.results) if answer is not None}

    def table(part: Callable[[Any], Any], columns: Any) -> pd.DataFrame:
        numbers = np.array([part(each) for each in answers.values()])
        return pd.DataFrame(numbers, list(answers), columns).reindex(index)

    contributions = risks = None
    if why is not None:
        contributions = table(lambda each: each.shares, why.contributions.index)
        risks = table(lambda each: each.risks, why.risks.columns)
    return Bootstrap(
        explanation=explanation,
        coefficients=table(lambda each: each.coefficients, explanation.coefficients.index),
        failures=done.failures,
        notes=tuple(_notes(list(answers.values()), done.failures)),
        attribution=why,
        contributions=contributions,
        risks=risks,
        cause=explanation.cause,
    )


def _checked_refit(box: BlackBox, times: np.ndarray) -> Refit:
    """The default refit. Where it can be, it is tried on the whole table against the model."""
    training = box.training
    refit = default_refit(box.model, training)
    if not repeats_exactly(box.model):
        return refit
    values = training.values[thin(len(training.values), 64)]
    with _isolated(np.random.SeedSequence(0)):
        try:
            again = BlackBox(refit(training, np.arange(len(training.values))), training)
            ours, theirs = (each.predictor_for(times).hazards(values) for each in (again, box))
        except Exception as error:
            raise ValueError(f"Fitting the model again failed, with {error!r}. {ADVICE}") from error
    if not np.allclose(np.exp(-ours), np.exp(-theirs), rtol=0, atol=1e-3):
        raise ValueError(
            "Fitted again on X and y, the model gives other predictions. Either these are not its "
            f"training data, or it was fitted with options or weights that it forgets. {ADVICE}"
        )
    return refit


def _method_for(sample: Training, method: LocalMethod | PaperMethod) -> Any:
    """The method without the original's baseline, which is an estimate too."""
    if isinstance(method, ProportionalMethod):
        return method.general
    if isinstance(method, PaperMethod):
        method = copy.copy(method)
        baseline = step(*nelson_aalen(sample.outcome), method.times)
        method.log_baseline = np.log(np.maximum(baseline, EPSILON))
    return method


@contextmanager
def _isolated(seed: np.random.SeedSequence) -> Iterator[list[warnings.WarningMessage]]:
    """Seed NumPy's global generator, which unseeded models use, and collect the warnings."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed.generate_state(4))  # noqa: NPY002
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            warnings.filterwarnings("ignore", "It (appears|looks like) your weights are not int")
            for category in DeprecationWarning, FutureWarning, ResourceWarning:
                warnings.simplefilter("ignore", category)
            yield caught
    finally:
        np.random.set_state(state)  # noqa: NPY002


def _first_warning(caught: list[warnings.WarningMessage]) -> str | None:
    return str(caught[0].message).strip().partition("\n")[0] if caught else None


def _notes(answers: list[Answer], failures: pd.Series) -> Iterator[str]:
    if len(failures):
        yield (
            f"{len(failures)} refits have no result. If they failed on the most unusual "
            f"resamples, the intervals are too narrow. The first cause: {failures.iloc[0]}"
        )
    if len(answers) < ENOUGH:
        yield f"{len(answers)} refits are too few for 95% intervals: these are only their range."
    if warned := [answer.warning for answer in answers if answer.warning]:
        yield f"{len(warned)} refits gave a warning. The first: {warned[0]}"
