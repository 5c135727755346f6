"""Fields that are made when they are first read.

Labelling an explanation's numbers with pandas takes longer than fitting a Cox model's surrogate,
and most of its tables are never looked at.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

T = TypeVar("T")


class _Later(partial[Any]):
    """Stands in for a field's value."""


def later(make: Callable[..., T], *arguments: Any, **options: Any) -> T:
    """Put off this call. Give it plain data that nothing will change, so that it pickles small."""
    return cast(T, _Later(make, *arguments, **options))


class MadeLater:
    """A result whose fields may be given by :func:`later`. Reading one gives its value."""

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        if isinstance(value, _Later):
            value = vars(self)[name] = value()
        return value
