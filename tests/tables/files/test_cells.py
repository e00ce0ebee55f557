"""What a column's cells become, and what is said about it."""

import ast
import datetime
import re

import numpy as np
import pandas as pd
import pytest
from table_files import cells, read, said

from sparse_missing.tables import UnclearError

NUMBERS = [f"{row}.5" for row in range(20, 30)]


def column(texts, sep="\t", **options):
    rows = "".join(f"{text}{sep}{row}\n" for row, text in enumerate(texts))
    return read(f"a{sep}n\n{rows}", **options)


def follow(frame, option):
    """The option as the notes spell it."""
    hint = re.search(rf"{option}=(\{{.*?\}}|\[.*?\]|'.'|\w+)", said(frame))[1]
    return {option: ast.literal_eval(hint)}


@pytest.mark.parametrize(
    "codes",
    [
        ["000901", "02134", "90210"],
        ["12345678901234567", "12345678901234568"],
        ["123456789012345678901234", "1"],
        ["+4915112345678", "+33612345678"],
        ["0x1F", "12", "13"],
        ["12E3", "45E1"],
        ["008.45", "250.1"],
        [*map(str, range(1, 500)), "07"],
    ],
    ids=lambda codes: codes[0],
)
def test_codes_stay_as_written(codes):
    frame = column(codes)
    assert cells(frame["a"]) == codes
    assert column(codes, **follow(frame, "numeric"))["a"].dtype.kind in "if"


def test_levels_stay_as_written():
    codes = ["250.1", "250.10", "0117", "117", "TRUE", "true"]
    assert cells(column(codes, categorical=["a"])["a"]) == codes
    assert column(["10", "9"], categorical="a")["a"].cat.categories.tolist() == [9, 10]


@pytest.mark.parametrize("missing", [["-99"], "-99", np.array([-99]), np.float32([-99]), -99.0])
@pytest.mark.parametrize("categorical", [[], ["a"]])
def test_a_missing_code_covers_each_spelling(missing, categorical):
    frame = column(["1.5", "-99.0", "-99", "-990"], missing=missing, categorical=categorical)
    assert frame["a"].isna().tolist() == [False, True, True, False]


def test_a_missing_code_that_is_not_there_changes_no_type():
    assert column(["1", "2"], missing=[-99])["a"].dtype == np.int64


def test_well_known_gap_words_are_gaps_among_numbers():
    words = ["UNK", "NASK", "NI", "ASKU", "..", ".a", "\\N", "#DIV/0!", "NULL", "NaN"]
    frame = column(NUMBERS + words)
    assert cells(frame["a"]) == [*map(float, NUMBERS), *[None] * len(words)]
    assert all(repr(word) in said(frame) for word in words)


@pytest.mark.parametrize(("odd", "forced"), [("<0.5", 0.5), ("≥ 90", 90), ("refused", None)])
def test_odd_cells_among_numbers_are_named_with_a_hint_that_works(odd, forced):
    texts = [*NUMBERS * 20, odd]
    frame = column(texts)
    assert cells(frame["a"]) == texts
    assert odd in said(frame)
    assert cells(column(texts, **follow(frame, "numeric"))["a"])[-2:] == [29.5, forced]
    assert cells(column(texts, missing=[odd])["a"])[-2:] == [29.5, None]


@pytest.mark.parametrize("codes", [["-99"], ["9999"], ["-99.99"], ["997", "998", "999"], ["-1"]])
def test_sentinels_are_pointed_at(codes):
    frame = column(NUMBERS + codes)
    assert frame["a"].notna().all()
    assert column(NUMBERS + codes, **follow(frame, "missing"))["a"].isna().sum() == len(codes)


@pytest.mark.parametrize("values", [range(100), range(-9, 10), [-1, 0, 1], range(0, 1000, 9)])
def test_ordinary_nines_are_no_sentinels(values):
    assert "missing=" not in said(column(values))


@pytest.mark.parametrize("texts", [["50%", "0.4", "20%"], ["$5", "¥500", "$7"], ["1,5", "2.5"]])
def test_mixed_units_and_marks_stay_text_with_a_note(texts):
    frame = column(texts)
    assert cells(frame["a"]) == texts
    assert "Column 'a': kept as text" in said(frame)


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["50%", "7.5 %"], [50, 7.5]),
        (["1.234,5", "−2,5"], [1234.5, -2.5]),
        (["1\u00a0234", "1'000'000"], [1234, 1_000_000]),
        (["12,34,567", "5"], [1_234_567, 5]),
        (["+5", "1e3", "-inf"], [5, 1000, -np.inf]),
        (["1.234", "5.678"], [1.234, 5.678]),
        ([*["1"] * 200, "0.1"], [*[1] * 200, 0.1]),
    ],
)
def test_numbers_in_each_spelling(texts, values):
    assert cells(column(texts)["a"]) == values


@pytest.mark.parametrize(("other", "value"), [("2.5", 1234), ("2,5", 1.234)])
def test_other_columns_settle_a_decimal_mark_and_it_is_said(other, value):
    text = f"a;b\n1,234;{other}\n5,678;{other}\n"
    frame = read(text)
    assert frame["a"][0] == value
    assert read(text, **follow(frame, "decimal"))["a"][0] != value


@pytest.mark.parametrize(
    ("texts", "option"), [(["1,234", "5,678"], "decimal"), (["01/02/2024", "3/4/2024"], "dayfirst")]
)
def test_each_choice_of_an_unclear_column_gives_another_reading(texts, option):
    with pytest.raises(UnclearError, match=f"'a'.*{texts[0]}") as caught:
        column(texts)
    assert caught.value.option == option
    assert len({column(texts, **{option: choice})["a"][0] for choice in caught.value.choices}) == 2


@pytest.mark.parametrize(
    "other",
    ["25/03/2024", "3/25/2024", "25.3.2024", "25-Mar-24", "March 25th, 2024", "25MAR2024"],
)
@pytest.mark.parametrize("n_before", [1, 50])
def test_an_iso_date_keeps_its_order_beside_any_other_form(other, n_before):
    days = cells(column([*["2024-01-05"] * n_before, other, "0000-00-00"])["a"])
    assert days[-3:] == [pd.Timestamp(2024, 1, 5), pd.Timestamp(2024, 3, 25), None]


def test_times_of_day_and_zones():
    frame = column(["3/25/2024 12:05 AM", "3/25/2024 1:05:30.5 pm"])
    assert cells(frame["a"]) == [pd.Timestamp(f"2024-03-25 {t}") for t in ("00:05", "13:05:30.5")]
    zoned = column(["2024-03-25T10:00:00-03:30", "2024-03-25T13:30Z"])["a"]
    assert cells(zoned) == [pd.Timestamp("2024-03-25 13:30", tz="UTC")] * 2
    assert cells(column(["09:30:00", ""])["a"]) == [datetime.time(9, 30), None]


def test_two_digit_years_are_not_far_in_the_future():
    frame = column(["25/03/55", "01/02/05"])
    assert frame["a"].dt.year.tolist() == [1955, 2005]
    assert "last_year=" in said(frame)
    assert column(["25/03/55", "01/02/05"], last_year=2000)["a"].dt.year.tolist() == [1955, 1905]


@pytest.mark.parametrize(
    ("texts", "named"),
    [
        (["1.2.10", "1.3.11"], "version"),
        (["25/03/2024", "03/25/2024"], "order"),
        (["2024-01-05", "2024-02-30"], "2024-02-30"),
        (["2024-01-05", "2024-01-06", "soon"], "soon"),
        (["2024-01-05 10:00Z", "2024-01-05 10:00"], "zone"),
    ],
)
def test_doubtful_dates_stay_text_with_the_reason(texts, named):
    frame = column(texts)
    assert cells(frame["a"]) == texts
    assert named in said(frame)


def test_a_spreadsheets_serial_dates_are_pointed_at():
    assert "origin='1899-12-30'" in said(column([45296, 45376]))
    assert "origin" not in said(column([25296, 45376]))


def test_each_type_of_column_can_be_edited():
    frame = read("n,x,day,ok,text\n1,1.5,2024-01-05,true,a\n2,2.5,2024-01-06,false,b\n")
    for name in frame:
        frame.loc[0, name] = frame.loc[1, name]
    assert cells(frame.iloc[0]) == cells(frame.iloc[1])


def test_text_that_only_looks_alike_is_remarked_on():
    frame = column(["Zu\u0308rich", "Z\u00fcrich", "a\u00a0b"])
    assert cells(frame["a"]) == ["Z\u00fcrich", "Z\u00fcrich", "a\u00a0b"]
    assert "Accents" in said(frame)
    assert "No-break spaces" in said(frame)
