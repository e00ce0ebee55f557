"""What may happen to a row's class probabilities once its gaps are known.

`predict` turns cells into probabilities, and `draws` are (n_rows, n_draws, n_columns) of equally
likely completions.
"""

import numpy as np
from scipy.special import rel_entr
from scipy.stats import rankdata

from ..tables.encoding import Cells
from .explanation import Predict, rows_per_batch

# Each distinct value of a gap costs a prediction, so a few quantiles stand for a number.
_VALUES_PER_NUMBER = 4
# In log-odds. A range is widened by this, so that rounding cannot put its own ends outside it.
_ROUNDING = 1e-5


def probability_range(
    predict: Predict, cells: Cells, draws: np.ndarray, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each row and class, the central share `level` of the completions' probabilities."""
    n_rows, n_draws, n_columns = draws.shape
    # An unknown category is no gap: it will still be unknown when the gaps are filled.
    values = np.where(cells.gaps[:, None], draws, cells.values[:, None]).reshape(-1, n_columns)
    outcomes = predict(Cells(values, np.zeros(values.shape, bool))).reshape(n_rows, n_draws, -1)
    outcomes = np.sort(outcomes.transpose(0, 2, 1))
    tail = (1 - level) / 2
    low = _mid_quantile(outcomes, tail)
    high = _mid_quantile(outcomes, 1 - tail)
    return low - _ROUNDING * low * (1 - low), high + _ROUNDING * high * (1 - high)


def _mid_quantile(ordered: np.ndarray, level: float) -> np.ndarray:
    """Parzen's quantile of sorted values, in which equal values stand at their middle rank.

    A few categorical gaps have few outcomes. An ordinary quantile takes in all of the outcome on
    which it falls, and its ranges hold far more than was asked.
    """
    n_draws = ordered.shape[-1]
    positions = (rankdata(ordered, axis=-1) - 0.5) / n_draws
    n_below = (positions < level).sum(axis=-1, keepdims=True)
    neighbours = np.clip(n_below + np.array([-1, 0]), 0, n_draws - 1)
    lower, upper = np.moveaxis(np.take_along_axis(ordered, neighbours, -1), -1, 0)
    start, stop = np.moveaxis(np.take_along_axis(positions, neighbours, -1), -1, 0)
    share = (level - start) / np.where(stop > start, stop - start, 1)
    return lower + share * (upper - lower)


def information(
    predict: Predict, cells: Cells, draws: np.ndarray, is_number: np.ndarray
) -> np.ndarray:
    """For each gap, the mutual information in bits between its value and the class.

    That is how far the class probabilities are expected to move (in KL divergence) once the
    cell is filled in. Other cells get NaN.
    """
    gap_rows, gap_columns = np.nonzero(cells.gaps)
    gap_of_value, values, chances = _distinct_values(
        draws[gap_rows, :, gap_columns], is_number[gap_columns]
    )
    outcomes = predict_with(
        predict, cells, gap_rows[gap_of_value], gap_columns[gap_of_value], values
    )
    firsts = np.flatnonzero(np.diff(gap_of_value, prepend=-1))
    expected = np.add.reduceat(chances[:, None] * outcomes, firsts)
    divergences = rel_entr(outcomes, expected[gap_of_value]).sum(axis=1) / np.log(2)
    bits = np.full(cells.gaps.shape, np.nan)
    bits[cells.gaps] = np.maximum(np.add.reduceat(chances * divergences, firsts), 0)
    return bits


def _distinct_values(
    draws: np.ndarray, is_number: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From (n_gaps, n_draws): the gap that each distinct value is of, the value, its chance."""
    draws = np.sort(draws)
    stride = draws.shape[1] // _VALUES_PER_NUMBER
    draws[is_number] = draws[is_number, stride // 2 :: stride].repeat(stride, axis=1)
    starts = np.flatnonzero(np.diff(draws, prepend=np.nan) != 0)
    counts = np.diff(starts, append=draws.size)
    return starts // draws.shape[1], draws.ravel()[starts], counts / draws.shape[1]


def predict_with(
    predict: Predict, cells: Cells, rows: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """The probabilities of each listed row, once its cell in the listed column has the value."""
    step = rows_per_batch(cells.values.shape[1])
    outcomes = []
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        changed = cells.take(rows[part])
        places = (np.arange(len(changed.values)), columns[part])
        changed.values[places] = values[part]
        changed.gaps[places] = False
        outcomes.append(predict(changed))
    return np.concatenate(outcomes)
