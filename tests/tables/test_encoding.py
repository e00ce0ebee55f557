"""The fitted description of each column, and what it makes of later tables."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from sparse_missing.tables.fitting import fit_encoder

N_ROWS = 200
DAYS = pd.Series(pd.date_range("2024-01-01", periods=N_ROWS))
PARIS = DAYS.dt.tz_localize("Europe/Paris")
SEXES = pd.Series(["male", "female"] * (N_ROWS // 2))
TRUTHS = pd.Series([True, False] * (N_ROWS // 2))


def fit(cells, name="a", **options):
    noise = np.random.default_rng(0).normal(size=len(cells))
    return fit_encoder(pd.DataFrame({name: cells, "noise": noise}), **options)


def later(encoder, cells):
    table = pd.DataFrame({"a": cells, "noise": np.nan})
    encoded = encoder.encode(table)
    return encoded.values[:, 0], encoder.check(table, encoded)


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        (SEXES, SEXES.str.title()),
        (SEXES, SEXES + " "),
        (SEXES.str.upper() + "\u00a0", SEXES),
        (TRUTHS, TRUTHS.astype(str)),
        (TRUTHS.astype(str).str.upper(), TRUTHS),
        (TRUTHS, TRUTHS.astype(float)),
        (TRUTHS.astype(int), TRUTHS.astype(str)),
        (TRUTHS.map({True: "007", False: "012"}), TRUTHS.map({True: 7.0, False: 12.0})),
        (DAYS, DAYS.astype(str)),
        (DAYS, DAYS.dt.strftime("%d/%m/%Y")),
        (DAYS, DAYS.dt.strftime("%b %d, %Y")),
        (DAYS.astype(str), DAYS),
        (DAYS[DAYS.index % 5].astype(str).astype("category"), DAYS[DAYS.index % 5]),
        (DAYS.dt.strftime("%m/%d/%Y"), DAYS.dt.date),
        (PARIS, PARIS.dt.tz_convert("Asia/Tokyo")),
        (PARIS, PARIS.astype(str)),
        (DAYS - DAYS[0], (DAYS - DAYS[0]).astype(str)),
        (DAYS.dt.day / 4, (DAYS.dt.day / 4).astype(str)),
    ],
)
def test_another_spelling_gives_the_same_cells(trained, given):
    encoder, cells = fit(trained)
    values, findings = later(pickle.loads(pickle.dumps(encoder)), given)
    np.testing.assert_array_equal(values, cells.values[:, 0])
    assert findings == []


def test_levels_that_differ_only_by_case_stay_apart():
    encoder, _ = fit(["aa", "Aa", "AA"] * 10)
    values, _ = later(encoder, ["AA", "Aa ", "aa", "aA"])
    np.testing.assert_array_equal(values, [0, 1, 2, np.nan])


@pytest.mark.parametrize(("trained", "given"), [(PARIS, DAYS), (DAYS, PARIS)])
def test_a_zone_on_one_side_only_means_local_time_and_is_said(trained, given):
    encoder, cells = fit(trained)
    values, findings = later(encoder, given)
    np.testing.assert_array_equal(values, cells.values[:, 0])
    assert "'a'" in findings[0]
    assert "time zone" in findings[0]


def test_one_date_is_read_in_the_order_that_training_showed():
    encoder, cells = fit(DAYS.dt.strftime("%d/%m/%Y"))
    assert later(encoder, ["01/02/2024"])[0] == cells.values[31, 0]


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        (DAYS, "01/02/2024"),
        (DAYS, "soon"),
        (DAYS, 45000),
        (DAYS.dt.day, "ten"),
        (DAYS - DAYS[0], 5),
    ],
)
def test_what_has_no_plain_meaning_is_named(trained, given):
    with pytest.raises(ValueError, match=f"'a'.*{given}"):
        later(fit(trained)[0], [given])


DRAWS = {
    "normal": lambda rng, size: rng.normal(size=size),
    "far from zero": lambda rng, size: rng.normal(70, 12, size),
    "long tail": lambda rng, size: rng.lognormal(0, 1.2, size),
    "counts": lambda rng, size: rng.poisson(2, size),
    "mostly zero": lambda rng, size: rng.exponential(size=size) * (rng.random(size) < 0.3),
    "zero or large": lambda rng, size: rng.normal(2000, 200, size) * (rng.random(size) < 0.3),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_other_units_are_named_and_ordinary_rows_are_not(draw):
    rng = np.random.default_rng(0)
    encoder, _ = fit(np.append(draw(rng, 300), 1e9))
    for factor in (65, 1 / 65, 1000):
        assert "'a'" in later(encoder, factor * draw(rng, 100))[1][0]
    for size in [1, 2, 3, 5, 10, 100] * 5:
        assert later(encoder, np.append(draw(rng, size), 1e9))[1] == []


def test_many_unseen_levels_are_named_and_a_few_are_not():
    encoder, _ = fit(SEXES)
    assert "['M', 'F']" in later(encoder, ["M", "F"] * 5)[1][0]
    assert "['woman']" in later(encoder, ["male", "male", "woman"] * 20)[1][0]
    assert later(encoder, ["other"])[1] == []
    assert later(encoder, [*SEXES, *["other"] * 5])[1] == []


def test_two_common_levels_with_a_long_tail_are_kept():
    encoder, cells = fit(["x", "y"] * 40 + [f"rare {row}" for row in range(160)])
    assert encoder.left_out == {}
    assert cells.values[0, 0] != cells.values[1, 0]
    assert later(encoder, ["x", *(f"new {row}" for row in range(5))])[1] == []


def test_numbers_held_as_text_are_numbers():
    encoder, cells = fit([*(str(row / 8) for row in range(5, 60)), "?", "<0.5", "refused"])
    np.testing.assert_array_equal(cells.values[-4:, 0], [59 / 8, np.nan, 0.5, np.nan])
    assert "['?', 'refused'] as gaps and ['<0.5']" in encoder.notices[0]


@pytest.mark.parametrize("form", ["{:05}", "9{:04}", "{}_1"])
def test_codes_held_as_text_are_categories(form):
    assert fit([form.format(row % 30) for row in range(300)])[0].columns[0].kind == "category"


def majority_accuracy(trained, labels, given, truth):
    majority = pd.Series(labels).groupby(trained).agg(lambda group: group.mode()[0])
    return np.mean(pd.Series(given).map(majority) == truth)


@pytest.mark.parametrize("n_classes", [2, 7])
@pytest.mark.parametrize("alone", [False, True])
def test_a_thousand_levels_that_decide_the_class_are_used(n_classes, alone):
    rng = np.random.default_rng(0)
    codes = rng.integers(1000, size=6000)
    labels = rng.integers(n_classes, size=1000)[codes]
    table = pd.DataFrame({"a": [f"L{code}" for code in codes]})
    table = table if alone else table.assign(noise=rng.normal(size=6000))
    encoder, cells = fit_encoder(table[:5000], labels[:5000])
    given = encoder.encode(table[5000:]).values[:, 0]
    assert encoder.n_levels[0] <= 250
    assert majority_accuracy(cells.values[:, 0], labels[:5000], given, labels[5000:]) > 0.97


@pytest.mark.parametrize("copies", [1, 3])
def test_pools_do_not_give_away_a_rows_own_label(copies):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.integers(1000, size=3000).astype(str), "b": rng.random(3000)})
    table = pd.concat([table.astype({"a": "category"})] * copies)
    labels = np.tile(rng.integers(2, size=3000), copies)
    encoder, cells = fit_encoder(table, labels)
    cross_fitted = np.nan_to_num(cells.values[:, 0], nan=-1)
    refitted = encoder.encode(table).values[:, 0]
    assert majority_accuracy(cross_fitted, labels, cross_fitted, labels) < 0.58
    assert majority_accuracy(refitted, labels, refitted, labels) > 0.68


@pytest.mark.parametrize("name", ["Unnamed: 0", "x1", "", "index", "X", "...1"])
def test_an_unnamed_row_counter_is_left_out_even_after_a_split(name):
    encoder, _ = fit(np.random.default_rng(0).permutation(300)[:200], name)
    assert encoder.left_out == {name: "a row counter"}
    assert repr(name) in encoder.notices[0]


@pytest.mark.parametrize("name", ["x1", "index", "age"])
def test_ordinary_whole_numbers_are_no_counter(name):
    assert fit(np.random.default_rng(0).integers(90, size=100), name)[0].left_out == {}


def test_free_text_is_left_out_though_every_row_is_copied():
    table = pd.DataFrame({"name": [f"n {row}" for row in range(50)], "b": np.arange(50) / 7})
    assert list(fit_encoder(pd.concat([table] * 5))[0].left_out) == ["name"]


@pytest.mark.parametrize(
    ("name", "form", "is_left_out"),
    [("patient_id", int, True), ("Subject", "S{}".format, True), ("who", "P{}".format, False)],
)
def test_a_repeated_id_points_to_groups(name, form, is_left_out):
    ids = [form(row // 4) for row in range(N_ROWS)]
    encoder, _ = fit(ids, name)
    assert encoder.repeated_ids == [name]
    assert "groups=" in encoder.notices[-1]
    assert (name in encoder.left_out) == is_left_out
    grouped, _ = fit(ids, name, groups=ids)
    assert name in grouped.left_out
    assert "groups=" not in " ".join(grouped.notices)


def test_a_shuffled_id_is_known_by_a_trait_that_it_fixes():
    who = np.random.default_rng(0).integers(60, size=300)
    table = pd.DataFrame({"who": [f"P{one}" for one in who], "visit": np.arange(300) % 7})
    assert fit_encoder(table)[0].repeated_ids == []
    assert fit_encoder(table.assign(age=20 + who))[0].repeated_ids == ["who"]


CENTS = pd.ArrowDtype(pa.decimal128(6, 2))


@pytest.mark.parametrize(
    ("first", "last", "dtype", "expected"),
    [
        (1.0, 4.0, float, 2.0),
        (1, 4, "Int8", 2),
        (2**63, 2**63 + 2**20 * 10, "UInt64", 2**63 + 2**20 * 4),
        (1.0, 2.5, "Sparse[float]", 1.6),
        (Decimal("1.01"), Decimal("2.50"), CENTS, Decimal("1.61")),
        (Decimal("1.01"), Decimal("2.50"), object, Decimal("1.61")),
        (pd.Timedelta("1ms"), pd.Timedelta("12ms"), "m8[ns]", pd.Timedelta("5ms")),
        (pd.Timedelta("1ns"), pd.Timedelta("12ns"), "m8[ns]", pd.Timedelta("5ns")),
        (datetime.time(9), datetime.time(12), object, datetime.time(10)),
        (PARIS[0], PARIS[11], PARIS.dtype, PARIS[4]),
        (DAYS[0].date(), DAYS[11].date(), "date32[pyarrow]", DAYS[4].date()),
        ("2024-01-01", "2024-01-12", "string", "2024-01-05"),
    ],
    ids=str,
)
def test_a_gap_is_filled_with_what_the_column_could_hold(first, last, dtype, expected):
    table = pd.DataFrame({"a": pd.array([first, None, last], dtype)})
    encoder, cells = fit_encoder(table)
    between = 0.6 * cells.values[0] + 0.4 * cells.values[2]
    filled = encoder.fill(table, np.tile(between, (3, 1)))["a"]
    assert filled.dtype == table["a"].dtype
    assert filled.tolist() == [first, pytest.approx(1.6) if expected == 1.6 else expected, last]


def test_a_code_is_filled_with_one_of_its_values():
    table = pd.DataFrame({"a": [np.nan, *[1.0, 2.0, 9.0] * 10]})
    encoder, _ = fit_encoder(table)
    assert encoder.fill(table, np.full((31, 1), 4.2))["a"][0] == 2
    assert encoder.fill(table, np.full((31, 1), 4.2), exact=True)["a"][0] == 4.2


def test_a_level_is_filled_in_the_later_tables_spelling():
    encoder, _ = fit_encoder(TRUTHS.to_frame("a"))
    table = pd.DataFrame({"a": pd.array(["TRUE", None], "string")})
    assert encoder.fill(table, np.ones((2, 1)))["a"].tolist() == ["TRUE", "TRUE"]


@pytest.mark.filterwarnings("error")
def test_sparse_columns_of_different_fill_values():
    table = pd.DataFrame({"a": [0, np.nan, 2], "b": [np.nan, 0, 4]})
    table = table.astype({"a": pd.SparseDtype(float, 0), "b": pd.SparseDtype(float)})
    filled = fit_encoder(table)[0].fill(table, np.ones((3, 2)))
    assert [filled[name].tolist() for name in "ab"] == [[0, 1, 2], [1, 0, 4]]


def test_a_wide_unnamed_array_is_a_signal_that_noise_may_shift():
    signals = np.random.default_rng(0).random((30, 60))
    for width, is_warned in [(5, True), (60, False)]:
        encoder, _ = fit_encoder(signals[:, :width])
        noisy = signals[:, :width] + 10
        assert bool(encoder.check(noisy, encoder.encode(noisy))) == is_warned
