"""One cause's cumulative incidence, as a sum over the steps of every cause's own hazard.

With H the sum of the causes' cumulative hazards and S = exp(-H), the incidence of cause k is

    F = sum over steps of  S(t-) (1 - exp(-dH)) dH_k / dH:

the chance of reaching a step, of having some event in it, and of that event being of cause k.
Only the steps of cause k add anything, so the other causes are read just at and before those.
"""

import numpy as np

from survlime.inputs.containers import row_blocks
from survlime.models.base import accumulate

CERTAIN = 1e100  # stands in for an infinite hazard, so that differences exist


class StepSum:
    """F at the positions ``wanted`` of a grid, given masks of where the hazards may rise on it.

    It needs cause k's H at the positions ``own_places``, and the others' at ``other_places``.
    """

    def __init__(self, own_rises: np.ndarray, others_rise: np.ndarray, wanted: np.ndarray) -> None:
        from scipy import sparse

        # Whatever came before the grid counts as its first step.
        own, theirs = (np.union1d([0], np.flatnonzero(e)) for e in (own_rises, others_rise))
        before, at = (
            theirs[(np.searchsorted(theirs, own, side) - 1).clip(0)] for side in ("left", "right")
        )
        self.own_places, self.other_places = own, np.union1d(before, at)
        self._before, self._at = np.searchsorted(self.other_places, [before, at])
        count, first_wanted = len(own), np.searchsorted(wanted, own)
        self._gather = sparse.csr_array(
            (np.ones(count), (first_wanted, np.arange(count))), (len(wanted), count)
        )

    def __call__(self, own: np.ndarray, *rest: np.ndarray) -> np.ndarray:
        """Return F, of shape (rows, wanted), from each cause's H, of shape (rows, positions)."""
        own, *theirs = (_finite(each) for each in (own, *rest))
        others = (
            sum(theirs[1:], theirs[0]) if rest else np.zeros((len(own), len(self.other_places)))
        )
        rises = np.empty((self._gather.shape[0], len(own)))
        for few in row_blocks(len(own), own.shape[1], 2**15):  # these stay in the processor's cache
            rises[:, few] = self._gather @ self._terms(own[few].T, others[few].T)
        return accumulate(rises).T

    def _terms(self, own: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The terms of the sum, of shape (own steps, rows)."""
        earlier, own_rise = others[self._before], own.copy()
        earlier[0] = 0
        own_rise[1:] -= own[:-1]
        rise = others[self._at] - earlier + own_rise
        earlier[1:] += own[:-1]
        return np.exp(-earlier) * -np.expm1(-rise) * own_rise / np.maximum(rise, 1e-300)


def _finite(hazards: np.ndarray) -> np.ndarray:
    """Cap one cause's H, so that causes which become certain at one step share it equally."""
    return np.minimum(hazards, CERTAIN) if hazards[:, -1].max() > CERTAIN else hazards
