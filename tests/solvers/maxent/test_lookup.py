import numpy as np
import pytest

from sparse_missing.solvers.maxent.lookup import NO_VALUE, BinTable, tally
from sparse_missing.solvers.maxent.sampling import fill_gaps, quantiles

SIZES = np.array([1, 4, 250, 7])
STARTS = np.append(0, SIZES.cumsum())


def columns_and_one_hot(n_rows, rng):
    columns = rng.integers(SIZES[:, None], size=(len(SIZES), n_rows))
    columns[rng.random(columns.shape) < 0.3] = NO_VALUE
    blocks = [
        column[:, None] == np.arange(size) for column, size in zip(columns, SIZES, strict=True)
    ]
    return columns, np.hstack(blocks).astype(float)


@pytest.mark.parametrize(("n_rows", "n_outputs"), [(0, 2), (1, 1), (300, 16), (513, 37)])
def test_both_products_equal_those_of_the_one_hot_matrix(n_rows, n_outputs):
    rng = np.random.default_rng(n_rows)
    columns, one_hot = columns_and_one_hot(n_rows, rng)
    values = rng.normal(size=(STARTS[-1], n_outputs))
    amounts = rng.normal(size=(n_outputs, n_rows))
    np.testing.assert_allclose(
        BinTable(values, STARTS).sums(columns), (one_hot @ values).T, atol=1e-5
    )
    np.testing.assert_allclose(tally(columns, STARTS, amounts), one_hot.T @ amounts.T, atol=1e-4)


def test_even_levels_draw_each_outcome_as_often_as_its_chance():
    chances = np.random.default_rng(0).random((6, 20)) ** 3
    chances[[0, -1]] = 0
    outcomes = quantiles(chances, (np.arange(1000) + 0.5) / 1000)
    shares = np.array([np.bincount(row, minlength=6) for row in outcomes]).T / 1000
    np.testing.assert_allclose(shares, chances / chances.sum(axis=0), atol=1.1e-3)
    assert not shares[[0, -1]].any()


def test_only_gaps_are_filled():
    columns = np.array([[3, NO_VALUE], [NO_VALUE, 0]])
    stock = np.array([[10, 11, 12], [20, 21, 22]])
    filled = fill_gaps(columns, stock, picks=np.array([[0, 2], [1, 1]]))
    assert filled.tolist() == [[3, 3, 11, 11], [20, 22, 0, 0]]
