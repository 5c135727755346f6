"""Read a column as numbers, with either decimal mark, or say why it is not one of numbers."""

import re
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from survlime.datasets.cells import each, fault, text

#: Numbers that records often use for "not known".
_PLACEHOLDERS = (9, 99, 999, 9999, 99999, -9, -99, -999, -9999)
#: For each decimal mark, the characters that may group thousands.
_GROUPS = {".": ", '’", ",": ". '’"}
_NUMBER = {
    mark: re.compile(
        rf"[-+]?((\d+|[1-9]\d{{0,2}}([{groups}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
    )
    for mark, groups in _GROUPS.items()
}
_BARE = {mark: re.compile(rf"-?[0-9]+(?:[{mark}][0-9]+)?") for mark in _GROUPS}
_FOR_PYTHON = {mark: str.maketrans(mark, ".", groups) for mark, groups in _GROUPS.items()}


def number(cell: Any, decimal: str) -> float:
    """Read a cell strictly, with NaN for anything that is not a number."""
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, Real) and not isinstance(cell, bool) else np.nan
    if _BARE[decimal].fullmatch(cell):  # the usual case, quickly
        return float(cell.replace(",", "."))
    written = text(cell).replace("\N{MINUS SIGN}", "-")
    if not _NUMBER[decimal].fullmatch(written):
        return np.nan
    return float(written.translate(_FOR_PYTHON[decimal]))


def is_number(cell: Any) -> bool:
    """Say whether a cell is a number with either decimal mark."""
    return not all(np.isnan(number(cell, mark)) for mark in ".,")


def find_decimal(columns: Iterable[pd.Series]) -> str:
    """Return the decimal mark that the table's numbers show: 1,5 settles it, and 1,500 does not."""
    shown: dict[str, tuple[pd.Series, str]] = {}  # A cell that needs ".", needs ",", or is open.
    for column in columns:
        if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
            continue
        for cell in column.unique():
            # Once the point is shown, a cell with just one point has nothing to add.
            if isinstance(cell, str) and ("," in cell or cell.count(".") > ("." in shown)):
                written = cell.strip() if cell.isascii() else text(cell).replace("−", "-")
                marks = "".join(mark for mark in ".," if _NUMBER[mark].fullmatch(written))
                shown.setdefault(marks, (column, cell))
    if "." in shown and "," in shown:
        (column, cell), (other, point) = shown[","], shown["."]
        advice = f", but column {other.name!r} holds {point!r}. Use one decimal mark throughout."
        raise fault(column, column.isin([cell]), advice)
    if ".," in shown and not shown.keys() & {".", ","}:
        column, cell = shown[".,"]
        mark, other_mark = ".," if "." in cell else ",."
        raise fault(
            column,
            column.isin([cell]),
            f". Set decimal={mark!r} if that is its decimal mark, or decimal={other_mark!r} if "
            "the mark groups thousands.",
        )
    return "," if "," in shown else "."


def looks_numeric(column: pd.Series, decimal: str) -> bool:
    """Say whether a column has a number in it, or mostly things like "<5" and "60 kg"."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    present = column.dropna()
    if any(not np.isnan(number(cell, decimal)) for cell in present.unique()):
        return True
    return each(present, lambda cell: bool(re.match(r"\W*\d", text(cell))), bool).mean() > 0.5


def as_numbers(column: pd.Series, decimal: str, advice: str = "") -> pd.Series:
    """Read every cell as a finite number. Whole numbers without gaps become integers."""
    if column.dtype.kind in "iuf":
        numbers = column.astype(float)
    else:
        numbers = each(column, lambda cell: number(cell, decimal), float)
    if (wrong := column.notna() & ~np.isfinite(numbers)).any():
        raise fault(
            column,
            wrong,
            f", which is not a finite number with decimal={decimal!r}. Correct it, or list it in "
            f"na_values if it means missing.{advice}",
        )
    return restore_integers(numbers)


def restore_integers(column: pd.Series) -> pd.Series:
    """Store a float column as integers if it holds nothing but whole numbers."""
    whole = column.dtype.kind == "f" and ((column % 1 == 0) & (column.abs() < 2**53)).all()
    return column.astype("int64") if whole else column


def check_placeholders(numbers: pd.Series) -> None:
    """Refuse a value such as 999 or -99 that lies far from all the column's other values."""
    suspect = numbers.isin(np.array(_PLACEHOLDERS, numbers.dtype))
    rest = numbers[~suspect]
    far = (numbers.abs() > 3 * rest.abs().max()) | ((numbers < 0) & (rest.min() >= 0))
    if (suspect & far).any():
        raise fault(
            numbers,
            suspect & far,
            ", far from its other values. List that value in na_values if it means missing, or "
            "the column in numeric if it is real.",
        )
