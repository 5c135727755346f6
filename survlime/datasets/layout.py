"""Find the table among what people put around it: titles, units, totals and empty rows."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from survlime.datasets.cells import MISSING, blank_out, each, key, text
from survlime.datasets.numerals import is_number, number

#: The header is looked for in this many rows.
TOP = 100
UNNAMED = "Unnamed: "
MAX_CELLS = 15_000_000  # of a file
#: Columns that the header is known to have, each with the argument that named it.
Wanted = Sequence[tuple[str, Any]]
READ_IT_YOURSELF = (
    "Read the columns that you need with pandas or polars, and pass them to from_frame."
)


class NoHeader(ValueError):
    """No row has the wanted names."""


def too_many_cells() -> ValueError:
    """The refusal of a file that would take too much memory."""
    return ValueError(f"The file has more than {MAX_CELLS:,} cells. {READ_IT_YOURSELF}")


def find_header(rows: Sequence[Sequence[Any]], wanted: Wanted) -> int:
    """Return the position of the row that has the wanted names or, with none, of a full row."""
    top = [[key(cell) for cell in row] for row in rows[:TOP]]
    filled = [sum(map(bool, row)) for row in top]
    if not any(filled):
        raise NoHeader("The table is empty.")
    names = {key(name) for _, name in wanted}
    if not names:  # A header may be one short, for the row names.
        return next(i for i, n in enumerate(filled) if n >= max(filled) - 1 and 2 * n > max(filled))
    hits = [len(names.intersection(row)) for row in top]
    best = hits.index(max(hits)) if any(hits) else filled.index(max(filled))
    if absent := [f"{role}={name!r}" for role, name in wanted if key(name) not in top[best]]:
        raise NoHeader(
            f"No column matches {' or '.join(absent)}. The names found are "
            f"{[text(name)[:80] for name in rows[best] if text(name)][:50]}. If that is not the "
            "header, read the file with another sep, encoding, skiprows or sheet_name."
        )
    # Names that are merged over two rows stand in both, and the lower row has the other names.
    return best + 1 if hits[best + 1 : best + 2] == [len(names)] else best


def tidy(frame: pd.DataFrame, wanted: Wanted) -> pd.DataFrame:
    """Copy the rows of data, under their header, with NaN in the empty cells."""
    rows = [list(frame.columns), *frame.head(TOP).to_numpy().tolist()]
    start = find_header(rows, wanted)
    names = [text(name) or f"{UNNAMED}{i}" for i, name in enumerate(rows[start])]
    keys = pd.Index([key(name) for name in names])
    if keys.has_duplicates:
        raise ValueError(f"Two columns are named {keys[keys.duplicated()][0]!r}. Rename one.")
    table = frame.iloc[start:].set_axis(names, axis="columns")
    table = table.apply(blank_out, markers={""}).dropna(how="all")
    if table.empty:
        raise ValueError("The table has a header but no patients.")
    margins = [name for name in names if name.startswith(UNNAMED) and table[name].isna().all()]
    table = table.drop(columns=margins)
    if len(table) > 2 and _starts_with_units(table):
        table = table.iloc[1:]
    if len(table) > 2 and _ends_with_totals(table):
        table = table.iloc[:-1]
    return table.reset_index(drop=True) if frame.index.equals(pd.RangeIndex(len(frame))) else table


def _starts_with_units(table: pd.DataFrame) -> bool:
    """A row of units has words over columns of numbers, and nothing that the rows below have."""
    first = {name: cell for name, cell in table.iloc[0].items() if key(cell) not in MISSING}
    if any(map(is_number, first.values())):
        return False
    below = table.iloc[1:TOP]
    over_numbers = sum(each(below[name], is_number, bool).mean() > 0.5 for name in first)
    return over_numbers > 1 and not any(below[name].isin([first[name]]).any() for name in first)


def _ends_with_totals(table: pd.DataFrame) -> bool:
    """A row of totals says so and, since "Total" can be a level, holds the sum of some column."""
    last = table.iloc[-1].dropna()
    if not re.fullmatch(r"(grand )?(totals?|sum):?", key(last.iloc[0])):
        return False
    for name in last.index[1:]:
        numbers = each(table[name], lambda cell: number(cell, "."), float)
        total, above = numbers.iloc[-1], numbers.iloc[:-1]
        if total > above.max() and np.isclose(total, above.sum()):
            return True
    return False
