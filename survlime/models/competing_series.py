"""The incidence from proportional hazards, at a cost that does not grow with the event times.

If cause k has the hazard r_k A_k(t), the sum over steps is the integral

    F = r_0 * integral of exp(-r'A) dA_0,

along the path that joins the steps by straight lines. Cut that path into short pieces, and expand
the exponential about each piece's middle. The powers of r then belong to the patient, and the
integrals of the powers of A are found once, for everyone.
"""

from itertools import product
from math import factorial, prod

import numpy as np

from survlime.inputs.containers import row_blocks
from survlime.models.base import accumulate

MAX_CAUSES = 4  # the number of powers grows quickly with the causes
DEGREE = 8
#: The pieces end where a baseline passes these shares of its last value. Each is 18% beyond the
#: one before: a high risk needs short pieces early on, and leaves nobody for the later ones. The
#: series is then off by under 1e-9 of F, up to a total hazard at the last time of MAX_HAZARD.
#: Only an F that is next to 0, because other causes took nearly everyone first, is less exact.
LEVELS = 1.18 ** -np.arange(56.0, 0, -1)
MAX_HAZARD = 0.5 / LEVELS[0]


class Series:
    """F at the positions ``wanted``, for ``baselines`` (causes, steps) that end at 1 or stay 0."""

    def __init__(self, baselines: np.ndarray, wanted: np.ndarray) -> None:
        path = np.pad(baselines, ((0, 0), (1, 0)))
        corners = np.arange(path.shape[1])
        # A place on the path is a step's number and a fraction. No cause rises far in one piece.
        crossings = [_crossings(baseline, LEVELS) for baseline in path if baseline[-1]]
        ends = np.unique(np.concatenate([[0], wanted + 1, *crossings]))
        places = np.union1d(corners, ends)
        points = np.array([np.interp(places, corners, baseline) for baseline in path])
        first = np.searchsorted(places, ends)
        self._middles = (points[:, first[:-1]] + points[:, first[1:]]) / 2
        self._wanted = np.searchsorted(ends, wanted + 1) - 1
        powers = product(range(DEGREE + 1), repeat=len(path))
        self._powers = np.array([each for each in powers if sum(each) <= DEGREE])

        # Gauss's rule integrates each power exactly along each straight line.
        lines, middles = np.diff(points), np.repeat(self._middles, np.diff(first), axis=1)
        self._integrals = np.zeros((len(self._powers), len(ends) - 1))
        for node, weight in zip(*np.polynomial.legendre.leggauss(DEGREE // 2 + 1), strict=True):
            terms = _power_table(middles - points[:, :-1] - lines * (node + 1) / 2)
            for integral, power in zip(self._integrals, self._powers, strict=True):
                term = terms[power, range(len(path))].prod(axis=0) * lines[0]
                integral += weight / 2 * np.add.reduceat(term, first[:-1])
        self._integrals /= [[prod(map(factorial, power))] for power in self._powers]

    def __call__(self, risks: np.ndarray) -> np.ndarray:
        """Return F, of shape (rows, wanted), for the factors r of shape (causes, rows)."""
        risk = np.empty((len(self._wanted), risks.shape[1]))
        for few in row_blocks(risks.shape[1], len(self._powers) + self._middles.shape[1], 2**17):
            own = risks[:, few]
            terms = _power_table(own)[self._powers, range(len(own))].prod(axis=1) * own[0]
            pieces = -self._middles.T @ own
            np.exp(pieces, out=pieces)
            pieces *= self._integrals.T @ terms
            risk[:, few] = accumulate(pieces)[self._wanted]
        return risk.T


def _crossings(rising: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The places at which straight lines through these heights first reach each level."""
    after = np.searchsorted(rising, levels)
    return after - (rising[after] - levels) / (rising[after] - rising[after - 1])


def _power_table(values: np.ndarray) -> np.ndarray:
    """Stack the powers 0 to DEGREE along a new first axis."""
    return np.cumprod([np.ones_like(values), *[values] * DEGREE], axis=0)
