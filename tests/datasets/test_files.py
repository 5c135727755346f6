"""A table as people save it gives the clean table's result, or an error that names the cause."""

import csv
import gzip
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from survlime.datasets import load, read, read_table

X, Y = load("veteran")
X = X.assign(
    dose=0.25 + X.index % 7 / 2, ward=pd.Categorical(np.resize(["Genève", "None", "Süd"], len(X)))
)
TABLE = X.assign(days=Y["time"], died=Y["event"].astype(int))


def written(table=TABLE, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n", **options})


CSV = written()
LINES = CSV.splitlines(keepends=True)


def assert_clean(path, **options):
    features, y = read(path, "days", "died", **options)
    assert_frame_equal(features, X, check_categorical=False)
    assert y.tolist() == Y.tolist()
    return features


@pytest.fixture
def saved(tmp_path):
    def save(content, name="patients.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


FROM_R = TABLE.set_axis(X.index + 1)
ORDINARY = {
    "plain": CSV,
    "tabs": written(sep="\t"),
    "semicolons and decimal commas": written(sep=";", decimal=","),
    "quoted decimal commas": written(decimal=","),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "UTF-16": written(sep="\t").encode("utf-16"),
    "Windows-1252": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "title": f"Lung cancer, a trial of 1980\n\n{written(sep=';')}",
    "padded title": "Trial of 1980,,,,,,,,,\n,,,,,,,,,\n" + CSV,
    "note": CSV + "\nSource: the registry, May 1980\n",
    "blank lines": "\n" + CSV.replace("\n", "\n\n"),
    "empty rows": CSV.replace("\n", "\n,,,,,,,,,\n", 3),
    "spaces": CSV.replace(",", " , "),
    "trailing commas": CSV.replace("\n", ",\n"),
    "trailing commas under the header": LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"),
    "pandas' row names": written(index=True),
    "write.csv": written(FROM_R, index=True, quoting=csv.QUOTE_NONNUMERIC),
    "write.table": written(FROM_R, index=True, index_label=False, sep=" "),
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_text_files_need_no_parameter(saved, kind):
    assert_clean(saved(ORDINARY[kind]))


def test_a_compressed_file(saved):
    assert_clean(saved(gzip.compress(CSV.encode()), "patients.csv.gz"))


def test_parameters_override(saved):
    table = TABLE.assign(ward=np.resize(["Łódź", "Kraków"], len(X)))
    path = saved(("days:died\n\n" + written(table, sep=":")).encode("cp1250"))
    features, _ = read(path, "days", "died", sep=":", encoding="cp1250", skiprows=2)
    assert features["ward"].tolist() == table["ward"].tolist()
    assert (features.attrs["sep"], features.attrs["encoding"]) == (":", "cp1250")


def test_row_names_in_words_name_the_patients(saved):
    names = [f"P{i}" for i in X.index]
    path = saved(written(TABLE.set_axis(names), index=True, index_label=False))
    assert read(path, "days", "died")[0].index.tolist() == names


@pytest.mark.parametrize("closing", ['"', 'a 5" scar', 'said so"', "none"])
@pytest.mark.parametrize("position", [0, 4, 10])
def test_a_stray_quote_is_named_by_its_line(saved, closing, position):
    table = TABLE.copy()
    notes = {10: "OPEN", 60: "CLOSE"}
    table.insert(position, "notes", [notes.get(row, "none") for row in X.index])
    path = saved(written(table).replace("OPEN", '"frail').replace("CLOSE", closing))
    with pytest.raises(ValueError, match="quotation mark in line 12 "):
        read(path, "days", "died", drop="notes")


def test_quotes_that_swallow_no_row(saved):
    notes = ["two\nlines, with a comma", 'a "mild" cough', "SCAR"]
    content = written(TABLE.assign(notes=np.resize(notes, len(X)))).replace("SCAR", 'a 5" scar')
    assert_clean(saved(content), drop="notes")


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.integers(1, len(X)), st.integers(0, 9), st.sampled_from([0, 2]))
def test_a_field_too_few_or_too_many_is_named_by_its_line(tmp_path_factory, row, field, copies):
    fields = LINES[row].strip().split(",")
    fields[field : field + 1] = [fields[field]] * copies
    path = tmp_path_factory.mktemp("files") / "patients.csv"
    lines = ["Title\n", *LINES[:row], ",".join(fields) + "\n", *LINES[row + 1 :]]
    path.write_text("".join(lines), encoding="utf-8")
    with pytest.raises(ValueError, match=f"Line {row + 2} has {9 + copies} fields.* has 10"):
        read(path, "days", "died")


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "", {}, "is empty"),
        ("a.csv", LINES[0], {}, "no patients"),
        ("a.csv", CSV.replace("karno", "age"), {}, "Two columns are named 'age'"),
        ("a.csv", CSV + "test,adeno", {}, "'days' has no value in row 137"),
        ("a.csv", CSV + CSV, {}, "'died' holds the values"),
        ("a.csv", CSV.replace("days", "os"), {}, "No column matches time='days'.*'os'"),
        ("a.csv", CSV, {"sep": ";"}, "another sep"),
        ("a.csv", CSV.encode("cp1252"), {"encoding": "utf-8"}, "not utf-8 text"),
        ("a.rds", gzip.compress(CSV.encode(), mtime=0), {}, "not text"),
        *((f"a.{kind}", CSV, {}, f"cannot be read as a .{kind}") for kind in ("xls", "sas7bdat")),
    ],
    ids=range(11),
)
def test_broken_files_are_refused(saved, name, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(saved(content, name), "days", "died", **options)


@pytest.mark.parametrize(("name", "megabytes"), [("a.csv", 200), ("a.xlsx", 50)])
def test_a_huge_file_is_refused(saved, name, megabytes):
    path = saved(CSV, name)
    with path.open("r+b") as file:
        file.truncate(megabytes * 10**6 + 1)
    with pytest.raises(ValueError, match=f"more than {megabytes} MB"):
        read(path, "days", "died")


@pytest.mark.parametrize("kind", ["csv", "xlsx", "dta"])
def test_a_file_is_read_whole_up_to_the_limit_on_cells(tmp_path, monkeypatch, kind):
    table = pd.DataFrame({"dose": [0.5, 1.5, 2.5] * 4, "days": range(1, 13), "died": [0, 1] * 6})
    for reader in ("binary", "delimited"):
        monkeypatch.setattr(f"survlime.datasets.{reader}.MAX_CELLS", 33)

    def read_first(rows):
        path = tmp_path / f"{rows}.{kind}"
        save = {"csv": "to_csv", "xlsx": "to_excel", "dta": "to_stata"}[kind]
        getattr(table[:rows], save)(path, **{"write_index" if kind == "dta" else "index": False})
        return read(path, "days", "died")[0]

    assert len(read_first(10)) == 10
    with pytest.raises(ValueError, match="more than .* cells.*from_frame"):
        read_first(12)


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    path = tmp_path / "patients.XLSX"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"Read me": ["Exported in May"]}).to_excel(book, sheet_name="Cover")
        TABLE.to_excel(book, sheet_name="Patients", index=False, startrow=3, startcol=1)
        book.sheets["Patients"]["A1"] = "Trial of 1980"
        book.sheets["Patients"].merge_cells("A1:K1")
    assert assert_clean(path).attrs["sheet_name"] == "Patients"
    assert_clean(path, sheet_name=1)
    for sheet, message in [("Cover", "No column matches"), ("Data", "No sheet matches")]:
        with pytest.raises(ValueError, match=message):
            read(path, "days", "died", sheet_name=sheet)


@pytest.mark.parametrize("kind", ["xls", "xlsx"])
def test_a_merged_cell_holds_for_all_its_rows(tmp_path, kind):
    path = tmp_path / f"patients.{kind}"
    blocks = {"standard": (1, 69), "test": (70, 137)}
    if kind == "xlsx":
        with pd.ExcelWriter(path, engine="openpyxl") as book:
            TABLE.to_excel(book, sheet_name="Patients", index=False)
            for first, last in blocks.values():
                book.sheets["Patients"].merge_cells(f"A{first + 1}:A{last + 1}")
    else:
        book = xlwt.Workbook()
        sheet = book.add_sheet("Patients")
        for (row, column), cell in np.ndenumerate(np.vstack([TABLE.columns, TABLE])):
            if row == 0 or column > 0:
                sheet.write(row, column, cell)
        for arm, (first, last) in blocks.items():
            sheet.write_merge(first, last, 0, 0, arm)
        book.save(path)
    assert_clean(path)


def test_a_spreadsheet_error_is_not_a_gap(tmp_path):
    table = TABLE.astype({"age": object})
    table.loc[5, "age"] = "#DIV/0!"
    table.to_excel(tmp_path / "patients.xlsx", index=False)
    with pytest.raises(ValueError, match="'age' holds '#DIV/0!' in row 5"):
        read(tmp_path / "patients.xlsx", "days", "died")


CODED = TABLE.assign(**{name: X[name].cat.codes for name in X.select_dtypes("category")})
LABELS = {name: dict(enumerate(X[name].cat.categories)) for name in X.select_dtypes("category")}


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_value_labels_become_levels_in_the_order_of_their_codes(tmp_path, kind):
    labels = LABELS | {"died": {0: "Alive", 1: "Dead"}, "age": {999: "Refused"}}
    path, write = tmp_path / f"patients.{kind}", getattr(pyreadstat, f"write_{kind}")
    write(CODED, str(path), variable_value_labels=labels)
    assert_frame_equal(assert_clean(path), X)
    write(CODED.replace({"age": {69: 999}}), str(path), variable_value_labels=labels)
    with pytest.raises(ValueError, match="'age' holds 'Refused' in row 0.*na_values"):
        read(path, "days", "died")


def test_a_sas_transport_file(tmp_path):
    plain = TABLE.astype(dict.fromkeys(LABELS, object))
    pyreadstat.write_xport(plain, str(tmp_path / "patients.xpt"))
    assert_clean(tmp_path / "patients.xpt")


@pytest.mark.parametrize(("kind", "library"), [("xlsx", "python-calamine"), ("sav", "pyreadstat")])
def test_a_missing_reader_is_named(saved, monkeypatch, kind, library):
    monkeypatch.setitem(sys.modules, library.replace("-", "_"), None)
    with pytest.raises(ModuleNotFoundError, match=f"pip install {library}"):
        read(saved(CSV, f"patients.{kind}"), "days", "died")


def test_read_table_leaves_the_cells_as_they_stand(saved):
    path = saved('Messages\nBody,spam\nNA,0\n"two\nlines, 😀",1\n007,0\n')
    assert read_table(path, ["body", "spam"])["body"].tolist() == ["NA", "two\nlines, 😀", "007"]
    assert read_table(path).columns.tolist() == ["Body", "spam"]


def test_a_last_line_of_words_that_is_wider_than_the_table_is_named(saved):
    with pytest.raises(ValueError, match="Line 5 has 3 fields, where the table has 2"):
        read_table(saved("time,event,,,,,,\n5,1\n7,0\n9,1\nn,m,o\n"), sep=",")
