"""Which rows of a table are independent observations, and which only repeat one.

A *pattern* is a row's cells with its label. Patterns repeat by chance in a table of a few
categorical columns, and each repeat is then an observation. A repeat that chance does not explain
is a copy: it adds weight to its pattern, and must never be held out apart from it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..tables.encoding import Cells

# A pattern is rare if a table of this many distinct rows is expected to hold it less often.
_RARE_COUNT = 0.1
# Columns are seldom independent, so a pattern may be this many times commoner than if they were.
_DEPENDENCE_FACTOR = 4.0
# With fewer patterns, their counts may share a factor by chance or by design.
_FEWEST_PATTERNS_FOR_FACTOR = 20
# Rows for one pattern and no more: enough to spread it evenly over the folds.
_MOST_ROWS_PER_PATTERN = 30
# Copies join groups unless one group would then hold more than this share of the rows.
_LARGEST_JOINED_SHARE = 0.5


@dataclass(frozen=True)
class Sample:
    """Training rows with copies merged, in an order that depends on their content alone."""

    cells: Cells
    labels: np.ndarray
    weights: np.ndarray
    """In observations, so about one for each row."""
    groups: np.ndarray
    """Rows with the same number must share a fold."""
    rows: np.ndarray
    """Each row's position in X."""
    index: pd.Index
    """Each row's label in X's index."""
    unit: float
    """The weight, as the user gave it, of one observation."""

    def take(self, rows: Any) -> "Sample":
        return Sample(
            cells=self.cells.take(rows),
            labels=self.labels[rows],
            weights=self.weights[rows],
            groups=self.groups[rows],
            rows=self.rows[rows],
            index=self.index[rows],
            unit=self.unit,
        )


@dataclass(frozen=True)
class _Patterns:
    of_row: np.ndarray
    first_rows: np.ndarray
    weights: np.ndarray
    n_observations: np.ndarray
    unit: float


def merge_copies(
    cells: Cells,
    labels: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray | None,
    index: pd.Index,
) -> Sample:
    """One row for each observation; with groups, one for each pattern in each group."""
    scale = min(weights.mean(), 1)  # on average, a row is at least one observation
    weights = weights / scale
    patterns = _find_patterns(cells, labels, weights)
    if groups is None:
        n_rows = np.minimum(patterns.n_observations, _MOST_ROWS_PER_PATTERN)
        rows = patterns.first_rows.repeat(n_rows)
        merged_weights = (patterns.weights / n_rows).repeat(n_rows)
        merged_groups = np.arange(len(rows))
    else:
        pairs = patterns.of_row * (groups.max() + 1) + groups
        _, rows, pair_of_row = np.unique(pairs, return_index=True, return_inverse=True)
        merged_weights = np.bincount(pair_of_row, weights) / patterns.unit
        merged_groups = _join_groups(groups, patterns)[rows]
    return Sample(
        cells=cells.take(rows),
        labels=labels[rows],
        weights=merged_weights,
        groups=merged_groups,
        rows=rows,
        index=index[rows],
        unit=patterns.unit * scale,
    )


def find_units(cells: Cells, labels: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """A number for each row, shared by the rows that are not independent of each other."""
    patterns = _find_patterns(cells, labels, np.ones(len(labels)))
    if groups is not None:
        return _join_groups(pd.factorize(groups)[0], patterns)
    repeat = pd.Series(patterns.of_row).groupby(patterns.of_row).cumcount().to_numpy()
    first_units = patterns.n_observations.cumsum() - patterns.n_observations
    return first_units[patterns.of_row] + repeat % patterns.n_observations[patterns.of_row]


def _find_patterns(cells: Cells, labels: np.ndarray, weights: np.ndarray) -> _Patterns:
    keys = _sort_keys(cells, labels)
    _, first_rows, of_row = np.unique(keys, return_index=True, return_inverse=True)
    totals: np.ndarray = np.bincount(of_row, weights)
    unit = _common_factor(totals)
    totals = totals / unit
    n_observations = np.ones(len(totals), np.intp)
    if (totals != 1).any():
        chances = _chances(cells.values, first_rows, totals)
        rare = chances * len(totals) < _RARE_COUNT
        # Chance does not repeat the rare patterns, so their weight is that of one observation.
        rare_weight = totals[rare].mean() if rare.any() else 1.0
        totals = totals / rare_weight
        unit *= rare_weight
        explained = np.minimum(totals, _DEPENDENCE_FACTOR * chances * totals.sum())
        n_observations = np.maximum(np.rint(explained), 1).astype(np.intp)
    return _Patterns(of_row, first_rows, totals, n_observations, unit)


def _sort_keys(cells: Cells, labels: np.ndarray) -> np.ndarray:
    """Each row as a string of bytes that sorts as its numbers do, whatever their units."""
    numbers = np.empty((len(labels), cells.values.shape[1] + 1))
    numbers[:, -1] = labels
    np.add(cells.values, 0.0, out=numbers[:, :-1])  # adding zero turns -0.0 into 0.0
    np.copyto(numbers[:, :-1], np.inf, where=cells.gaps)
    bits = numbers.view(np.int64)
    # IEEE floats sort as unsigned integers once negatives are inverted and positives get a sign.
    flips = bits >> 63
    flips |= np.iinfo(np.int64).min
    bits ^= flips
    big_endian = bits.astype(">i8")
    return big_endian.view(f"S{big_endian[0].nbytes}").ravel()


def _common_factor(totals: np.ndarray) -> float:
    """How many times the table as a whole was copied."""
    are_counts = (totals % 1 == 0).all() and totals.max() < np.iinfo(np.int64).max
    if len(totals) < _FEWEST_PATTERNS_FOR_FACTOR or not are_counts:
        return 1.0
    return float(np.gcd.reduce(totals.astype(np.int64)))


def _chances(values: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The probability of each of these rows if the columns were independent."""
    shares = weights / weights.sum()
    chances = np.ones(len(rows))
    for column in values.T:
        levels = pd.factorize(column[rows], use_na_sentinel=False)[0]
        chances *= np.bincount(levels, shares)[levels]
        if chances.max() * len(rows) < _RARE_COUNT / _DEPENDENCE_FACTOR:
            break  # every row is rare already, and more columns only make it rarer
    return chances


def _join_groups(groups: np.ndarray, patterns: _Patterns) -> np.ndarray:
    """Groups that hold copies of one row become one group."""
    is_copy = patterns.n_observations[patterns.of_row] == 1
    original_groups = groups[patterns.first_rows[patterns.of_row]]
    links = (groups[is_copy], original_groups[is_copy])
    n_groups = groups.max() + 1
    graph = sparse.coo_array((np.ones(is_copy.sum()), links), (n_groups, n_groups))
    joined = connected_components(graph, directed=False)[1][groups]
    largest_share = np.bincount(joined).max() / len(joined)
    return joined if largest_share <= _LARGEST_JOINED_SHARE else groups
