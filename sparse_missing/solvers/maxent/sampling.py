"""Drawing from discrete distributions, and writing the draws into a table's gaps."""

import numpy as np

from ...runtime.buffers import read_only
from ...runtime.compiling import kernel
from .lookup import CODE, NO_VALUE


def quantiles(chances: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """(n_distributions, n_levels): the outcome at each level of each distribution.

    `chances` is (n_outcomes, n_distributions), in any scale. `levels` rise from 0 to 1, and are
    either the same for all distributions or one row for each.

    >>> quantiles(np.array([[1.0], [0.0], [3.0]]), np.array([0.1, 0.3, 0.9])).tolist()
    [[0, 2, 2]]
    """
    reaches = levels * chances.sum(axis=0)[:, None]
    outcomes = np.empty(reaches.shape, np.intp)
    _search(read_only(chances, np.float32), read_only(reaches), outcomes)
    return outcomes


def fill_gaps(columns: np.ndarray, stock: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """(n_columns, n_rows * n_draws): each row repeated, with `stock[column, pick]` in its gaps.

    `columns` is (n_columns, n_rows) of codes, and `picks` is (n_rows, n_draws).
    """
    filled = np.empty((len(columns), *picks.shape), CODE)
    _fill(read_only(columns, CODE), read_only(stock, CODE), read_only(picks, np.uint32), filled)
    return filled.reshape(len(columns), -1)


@kernel
def _search(chances: np.ndarray, reaches: np.ndarray, outcomes: np.ndarray) -> None:
    last = len(chances) - 1
    for which in range(len(reaches)):
        outcome = 0
        reached = float(chances[0, which])
        for level in range(reaches.shape[1]):
            while reached <= reaches[which, level] and outcome < last:
                outcome += 1
                reached += chances[outcome, which]
            outcomes[which, level] = outcome


@kernel
def _fill(columns: np.ndarray, stock: np.ndarray, picks: np.ndarray, filled: np.ndarray) -> None:
    n_rows, n_draws = picks.shape
    for column in range(len(columns)):
        choices = stock[column]
        for row in range(n_rows):
            code = columns[column, row]
            if code == NO_VALUE:
                for draw in range(n_draws):
                    filled[column, row, draw] = choices[picks[row, draw]]
            else:
                for draw in range(n_draws):
                    filled[column, row, draw] = code
