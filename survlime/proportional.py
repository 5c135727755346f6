"""The default method for a model whose hazards are proportional, without the matrix of curves.

If every neighbour's H is one curve times a number, then ln H differs between neighbours by the
same amount at every time. One time gives the same coefficients, errors and fidelity as all of
them, and the curves follow by scaling.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from survlime.curves import LogCurves
from survlime.inputs.design import Design
from survlime.local import LocalMethod, Surrogate, fitted_logs, join
from survlime.models import Predictor
from survlime.models.proportional import ScaledCurve
from survlime.paper import PaperMethod
from survlime.regression import Answers


@dataclass(frozen=True, eq=False)
class ProportionalSurrogate(Surrogate):
    """Its ``hazards``, ``curves`` and ``answers`` hold the last time alone."""

    shape: np.ndarray  # anyone's H on the grid, as a share of its last value


class ProportionalMethod(LocalMethod):
    """:class:`LocalMethod`, given the neighbours' H at the last time and the common ``shape``."""

    def __init__(self, method: LocalMethod, shape: np.ndarray) -> None:
        vars(self).update(vars(method))
        self.general, self.shape = method, shape

    def fit(self, design: Design, weights: np.ndarray, chunks: Iterable[np.ndarray]) -> Surrogate:
        last = join(chunks)
        if not 1e-100 < last.min() <= last.max() < 1e100:  # zeros and infinities need every time
            hazards = np.where(self.shape > 0, last, 0) * self.shape
            return super().fit(design, weights, [hazards])
        logs, mean = np.log(last), weights @ last / weights.sum()
        curves = LogCurves(np.zeros(1, int), logs, weights, mean, filled=np.zeros(1))
        answers = Answers(logs, weights, np.ones(1))
        fit = self.regression.fit(design, answers.target, weights)
        fitted = np.exp(fitted_logs(curves, fit).clip(max=700)) * self.shape
        own = last[-1] * self.shape
        return ProportionalSurrogate(fit, fitted, own, last, curves, answers, self.shape)


def simplify(
    method: LocalMethod | PaperMethod, predictor: Predictor
) -> tuple[LocalMethod | PaperMethod, Predictor]:
    """Return the pair as it is or, where the hazards are proportional, a faster one."""
    scaled = predictor.curves
    if type(method) is not LocalMethod or not isinstance(scaled, ScaledCurve):
        return method, predictor
    if not 0 < scaled.curve[-1] < np.inf:
        return method, predictor
    at_last = replace(scaled, curve=scaled.curve[-1:])
    method = ProportionalMethod(method, scaled.curve / scaled.curve[-1])
    return method, replace(predictor, curves=at_last, times=predictor.times[-1:])
