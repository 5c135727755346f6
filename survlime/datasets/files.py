"""Read a table as people save it."""

import gzip
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from survlime.datasets.binary import STATISTICAL, WORKBOOKS, read_statistical, read_workbook
from survlime.datasets.cells import key, listed
from survlime.datasets.delimited import read_delimited
from survlime.datasets.frame import from_frame
from survlime.datasets.layout import READ_IT_YOURSELF, Wanted, tidy
from survlime.datasets.table import wanted_names

#: A workbook is compressed, and its cells take more memory while they are read.
MAX_BYTES, MAX_WORKBOOK_BYTES = 200_000_000, 50_000_000


def read(
    path: str | PathLike,
    time: str | Sequence[str] | None,
    event: str | None,
    *,
    sep: str | None = None,
    encoding: str | None = None,
    skiprows: int = 0,
    sheet_name: str | int | None = None,
    **options: Any,
) -> tuple[pd.DataFrame, Any]:
    r"""Read a saved table with one row a patient, and check it as :func:`from_frame` does.

    Parameters
    ----------
    path
        A text file such as a CSV; an Excel workbook (``.xlsx``, ``.xls``); or a file of Stata
        (``.dta``), SPSS (``.sav``) or SAS (``.sas7bdat``, ``.xpt``), whose value labels become
        levels. Workbooks need ``python-calamine``, and the last three need ``pyreadstat``.
        The limits are 200 MB, or 50 MB for a workbook, and 15 million cells.
    time, event, **options
        As for :func:`from_frame`.
    sep, encoding
        A text file's column separator and character encoding. By default they are detected.
    skiprows
        The number of lines to skip at the top. It is seldom needed, since the header is taken
        to be the row that names the time and the event, among the first 100.
    sheet_name
        A workbook's sheet, by name or by position from 0. By default, the first with that header.

    Returns
    -------
    X, y
        As from :func:`from_frame`. ``X.attrs`` also has the ``"sep"`` and ``"encoding"`` of a
        text file, or the ``"sheet_name"`` of a workbook.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from survlime import datasets
    >>> lines = ["Trial of 2024", "dose;days;status", "1,5;30;Dead", "2;45;Alive"]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "patients.csv")
    ...     _ = path.write_text("\n".join(lines), encoding="utf-16")
    ...     X, y = datasets.read(path, "days", "status")
    >>> X["dose"].tolist(), y.tolist()
    ([1.5, 2.0], [(True, 30.0), (False, 45.0)])
    >>> X.attrs["event_value"], X.attrs["sep"]
    (['Dead'], ';')
    """
    kinds = ("id_column", "drop", "categorical", "numeric")
    roles = {"time": time, "event": event} | {role: options.get(role) for role in kinds}
    cells = _read_cells(path, wanted_names(roles), sep, encoding, skiprows, sheet_name)
    X, y = from_frame(cells, time, event, **options)
    X.attrs |= cells.attrs
    return X, y


def read_table(
    path: str | PathLike,
    names: Any = (),
    *,
    sep: str | None = None,
    encoding: str | None = None,
    skiprows: int = 0,
    sheet_name: str | int | None = None,
) -> pd.DataFrame:
    r"""Read a saved table's cells as they stand, for :func:`landmark` or for a column of texts.

    It takes the files and the file options of :func:`read`, but makes no numbers or levels.

    Parameters
    ----------
    names
        Columns that the table has, by which the header is found, and spelt as they should be in
        the result. With none, the header is the first full row.

    Returns
    -------
    pandas.DataFrame
        The rows of data, numbered from 0, with NaN in the empty cells.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from survlime import datasets
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "visits.csv")
    ...     _ = path.write_text("Exported in May\nid,day,bili\n007,0,1.4\n007,182,<0.3\n")
    ...     datasets.read_table(path, ["id", "day"])
        id  day  bili
    0  007    0   1.4
    1  007  182  <0.3
    """
    wanted = [("name", name) for name in listed(names)]
    table = tidy(_read_cells(path, wanted, sep, encoding, skiprows, sheet_name), wanted)
    spelling = {key(name): name for name in listed(names)}
    return table.rename(columns=lambda name: spelling.get(key(name), name))


def _read_cells(
    path: str | PathLike,
    wanted: Wanted,
    sep: str | None,
    encoding: str | None,
    skiprows: int,
    sheet_name: str | int | None,
) -> pd.DataFrame:
    """Choose the reader by the file's extension."""
    if not isinstance(path, str | PathLike):
        raise TypeError("path must be the name of a file. For a table in memory, use from_frame.")
    if not (isinstance(skiprows, int) and skiprows >= 0):
        raise ValueError(f"skiprows must be a whole number from 0, not {skiprows!r}.")
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    _check_size(path, path.stat().st_size)
    if suffix in WORKBOOKS:
        return read_workbook(path, wanted, sheet_name, skiprows)
    if suffix in STATISTICAL:
        return read_statistical(path, encoding)
    with gzip.open(path) if suffix == ".gz" else path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    _check_size(path, len(content))
    return read_delimited(content, wanted, sep, encoding, skiprows)


def _check_size(path: Path, size: int) -> None:
    if size == 0:
        raise ValueError(f"{path.name} is empty.")
    if size > (most := MAX_WORKBOOK_BYTES if path.suffix.lower() in WORKBOOKS else MAX_BYTES):
        raise ValueError(f"{path.name} holds more than {most // 10**6} MB. {READ_IT_YOURSELF}")
