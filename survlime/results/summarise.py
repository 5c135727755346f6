"""From a fitted surrogate to an :class:`Explanation`: label the numbers, and judge the fit."""

from typing import Any

import numpy as np
import pandas as pd

from survlime.inputs.design import Design
from survlime.inputs.encoding import Patient
from survlime.inputs.features import Features
from survlime.local import LocalMethod, Surrogate
from survlime.models import Predictor
from survlime.paper import PaperMethod
from survlime.results import notes
from survlime.results.explanation import Explanation
from survlime.results.later import later
from survlime.results.timeline import timeline

CURVES, LIMITS = pd.Index(["black_box", "surrogate"]), pd.Index(["lower", "upper"])


def summarise(
    patient: Patient,
    features: Features,
    design: Design,
    method: LocalMethod | PaperMethod,
    surrogate: Surrogate,
    predictor: Predictor,
) -> Explanation:
    """Gather everything that is reported about one patient."""
    fit, answers = surrogate.fit, surrogate.answers
    fidelity = answers.fidelity(fit.fitted)
    line = timeline(design, method, surrogate)

    undetermined = np.flatnonzero(np.isnan(fit.coefficients) & fit.used).tolist()
    reasons = design.left_out | dict.fromkeys(undetermined, "too few neighbours differ in it")
    cautions = (
        *predictor.notes,
        *notes.on_terms(features, patient.values, reasons),
        *notes.on_relations(features),
        *notes.on_fit(answers, fit, fidelity),
        *notes.on_curves(surrogate),
        *notes.on_centre(line.gap),
        *notes.on_draw(fit, design.scales),
        *notes.on_time(features, line.estimate, line.relevance),
    )
    terms, by_time = features.encoding.terms, line.estimate
    cells, names = features.encoding.cells(patient), features.encoding.names
    curves = [surrogate.own_curve, surrogate.fitted_curve]
    return Explanation(
        method=method.name,
        cause=predictor.cause,
        name=patient.name,
        patient=later(pd.Series, cells, names, dtype=object, name=patient.name),
        coefficients=later(pd.Series, fit.coefficients, terms, name="coefficient"),
        standard_errors=later(pd.Series, fit.errors, terms, name="standard_error"),
        scales=later(pd.Series, design.scales, terms, name="scale", copy=True),
        terms=features.terms,
        fidelity=fidelity,
        effective_sample_size=fit.effective_sample_size,
        notes=cautions,
        cumulative_hazards=later(_by_time, curves, method.times, CURVES),
        band=later(_by_time, line.band, method.grid, LIMITS),
        coefficients_by_time=later(_by_time, by_time.coefficients, line.times, terms),
        errors_by_time=later(_by_time, by_time.errors, line.times, terms),
    )


def _by_time(rows: Any, times: np.ndarray, names: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(np.transpose(rows), pd.Index(times, name="time"), names, copy=False)
