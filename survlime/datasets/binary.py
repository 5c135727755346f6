"""Read Excel workbooks, and the files of Stata, SPSS and SAS, through their optional readers."""

from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from survlime.datasets.cells import text
from survlime.datasets.layout import MAX_CELLS, NoHeader, Wanted, find_header, too_many_cells

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls")
#: pyreadstat's function for each extension.
STATISTICAL = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_workbook(
    path: Path, wanted: Wanted, sheet_name: str | int | None, skiprows: int
) -> pd.DataFrame:
    """Return the cells under the header of the named sheet, or of the first that has one."""
    calamine = _reader("python_calamine", path)
    failures = []
    try:
        with calamine.load_workbook(path) as book:
            for name in _sheets(book.sheet_names, sheet_name):
                sheet = book.get_sheet_by_name(name, load_merged_cells=True)
                if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
                    raise too_many_cells()
                rows = _cells(sheet, calamine.CellError)[skiprows:]
                try:
                    top = find_header(rows, wanted)
                except NoHeader as failure:
                    failures.append(f"Sheet {name!r}: {failure}")
                    continue
                table = pd.DataFrame(rows[top + 1 :], columns=rows[top], dtype=object)
                table.attrs = {"sheet_name": name}
                return table
    except calamine.CalamineError as error:
        raise _unreadable(path, error) from None
    raise ValueError("\n".join(failures[:5]))


def _sheets(names: list[str], chosen: str | int | None) -> list[str]:
    if chosen is None:
        return names
    if isinstance(chosen, int) and -len(names) <= chosen < len(names):
        return [names[chosen]]
    if text(chosen) in names:
        return [text(chosen)]
    raise ValueError(f"No sheet matches sheet_name={chosen!r}. There are {names}.")


def _cells(sheet: Any, error_type: Any) -> list[list[Any]]:
    """Return a sheet's rows, with the value of a merged cell in each cell that it covers."""
    rows = [
        [cell.value if isinstance(cell, error_type) else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        if top == bottom and sum(cell != "" for cell in rows[top]) == 1:  # A title or a note.
            continue
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = [rows[top][left]] * len(row[left : right + 1])
    return rows


def read_statistical(path: Path, encoding: str | None) -> pd.DataFrame:
    """Return a Stata, SPSS or SAS table, with labels in place of the codes that have one."""
    pyreadstat = _reader("pyreadstat", path)
    reader = getattr(pyreadstat, STATISTICAL[path.suffix.lower()])
    options = {"encoding": encoding} if encoding and path.suffix.lower() != ".por" else {}
    try:
        most = MAX_CELLS // max(
            1, reader(str(path), metadataonly=True, **options)[1].number_columns
        )
        table, about = reader(str(path), row_limit=most + 1, **options)
        if len(table) > most:
            raise too_many_cells()
        formats = about.value_labels
        # SAS keeps its labels in a file of their own.
        for catalogue in (path.with_name("formats.sas7bcat"), path.with_suffix(".sas7bcat")):
            if path.suffix.lower() in (".sas7bdat", ".xpt") and catalogue.exists():
                formats |= pyreadstat.read_sas7bcat(str(catalogue), **options)[1].value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise _unreadable(path, error) from None
    for name, format_name in about.variable_to_label.items():
        if labels := formats.get(format_name):
            table[name] = _labelled(table[name], labels)
    return table


def _labelled(codes: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """Put labels for codes. If each code has one, the levels take the order of the codes."""
    present = sorted(code for code in codes.dropna().unique() if code != "")
    if not labels.keys() >= set(present):  # A measurement with a label such as 999, "Refused".
        return codes.astype(object).map(lambda code: labels.get(code, code))
    order = list(dict.fromkeys(labels[code] for code in present))
    return codes.map(labels).astype(pd.CategoricalDtype(order))


def _reader(module: str, path: Path) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            f"To read {path.suffix} files, run: pip install {module.replace('_', '-')}. "
            "Or save the table as CSV."
        ) from None


def _unreadable(path: Path, error: Exception) -> ValueError:
    return ValueError(
        f"{path.name} cannot be read as a {path.suffix} file ({error}). It may be damaged, locked "
        "by a password, or in another format than its name says. Save it again, or as CSV."
    )
