"""Cells as small whole numbers, called codes."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..runtime.buffers import read_only
from ..runtime.compiling import kernel
from ..runtime.interrupts import check_interrupt
from ..solvers.maxent.lookup import CODE, NO_VALUE

__all__ = ["CODE", "NO_VALUE", "Bins"]

# Added to each bin's count, so that no bin is impossible.
_LEAST_COUNT = 1e-3
# An edge lies just off the middle of two values, where rounding could send a cell either way.
_EDGE_POSITION = 0.5001
# One value counts for at most this many bins, so that a common zero leaves bins for the rest.
_MOST_BINS_PER_VALUE = 2


class _Cut(NamedTuple):
    edges: np.ndarray
    centres: np.ndarray
    counts: np.ndarray


class Bins:
    """Each category keeps its levels; each number is cut into at most `most_bins` ranges.

    The bins of all columns are laid end to end: column j owns `starts[j]:starts[j + 1]`.

    >>> values = np.array([[1.0, 0], [2.0, 1], [30.0, 1], [40.0, np.nan]])
    >>> Bins(values, n_levels=np.array([0, 2]), most_bins=2).codes(values).tolist()
    [[0, 0], [0, 1], [1, 1], [1, 255]]
    """

    def __init__(self, values: np.ndarray, n_levels: np.ndarray, most_bins: int) -> None:
        self.is_number = n_levels == 0
        # Padded to a power of two, so that every search takes the same steps.
        self._edges = np.full((len(n_levels), 1 << (most_bins - 1).bit_length()), np.inf)
        cuts = []
        for place, column in enumerate(values.T):
            check_interrupt()
            if self.is_number[place]:
                cut = _cut_number(column, most_bins)
            else:
                cut = _count_levels(column, n_levels[place])
            self._edges[place, : len(cut.edges)] = cut.edges
            cuts.append(cut)
        self.starts = np.cumsum([0, *(len(cut.centres) for cut in cuts)])
        self.owners = np.repeat(np.arange(len(cuts)), np.diff(self.starts))
        """The column of each bin."""
        self.centres = np.concatenate([cut.centres for cut in cuts])
        """A value from the middle of each bin."""
        counts = np.concatenate([cut.counts for cut in cuts]) + _LEAST_COUNT
        self.shares = counts / np.bincount(self.owners, counts)[self.owners]
        """Each bin's share of its column's values."""

    @property
    def size(self) -> int:
        return int(self.starts[-1])

    def codes(self, values: np.ndarray) -> np.ndarray:
        """(n_rows, n_columns): each cell's bin within its column, or `NO_VALUE`."""
        return self.columns(values).T

    def columns(self, values: np.ndarray) -> np.ndarray:
        """The codes as (n_columns, n_rows), which is how the solvers read them."""
        columns = np.empty(values.shape[::-1], CODE)
        is_number = read_only(self.is_number, np.bool_)
        _encode(read_only(values), is_number, read_only(self._edges), columns)
        return columns

    def one_hot(self, codes: np.ndarray) -> sparse.csr_array:
        """(n_rows, n_bins)"""
        is_seen = codes != NO_VALUE
        bins = (codes + self.starts[:-1].astype(np.int32))[is_seen]
        ends = np.append(0, is_seen.sum(axis=1).cumsum()).astype(np.int32)
        return sparse.csr_array((np.ones(len(bins)), bins, ends), (len(codes), self.size))


def _count_levels(column: np.ndarray, n_levels: int) -> _Cut:
    counts = np.bincount(column[~np.isnan(column)].astype(np.intp), minlength=n_levels)
    return _Cut(np.empty(0), np.arange(len(counts), dtype=float), counts)


def _cut_number(column: np.ndarray, most_bins: int) -> _Cut:
    """Ranges that hold about as many rows each."""
    seen = column[~np.isnan(column)]
    distinct, counts = np.unique(seen if len(seen) else [0.0], return_counts=True)
    firsts = np.arange(len(distinct))
    if len(distinct) > most_bins:
        sizes = np.minimum(counts, _MOST_BINS_PER_VALUE * counts.sum() / most_bins)
        bins = np.floor((sizes.cumsum() - sizes / 2) * most_bins / sizes.sum())
        firsts = np.flatnonzero(np.diff(bins, prepend=-1))
    lasts = np.append(firsts[1:], len(distinct)) - 1
    edges = distinct[lasts[:-1]] * (1 - _EDGE_POSITION) + distinct[firsts[1:]] * _EDGE_POSITION
    return _Cut(edges, distinct[(firsts + lasts) // 2], np.add.reduceat(counts, firsts))


@kernel
def _encode(
    values: np.ndarray, is_number: np.ndarray, edges: np.ndarray, columns: np.ndarray
) -> None:
    """A binary search by arithmetic: a branch on each comparison would be mispredicted."""
    for row in range(len(values)):
        for column in range(len(columns)):
            value = values[row, column]
            if is_number[column]:
                code = 0
                step = edges.shape[1] // 2
                while step:
                    code += step * (edges[column, np.uintp(code + step - 1)] < value)
                    step //= 2
            else:
                code = int(value) if value >= 0 else 0
            columns[column, row] = code | (NO_VALUE * np.isnan(value))
