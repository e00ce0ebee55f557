import numpy as np
import pandas as pd
import pytest

from sparse_missing.tables import gap_patterns, gaps_by_class, gaps_together, remove_cells

RNG = np.random.default_rng(0)
WHOLE = pd.DataFrame(RNG.normal(size=(400, 10)), columns=list("abcdefghij"))
LABELS = RNG.choice(["ill", "well"], 400)
TABLE = remove_cells(WHOLE, 0.1).assign(full=1.0, y=LABELS)


def test_patterns_count_the_rows_that_lack_exactly_those_columns():
    patterns = gap_patterns(TABLE, "y")
    lacking = TABLE.isna().apply(lambda row: tuple(row.index[row]), axis=1)
    expected = pd.DataFrame({"missing": lacking, "class": LABELS}).value_counts().to_dict()
    assert patterns.set_index(["missing", "class"])["rows"].to_dict() == expected
    assert patterns.groupby("pattern")["rows"].sum().is_monotonic_decreasing
    np.testing.assert_allclose(patterns.groupby("class")["share"].sum(), 1)


def test_gaps_together_are_the_correlations_of_gaps():
    found = gaps_together(TABLE).pivot(index="column", columns="other", values="correlation")
    np.testing.assert_allclose(found, TABLE[list(WHOLE)].isna().corr(), atol=1e-12)


def test_a_whole_table_has_one_pattern_and_no_pairs():
    assert gap_patterns(WHOLE)["missing"].tolist() == [()]
    assert gaps_together(WHOLE).empty


@pytest.mark.parametrize(("mechanism", "cause"), [("value", "a"), ("column", "b")])
def test_high_values_cause_the_gaps(mechanism, cause):
    is_gap = remove_cells(WHOLE, 0.3, mechanism)["a"].isna()
    assert is_gap.sum() == 120
    assert WHOLE[cause][is_gap].mean() > WHOLE[cause][~is_gap].mean() + 0.5


def test_each_column_loses_cells_in_a_class_of_its_own():
    shares = gaps_by_class(remove_cells(WHOLE, 0.3, "class", y=LABELS).assign(y=LABELS), "y")
    assert shares.idxmax(axis=1).tolist() == ["ill", "well"] * 5
