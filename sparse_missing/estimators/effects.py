"""How a model's answer depends on one column, on average over rows."""

import numpy as np

from ..tables.encoding import Cells
from .explanation import Predict
from .outlook import predict_with

# Rows to average over: they fix a mean probability to within a few points.
_MOST_ROWS = 300
# Values of the column: as many as a plot can show apart.
_MOST_VALUES = 25


def some_rows(n_rows: int, most: int) -> np.ndarray:
    """A random sample, and the same one each time."""
    return np.random.default_rng(0).permutation(n_rows)[:most]


def partial_dependence(
    predict: Predict, cells: Cells, place: int, is_number: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Typical values of a column, and the rows' mean probabilities were it set to each."""
    values = _typical_values(cells.values[:, place], is_number)
    rows = some_rows(len(cells.values), _MOST_ROWS)
    outcomes = predict_with(
        predict,
        cells,
        rows=np.tile(rows, len(values)),
        columns=np.full(len(rows) * len(values), place),
        values=values.repeat(len(rows)),
    )
    return values, outcomes.reshape(len(values), len(rows), -1).mean(axis=1)


def _typical_values(column: np.ndarray, is_number: bool) -> np.ndarray:
    """All the values if they are few; or else a number's quantiles, or the commonest levels."""
    seen = column[~np.isnan(column)]
    distinct, counts = np.unique(seen, return_counts=True)
    if len(distinct) <= _MOST_VALUES:
        return distinct
    if is_number:
        middles = (np.arange(_MOST_VALUES) + 0.5) / _MOST_VALUES
        return np.unique(np.quantile(seen, middles, method="nearest"))
    return np.sort(distinct[np.argsort(-counts, kind="stable")[:_MOST_VALUES]])
