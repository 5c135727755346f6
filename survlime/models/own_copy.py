"""Keep a model as it is now, so that fitting the user's object again changes no explanation.

Shortcuts store a baseline or a forest's leaves at set-up. With a model or a scaler that was fitted
later, those would give curves that belong to neither fit.
"""

from collections.abc import Mapping
from typing import Any

from survlime.models.roles import libraries

FITTED_IN_PLACE = {"sklearn", "sksurv", "lifelines"}  # the other adapters make their own copies


def own_copy(model: Any) -> Any:
    """Copy each estimator within a model, or within a dict of models.

    The copies share their arrays and trees, which can take gigabytes, and which a new fit replaces
    instead of changing them.
    """
    if isinstance(model, Mapping):
        return {cause: own_copy(each) for cause, each in model.items()}
    return _copied(model, {})


def _copied(part: Any, copies: dict[int, Any]) -> Any:
    """``copies`` holds those made so far, by the identity of their originals."""
    if type(part) in (list, tuple):
        return type(part)(_copied(each, copies) for each in part)
    if not (hasattr(type(part), "fit") and libraries(part) & FITTED_IN_PLACE):
        return part
    if id(part) not in copies:
        twin = copies[id(part)] = object.__new__(type(part))  # even if it cannot be pickled
        vars(twin).update({name: _copied(value, copies) for name, value in vars(part).items()})
    return copies[id(part)]
