"""Split a text file into rows and cells, and refuse one whose lines do not fit its header."""

import csv
import io
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice

import numpy as np
import pandas as pd

from survlime.datasets.layout import MAX_CELLS, TOP, Wanted, find_header, too_many_cells
from survlime.datasets.numerals import is_number

#: A table has few letters beyond ASCII. With more candidates, such as Windows-1250, a detector
#: often mistakes Western accents for others.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030", "big5hkscs"),
)
_SEPARATORS = [",", ";", "\t", "|", " "]
#: The separator is sought in this many characters.
_SAMPLE = 30_000


def read_delimited(
    content: bytes, wanted: Wanted, sep: str | None, encoding: str | None, skiprows: int
) -> pd.DataFrame:
    """Return the cells under the header as text, with the ``sep`` and ``encoding`` in ``attrs``."""
    import chardet

    size = max(len(content), 1)
    encoding = (
        encoding
        or chardet.detect(content, max_bytes=size, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise ValueError(
            "The file is not text, and its name is not that of a workbook or of a Stata, SPSS or "
            "SAS file. Save it as CSV or, if it is text after all, set encoding."
        )
    lines = islice(_lines(content, encoding), skiprows, None)
    head = list(islice(lines, 300))
    if not any(map(str.strip, chain(head, lines))):
        raise ValueError(f"The file is empty{f' after skiprows={skiprows}' if skiprows else ''}.")
    sep = _separator(head) if sep is None else sep.replace(r"\t", "\t")
    if len(sep) != 1:
        raise ValueError(f"sep must be one character, not {sep!r}.")

    rows = Rows(chain(head, lines), sep, skiprows + 1)
    top = find_header([rows[i] for i in range(min(TOP, len(rows.widths)))], wanted)
    _check_quotes(rows, top, sep)
    table = _rectangle(rows, top)
    table.attrs = {"sep": sep, "encoding": encoding}
    return table


def _lines(content: bytes, encoding: str) -> Iterator[str]:
    try:
        file = io.TextIOWrapper(io.BytesIO(content), encoding)
        for line in chain([file.readline().removeprefix("\ufeff")], file):
            yield line.replace("\0", "")
    except (UnicodeError, LookupError):
        raise ValueError(f"The file is not {encoding} text. Set encoding to its own.") from None


def _separator(lines: list[str]) -> str:
    import clevercsv

    dialect = clevercsv.Sniffer().sniff("".join(lines)[:_SAMPLE], _SEPARATORS)
    if dialect is None or not dialect.delimiter:
        raise ValueError("It is not clear what separates the file's columns. Set sep.")
    return str(dialect.delimiter)


class Rows:
    """A file's ``cells`` in one array, and where each row ``starts`` in it and in the ``lines``.

    ``filled`` marks the rows that hold any text.
    """

    def __init__(self, lines: Iterable[str], sep: str, first_line: int) -> None:
        reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
        shared = lru_cache(2**16)(str)  # Equal cells become one object, which spares most memory.
        cells: list[str] = []
        widths, ends, filled = array("q"), array("q", [0]), bytearray()
        try:
            for row in reader:
                cells += map(shared, row)
                widths.append(len(row))
                ends.append(reader.line_num)
                filled.append(any(map(str.strip, row)))
                if max(len(cells), len(widths)) > MAX_CELLS:
                    raise too_many_cells()
        except csv.Error:  # A cell of more than 131,072 characters.
            raise _open_quote(first_line + ends[-1]) from None
        self.cells, self.widths = np.array(cells, dtype=object), np.array(widths)
        self.starts, self.lines = self.widths.cumsum() - self.widths, first_line + np.array(ends)
        self.filled = np.array(filled, dtype=bool)

    def __getitem__(self, i: int | np.integer) -> list[str]:
        return self.cells[self.starts[i] : self.starts[i] + self.widths[i]].tolist()


def _check_quotes(rows: Rows, top: int, sep: str) -> None:
    """Refuse a cell that runs over several lines, most of which look like whole rows."""
    if (width := rows.widths[top]) <= 2:  # Any line of prose that has a comma looks like a row.
        return
    for i in top + np.flatnonzero(np.diff(rows.lines[top:]) > 1):
        lines = sep.join(rows[i]).split("\n")
        whole = [line.count(sep) >= width - 1 for line in lines if line.strip()]
        if sum(whole) > max(1, len(whole) / 2):
            raise _open_quote(rows.lines[i])


def _open_quote(line: int) -> ValueError:
    return ValueError(
        f"A quotation mark in line {line} is not closed in that line, so the rows after it would "
        "become part of one cell. Remove or close it."
    )


def _rectangle(rows: Rows, top: int) -> pd.DataFrame:
    """Put the rows under the header, once each is known to have a cell for every column."""
    header, filled = rows[top], top + 1 + np.flatnonzero(rows.filled[top + 1 :])
    # Short lines of words at the end are notes. One that touches the table and has several fields
    # may instead be a patient, cut short, so it stays as a row with gaps.
    notes = []
    while len(filled) and _is_note(rows[filled[-1]], len(header)):
        notes.append(filled[-1])
        filled = filled[:-1]
    doubtful = [i for i in notes if i - 1 in filled[-1:] and rows.widths[i] > 1]
    counts = Counter(rows.widths[filled].tolist())
    usual = max(counts, key=lambda n: (counts[n], n == len(header)), default=len(header))
    if usual == len(header) + 1 and any(rows[i][-1].strip() for i in filled):
        header = ["", *header]  # R writes no name above its row names.
    elif usual > len(header) and not any("".join(rows[i][len(header) :]).strip() for i in filled):
        header += [""] * (usual - len(header))  # Separators end each row, but not the header.
    elif not "".join(header[usual:]).strip():
        header = header[:usual]
    too_long = [i for i in doubtful if rows.widths[i] > len(header)]
    if wrong := [*filled[rows.widths[filled] != len(header)][:1], *too_long]:
        raise ValueError(
            f"Line {rows.lines[wrong[0]]} has {rows.widths[wrong[0]]} fields, where the table has "
            f"{len(header)}, so its cells may be under the wrong columns. Mark an empty cell "
            "by its separator, and put quotation marks round a cell that holds one."
        )
    columns = np.full((len(header), len(filled) + len(doubtful)), "", dtype=object)
    starts = rows.starts[filled]
    for place, column in enumerate(columns):
        column[: len(filled)] = rows.cells[starts + place]
    for i in doubtful:
        columns[: rows.widths[i], -1] = rows[i]
    return pd.DataFrame(columns.T, columns=header, dtype=object, copy=False)


def _is_note(row: list[str], width: int) -> bool:
    return 2 * len(row) <= width and not any(map(is_number, row))
