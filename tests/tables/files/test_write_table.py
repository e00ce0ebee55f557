import csv
import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from table_files import cells

from sparse_missing import read_table, write_table

SUFFIXES = [".csv", ".tsv", ".xlsx", ".parquet"]
TEXTS = [
    "=1+1", "'=1", "@home", "-", "+", "- item", "007", "Zürich", "東京", "a,b;c\td", 'say "hi"',
    "two\nlines", "nul", "None", "#1", "<r>x</r>", "http://example.org", "O'Neil", "C:\\dir\\",
]  # fmt: skip
PEOPLE = pd.DataFrame({"=note": ["=1+1", "Zoë"], "n": [-1, 2]}, pd.Index(["007", "010"], name="id"))


def random_table(rng):
    size = rng.integers(1, 25)
    seconds = pd.to_timedelta(rng.integers(-(10**9), 10**9, size), "s")
    columns = {
        "text": pd.Series(
            [f"w{n}" if n % 3 else TEXTS[n % 19] for n in rng.integers(99, size=size)]
        ),
        "id": pd.Series([f"{n:06}" for n in rng.integers(10**4, size=size)]),
        "naïve, name": pd.Series(rng.normal(0, 10.0 ** rng.integers(5), size).round(3)),
        "count": pd.Series(rng.integers(-5, 10**9, size), dtype="Int64"),
        "ok": pd.Series(rng.random(size) < 0.5, dtype="boolean"),
        "when": pd.Series(pd.Timestamp("1920-01-01") + seconds),
        "day": pd.Series((pd.Timestamp("2000-01-01") + seconds).normalize()),
        "zoned": pd.Series(pd.Timestamp("2000-01-01", tz="UTC") + seconds).dt.tz_convert(
            "Asia/Tokyo"
        ),
        "span": pd.Series(seconds // 10**4).dt.round("s"),
        "clock": pd.Series([datetime.time(n % 24, n % 60) for n in rng.integers(999, size=size)]),
        "level": pd.Series(rng.choice(["low", "very high"], size), dtype="category"),
    }
    names = rng.permutation(list(columns))[: rng.integers(1, len(columns) + 1)].tolist()
    table = pd.DataFrame({name: columns[name] for name in names})
    return table.mask(rng.random(table.shape) < rng.choice([0, 0.2, 0.7]))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("seed", range(25))
def test_what_is_written_reads_back_the_same(tmp_path, suffix, seed):
    table = random_table(np.random.default_rng(seed))
    back = read_table(write_table(table, tmp_path / f"out{suffix}"), quiet=True)
    assert list(back) == list(table)
    for name in table:
        assert cells(back[name]) == cells(table[name]), name


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_named_index_is_kept_and_positions_are_not(tmp_path, suffix):
    back = read_table(write_table(PEOPLE, tmp_path / f"a{suffix}"), quiet=True)
    assert back.to_dict("list") == PEOPLE.reset_index().to_dict("list")
    numbered = PEOPLE.set_axis([5, 3])
    assert list(read_table(write_table(numbered, tmp_path / f"b{suffix}"))) == list(PEOPLE)


def test_text_is_text_in_a_workbook(tmp_path):
    table = PEOPLE.assign(code=["12", "?"], big=[2**60, 2**60 + 1])
    path = write_table(table, tmp_path / "out.xlsx")
    names, first, _ = openpyxl.load_workbook(path).active.iter_rows()
    assert [cell.value for cell in first] == ["007", "=1+1", -1, "12", str(2**60)]
    assert [cell.data_type for cell in (*names[:2], *first)] == list("ssssnss")
    assert cells(read_table(path)["code"]) == ["12", "?"]


def test_a_csv_file_holds_no_formula_and_declares_its_encoding(tmp_path):
    text = write_table(PEOPLE, tmp_path / "out.csv").read_text("utf-8")
    assert text[0] == "\ufeff"
    rows = list(csv.reader(text[1:].splitlines()))
    assert rows[:2] == [["id", "'=note", "n"], ["007", "'=1+1", "-1"]]


def test_nothing_is_overwritten_unasked(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("mine")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        write_table(PEOPLE, path)
    assert path.read_text() == "mine"
    assert len(read_table(write_table(PEOPLE, path, overwrite=True))) == 2


@pytest.mark.parametrize(
    ("name", "values"), [("a.xlsx", ["x", "y" * 40_000]), ("a.parquet", [1, "x"]), ("a.doc", [1])]
)
def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, name, values):
    path = tmp_path / name
    path.write_text("mine")
    with pytest.raises(ValueError, match=r"limit|one type|must end"):
        write_table(pd.DataFrame({"a": values}), path, overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
