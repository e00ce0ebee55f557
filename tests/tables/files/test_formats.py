"""Workbooks, ARFF, statistics packages, and files that are refused."""

import datetime
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
from table_files import cells, read, said, workbook

from sparse_missing import read_table
from sparse_missing.tables import UnclearError, read_file

HOUR = datetime.timedelta(hours=1)
JANUARY_5 = datetime.datetime(2024, 1, 5)


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ([JANUARY_5, "25/03/2024"], [JANUARY_5, datetime.datetime(2024, 3, 25)]),
        ([datetime.time(9, 30), None], [datetime.time(9, 30), None]),
        ([30 * HOUR, HOUR], [30 * HOUR, HOUR]),
        ([True, 1, 0, False, 2.5], ["TRUE", "1", "0", "FALSE", "2.5"]),
        ([True, False], [True, False]),
        ([1.234, "2,5", "n/a"], [1.234, 2.5, None]),
        ([1.234, 5.678], [1.234, 5.678]),
        ([0.4, "50%"], ["0.4", "50%"]),
        (["02134", 90210], ["02134", "90210"]),
    ],
)
def test_a_sheets_column(stored, expected):
    frame = read(workbook([["a", "n"], *([cell, row] for row, cell in enumerate(stored))]))
    assert cells(frame["a"]) == expected


def test_merged_cells_hold_for_all_that_they_cover():
    def merge(book):
        for span in ("A1:E1", "A2:A3", "B2:C2", "D2:E2", "A4:A5"):
            book.active.merge_cells(span)

    header = [["Trial"], ["arm", "Old", None, "New"], [None, "n", "m", "n", "m"]]
    body = [["x", 1, 2, 3, 4], [None, 5, 6, 7, 8], ["y", 9, 1, 2, 3]]
    found = read_file(workbook(header + body, merge))
    assert list(found.frame) == ["arm", "Old n", "Old m", "New n", "New m"]
    assert cells(found.frame["arm"]) == ["x", "x", "y"]
    assert found.lines.tolist() == [4, 5, 6]


def test_a_hidden_sheet_is_read_only_when_asked_for():
    def add_hidden(book):
        sheet = book.create_sheet("lists")
        sheet.sheet_state = "hidden"
        for row in range(50):
            sheet.append([row, row / 4])

    content = workbook([["a", "b"], [1, 2]], add_hidden)
    found = read_file(content)
    assert (found.sheet, found.sheets) == ("Sheet", ["Sheet", "lists"])
    assert len(read(content, sheet="lists")) == len(read(content, sheet=1)) == 50
    with pytest.raises(UnclearError) as caught:
        read(content, sheet="other")
    assert caught.value.choices == ("Sheet", "lists")


@pytest.mark.parametrize("corner", ["Z1048576", "XFD1048576"])
def test_a_far_stray_cell_is_refused_by_name(corner):
    content = workbook([["a", "b"], [1, 2]], lambda book: book.active.__setitem__(corner, " "))
    with pytest.raises(ValueError, match=corner):
        read(content)


ARFF = """% about
@relation r
@attribute n numeric % a comment
@attribute 'the level' {01, 1, none,
  'a b'}
@attribute text string
@data
"""


@pytest.mark.parametrize(
    ("row", "values"),
    [
        ("1,01,x % a, comment", [1, "01", "x"]),
        ("1 1\tx", [1, "1", "x"]),
        ("?, ?, ?", [None, None, None]),
        ("1,none,'?',", [1, "none", "?"]),
        (r"007,'a b','5% \'x\'\n\\'", [7, "a b", "5% 'x'\n\\"]),
        ("1,1,New York", [1, "1", "New York"]),
        ("1,1,' x ',{2.5}", [1, "1", " x "]),
        ("{2 'x, y'}, {3}", [0, "01", "x, y"]),
    ],
)
def test_an_arff_row(row, values):
    assert cells(read(ARFF + row).iloc[0]) == values


def test_arff_weights_are_kept():
    assert read(ARFF + "1,1,x,{2.5}\n1,1,x\n").attrs["weights"] == [2.5, 1]


@pytest.mark.parametrize(
    ("form", "written"),
    [
        ("", "2024-01-05T00:00:00"),
        ("dd/MM/yyyy", "05/01/2024"),
        ("\"MM-dd-yy 'at' HH:mm\"", "'01-05-24 at 00:00'"),
        ("yyyyMMdd", "20240105"),
    ],
)
def test_an_arff_date(form, written):
    assert read(f"@relation r\n@attribute d date {form}\n@data\n{written}")["d"][0] == JANUARY_5


@pytest.mark.parametrize("row", ["1,1", "one,1,x", "{7 1}"])
def test_a_bad_arff_row_names_its_line(row):
    with pytest.raises(ValueError, match="line 9"):
        read(f"{ARFF}1,1,x\n{row}")


SURVEY = pd.DataFrame({"age": [30, -99, 50.0], "sex": [1, 2, 1.0], "zip": ["021", "", "902"]})
LABELS = {"sex": {1: "male", 2: "female"}, "age": {50: "fifty or more"}}


def test_spss_missing_codes_and_labels(tmp_path):
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(SURVEY, path, missing_ranges={"age": [-99]}, variable_value_labels=LABELS)
    frame = read_table(path, quiet=True)
    assert cells(frame["age"]) == [30, None, 50]
    assert cells(frame["sex"]) == ["male", "female", "male"]
    assert cells(frame["zip"]) == ["021", None, "902"]
    assert "labels in ['sex']" in said(frame)


@pytest.mark.parametrize("version", [114, 118])
def test_stata(version):
    table = SURVEY.replace(-99, np.nan).assign(day=JANUARY_5)
    table.to_stata(file := io.BytesIO(), write_index=False, version=version)
    frame = read(file.getvalue())
    assert cells(frame["age"]) == [30, None, 50]
    assert frame["day"][0] == JANUARY_5


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(SURVEY, tmp_path / "survey.xpt")
    assert cells(read_table(tmp_path / "survey.xpt", missing=-99)["age"]) == [30, None, 50]


def parquet(table):
    pyarrow.parquet.write_table(table, file := io.BytesIO(), store_schema=False)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        b"%PDF-1.4\n1 0 obj\n",
        b"\x89PNG\r\n\x1a\n" + bytes(50),
        b"<!DOCTYPE html><p>Sign in, please</p>",
        b"PAR1 cut off",
        b"PAR1" + bytes(50) + b"\x10\0\0\0PAR1",
        b"\x1f\x8b\x08 cut off",
        b"\xd0\xcf\x11\xe0" + bytes(600),
        np.random.default_rng(0).bytes(2000),
    ],
    ids=range(8),
)
def test_what_is_no_table_lists_the_formats(content):
    with pytest.raises(ValueError, match="The formats are"):
        read(content)


def test_small_files_of_huge_tables_are_refused():
    nulls = pa.table({str(place): pa.nulls(10**6) for place in range(101)})
    repeats = pa.DictionaryArray.from_arrays(np.zeros(20_000, np.int32), ["x" * 100_000])
    wide = b"a," * 20_000 + b"\n" * 10_000 + b"1"
    for content in (parquet(nulls), parquet(pa.table({"a": repeats})), wide):
        with pytest.raises(ValueError, match="limit"):
            read(content)
