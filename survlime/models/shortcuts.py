"""Choose between an adapter's plain route and its shortcut, by trying both."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from survlime.models.base import Adapter, Curves


@dataclass(frozen=True, eq=False)
class PublicCall:
    """An adapter's plain route to the hazards at fixed times."""

    adapter: Adapter
    times: np.ndarray

    def __call__(self, rows: Any) -> np.ndarray:
        return self.adapter.cumulative_hazard(rows, self.times.copy())


def fastest(adapter: Adapter, probe: Any, times: np.ndarray) -> Curves:
    """Return the shortcut if it matches the plain route on ``probe``, and else that route.

    Rows that all get the same curve prove nothing, since any shortcut through one of them fits.
    """
    public = PublicCall(adapter, times)
    try:
        shortcut = adapter.shortcut(probe, times)
        if shortcut is None:
            return public
        expected = public(probe)
        if np.allclose(expected, expected[0], rtol=1e-6, atol=1e-12):
            return public
        if _agree(shortcut(probe), expected, adapter.gives_incidence):
            return shortcut
        if not np.allclose(public(probe), expected):  # a random model matches nothing
            return public
        reason = "it disagrees with the library's own predictions"
    except (AttributeError, ImportError, LookupError, TypeError, ValueError) as error:
        public(probe)  # if the model itself is at fault, let it say so
        reason = f"it failed with {error!r}"  # it may rest on a layout that is private
    warnings.warn(
        f"The shortcut for this model is not used, since {reason}. The answers are right, "
        "but slower.",
        stacklevel=4,
    )
    return public


def _agree(found: np.ndarray, expected: np.ndarray, are_incidences: bool) -> bool:
    """Compare H; or an incidence F itself, since -ln(1 - F) magnifies rounding as F nears 1."""
    if are_incidences:
        found, expected = np.expm1(-found), np.expm1(-expected)
    return np.allclose(found, expected, rtol=1e-9, atol=1e-14)
