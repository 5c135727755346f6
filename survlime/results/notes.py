"""What a reader should know before trusting an explanation, in sentences."""

from collections.abc import Iterator, Mapping

import numpy as np

from survlime.inputs.features import Features
from survlime.local import Surrogate
from survlime.regression import Answers, Estimate, Fit

POOR_FIT = 0.5
NOISY = 0.1  # the Monte Carlo errors' length, as a share of the coefficients'
MISSED = 0.3  # in ln H


def on_terms(features: Features, patient: np.ndarray, reasons: Mapping[int, str]) -> Iterator[str]:
    """Name the terms that have no estimate, and the values that are unlike the training data."""
    terms = sorted(reasons)
    for reason in dict.fromkeys(reasons[term] for term in terms):
        names = [str(features.encoding.terms[term]) for term in terms if reasons[term] == reason]
        yield f"No estimate for {_listed(names)}: {reason}."
    if outside := features.outside(patient):
        yield f"The patient lies outside the training data: {_listed(outside)}."
    for i in features.unlike_computed(patient):
        name = features.encoding.names[i]
        if i in features.encoding.derived:
            yield (
                f"The patient's {name} is missing, or is not what its formula gives. The model was "
                "given the formula's value."
            )
        else:
            yield (
                f"The patient's {name} does not go with the column that it follows in the training "
                "data. Check both: it is recomputed whenever that column changes."
            )


def on_fit(answers: Answers, fit: Fit, fidelity: float) -> Iterator[str]:
    """Say when the model is flat, the fit is poor, or few neighbours carry it."""
    if answers.flat:
        yield "The model is flat here: it predicts the same for every neighbour."
    elif fidelity < POOR_FIT:
        yield (
            f"Poor fit: the fidelity is {fidelity:.2f}, so one coefficient a term is a rough "
            "summary of the model here."
        )
    if (size := fit.effective_sample_size) < 0.05 * len(fit.weights):
        yield f"The effective sample size is only {size:.1f}: a few neighbours decide the answer."


def on_curves(surrogate: Surrogate) -> Iterator[str]:
    """Say when hazards of 0 or infinity had to be filled in or left out."""
    curves = surrogate.curves
    if not curves.filled.any():
        return
    if (lost := np.isinf(surrogate.hazards[:, curves.kept[0]]).mean()) > 0:
        yield f"{lost:.0%} of the neighbours had survival 0 from the start, and were left out."
    if (filled := curves.filled @ surrogate.answers.column_weights) > 0.05:
        yield (
            f"{filled:.0%} of the hazards were exactly 0 or infinite and had to be filled in, so "
            "trust the coefficients' signs more than their sizes."
        )


def on_relations(features: Features) -> Iterator[str]:
    """Name the columns that are bound together in the data, but were varied apart."""
    for relation in features.relations[:3]:
        names = [str(name) for name in features.encoding.names[sorted(relation.columns)]]
        yield (
            f"In the training data {_listed(names)} are tied together, but here they vary apart, "
            "so the model is asked about patients who could not exist. If one is computed from "
            "the others, give its formula in derived=."
        )


def on_draw(fit: Fit, scales: np.ndarray | None) -> Iterator[str]:
    """Say when another draw of neighbours would give a visibly different answer."""
    parts = np.array([fit.errors, fit.coefficients]) * (1 if scales is None else scales)
    error, size = np.sqrt(np.fmax(parts**2, 0).sum(axis=1))  # NaN counts as 0
    if error > NOISY * size > 0:
        yield (
            f"The Monte Carlo error is {error / size:.0%} of the coefficients' size: other "
            "neighbours would give a different answer. Raise num_samples."
        )


def on_centre(gap: float) -> Iterator[str]:
    """Say when the surrogate's ln H for the patient is off, by ``gap`` on average over time."""
    if abs(gap) > MISSED:
        yield (
            "The surrogate misses the patient's own curve: its cumulative hazard is about "
            f"{np.exp(min(gap, 700)):.2g} times the model's."
        )


def on_time(features: Features, by_time: Estimate, relevance: np.ndarray) -> Iterator[str]:
    """Name the terms whose effect is clearly harmful at some times and protective at others.

    Clearly means at two times or more, and three Monte Carlo errors beyond 0.04 per standard
    deviation of the term. Each time counts by its ``relevance``, how far survival responds to
    ln H there, since a ratio of two tiny hazards can be anything.
    """
    if (by_time.coefficients == by_time.coefficients[:, :1]).all():
        return
    spread = np.outer(features.deviation, relevance)
    clear = (np.abs(by_time.coefficients) - 3 * by_time.errors) * spread > 0.04
    up, down = ((clear & (sign * by_time.coefficients > 0)).sum(axis=1) >= 2 for sign in (1, -1))
    if (up & down).any():
        names = [str(term) for term in features.encoding.terms[up & down]]
        yield (
            f"The effect changes sign over time for {_listed(names)}, which one number hides: "
            "see over_time()."
        )


def _listed(items: list[str], most: int = 8) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")
