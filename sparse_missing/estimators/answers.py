"""Answers about one row, from any function that turns cells into class probabilities."""

from collections.abc import Callable

import numpy as np
from scipy.special import rel_entr

from ..tables.encoding import Cells

Predict = Callable[[Cells], np.ndarray]
_MOST_CELLS = 2_000_000


def log_odds(probabilities: np.ndarray, label: int) -> np.ndarray:
    others = np.delete(probabilities, label, axis=-1).sum(axis=-1)
    return np.log(probabilities[..., label] + 1e-300) - np.log(others + 1e-300)


def attribute(predict: Predict, row: Cells, label: int) -> tuple[np.ndarray, float]:
    """Each cell's Shapley share of the class's log-odds, and the log-odds with nothing known.

    Cells are revealed in a few fixed orders and their reverses; the shares sum exactly.
    """
    n_columns, rng = len(row.values), np.random.default_rng(0)
    orders = np.array([rng.permutation(n_columns) for _ in range(np.clip(24 // n_columns, 1, 3))])
    turns = np.concatenate([orders, n_columns - 1 - orders])
    order, step = np.divmod(np.arange(len(turns) * (n_columns + 1)), n_columns + 1)
    odds = []
    for part in np.array_split(np.arange(len(step)), -(-len(step) * n_columns // _MOST_CELLS)):
        known = turns[order[part]] < step[part, None]
        cells = Cells(np.where(known, row.values, np.nan), known & row.gaps)
        odds.append(log_odds(predict(cells), label))
    paths = np.concatenate(odds).reshape(len(turns), -1)
    return np.take_along_axis(np.diff(paths), turns, axis=1).mean(axis=0), float(paths[0, 0])


def information(predict: Predict, cells: Cells, plausible: np.ndarray) -> np.ndarray:
    """For each gap, the mutual information in bits between its value and the class.

    That is how far the class probabilities are expected to move (in KL divergence) once the
    cell is filled in. `plausible` is (n_rows, n_columns, n_draws), sorted along the draws.
    """
    bits = np.full(cells.gaps.shape, np.nan)
    distinct = np.diff(plausible, prepend=-np.inf) > 0
    rows, places, draws = np.nonzero(distinct & cells.gaps[:, :, None])
    if not len(rows):
        return bits
    chances = (np.append(draws[1:], 0) - draws - 1) % plausible.shape[2] + 1
    outcomes = []
    for part in np.array_split(
        np.arange(len(rows)), -(-len(rows) * plausible.shape[1] // _MOST_CELLS)
    ):
        trial, at = cells.take(rows[part]), (np.arange(len(part)), places[part])
        trial.values[at], trial.gaps[at] = plausible[rows[part], places[part], draws[part]], False
        outcomes.append(predict(trial))
    after, firsts = np.concatenate(outcomes), np.flatnonzero(draws == 0)
    shares = chances / plausible.shape[2]
    expected = np.add.reduceat(shares[:, None] * after, firsts)[np.cumsum(draws == 0) - 1]
    moves = shares * rel_entr(after, expected).sum(axis=1) / np.log(2)
    bits[cells.gaps] = np.maximum(np.add.reduceat(moves, firsts), 0)
    return bits
