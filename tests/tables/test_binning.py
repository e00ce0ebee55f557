import numpy as np
import pytest

from sparse_missing.tables.binning import NO_VALUE, Bins


def codes_of(training, values, most_bins):
    bins = Bins(np.array(training, float)[:, None], np.array([0]), most_bins)
    return bins.codes(np.array(values, float)[:, None])[:, 0]


@pytest.mark.parametrize("most_bins", [2, 10, 64])
def test_bins_are_equally_full_and_in_order(most_bins):
    values = np.sort(np.random.default_rng(0).lognormal(0, 5, 640))
    expected = np.arange(most_bins).repeat(640 // most_bins)
    np.testing.assert_array_equal(codes_of(values, values, most_bins), expected)


def test_a_new_value_takes_the_nearest_bin():
    found = codes_of([1, 2, 10], [-1e300, 1.4, 1.6, 7, 1e300, np.nan], 10)
    assert found.tolist() == [0, 0, 1, 2, 2, NO_VALUE]


def test_a_common_zero_leaves_bins_for_the_other_values():
    values = np.r_[np.zeros(900), np.arange(1, 101)]
    codes = codes_of(values, values, 64)
    assert len(set(codes)) > 40
    assert codes[900] > codes[0]
