import numpy as np
import pandas as pd
import pytest

from sparse_missing.estimators.folds import NEVER_HELD_OUT, deal_folds, deal_table


def deal(X, labels, groups=None):
    return deal_table(X, labels, 5, np.random.default_rng(0), groups)


def stay_together(folds, together):
    return (pd.Series(folds).groupby(together).nunique() == 1).all()


def test_each_class_is_spread_evenly():
    labels = np.repeat([0, 1, 2, 3], [53, 11, 5, 1])
    folds = deal_folds(labels, 5, np.random.default_rng(0))
    counts = pd.crosstab(labels[:-1], folds[:-1])
    assert (counts.max(axis=1) - counts.min(axis=1)).tolist() == [1, 1, 0]
    assert folds[-1] == NEVER_HELD_OUT


@pytest.mark.parametrize("n_levels", [3, 1000], ids=["categories", "numbers"])
@pytest.mark.parametrize("even", [True, False], ids=["five copies", "one to five"])
def test_copies_share_a_fold(n_levels, even):
    rng = np.random.default_rng(0)
    X = rng.integers(n_levels, size=(200, 10)).astype(float)
    X[rng.random(X.shape) < 0.1] = np.nan
    originals = rng.permutation(np.arange(200).repeat(5 if even else rng.integers(1, 6, 200)))
    folds = deal(X[originals], originals % 2)
    assert stay_together(folds, originals)
    assert np.bincount(folds).min() > 0.17 * len(folds)


def test_repeats_that_chance_explains_reach_every_fold():
    X = np.random.default_rng(0).integers(2, size=(400, 3))
    folds = deal(X, X[:, 0] ^ X[:, 1])
    assert (pd.Series(folds).groupby(X @ [1, 2, 4]).nunique() == 5).all()


def test_groups_share_a_fold_and_so_do_groups_that_share_a_copy():
    rng = np.random.default_rng(0)
    patients = np.arange(40).repeat(4)
    X = rng.normal(size=(160, 3))
    X[80::4] = X[:80:4]
    folds = deal(X, patients % 2, [f"patient {number}" for number in patients])
    assert stay_together(folds, patients % 20)
    assert np.bincount(folds).tolist() == [32] * 5


def test_rows_with_no_group_are_not_one_group():
    X = np.random.default_rng(0).normal(size=(50, 2))
    assert np.bincount(deal(X, np.arange(50) % 2, [None] * 50)).tolist() == [10] * 5
