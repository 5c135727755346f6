"""Compare cells as people mean them, whatever their case and spaces, and point to a faulty one."""

import re
import unicodedata
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

#: These mean "missing" in any column. "None" and "-" do not, since both can be real levels.
MISSING = frozenset(
    {"", ".", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "missing"}
    | {"not available", "[not available]"}
)
#: Drops invisible characters, and narrows the full-width ones of East Asian keyboards.
_PLAIN = dict.fromkeys([0, 0xFEFF, 0x200B]) | {0xFF01 + i: 0x21 + i for i in range(94)}


def text(cell: Any) -> str:
    """Write a cell without stray spaces, and a whole number without its decimal point.

    >>> text("  small   cell "), text(2.0)
    ('small cell', '2')
    """
    if not isinstance(cell, str):
        if pd.isna(cell):
            return ""
        cell = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", cell).translate(_PLAIN)
    cell = " ".join(cell.split())
    return re.sub(r"^(-?\d+)\.00?$", r"\1", cell) if cell.endswith((".0", ".00")) else cell


def key(cell: Any) -> str:
    """Return what two spellings of one name or value have in common."""
    return text(cell).casefold()


def words(name: str) -> set[str]:
    """Split a column's name, such as ``PatientID`` or ``entry_date``, into lower-case words."""
    return set(re.split(r"[\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def listed(values: Any) -> list[Any]:
    """Make a list of an option that may be None, one value or several."""
    if values is None:
        return []
    return list(values) if pd.api.types.is_list_like(values) else [values]


def each(column: pd.Series, function: Callable[[Any], Any], dtype: Any = object) -> pd.Series:
    """Apply a function to every cell, with one call for each distinct value."""
    codes, distinct = pd.factorize(column)
    # A gap has the code -1, and so takes the last result.
    results = np.array([*map(function, distinct.tolist()), function(np.nan)], dtype=dtype)
    return pd.Series(results[codes], column.index, name=column.name, dtype=dtype)


def blank_out(column: pd.Series, markers: Collection[str]) -> pd.Series:
    """Replace by NaN each cell whose key is one of the markers."""
    no_numbers = set(markers) <= MISSING
    if no_numbers and column.dtype.kind in "iufb":
        return column

    def is_marker(cell: Any) -> bool:
        if no_numbers and isinstance(cell, str) and cell[-1:].isdigit():  # the usual case, quickly
            return False
        return key(cell) in markers

    return column.mask(each(column, is_marker, bool))


def fault(column: pd.Series, wrong: Any, advice: str) -> ValueError:
    """Describe the first cell that the mask ``wrong`` marks."""
    row, cell = next(iter(column[wrong].items()))
    place = f"for {column.index.name} {row!r}" if column.index.name else f"in row {row}"
    return ValueError(f"Column {column.name!r} holds {text(cell)[:80]!r} {place}{advice}")
