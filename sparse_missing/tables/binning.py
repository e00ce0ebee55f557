"""Cells as small whole numbers, and the features that MaxEnt models build on them."""

from typing import Any

import numpy as np
from scipy import sparse

NO_VALUE = 255
_DENSE_CELLS = 8_000_000


class Bins:
    """Each category keeps its levels; each number is cut into at most `most_bins` ranges.

    The bins of all columns are laid end to end: column j owns `starts[j]:starts[j + 1]`.
    """

    def __init__(self, values: np.ndarray, n_levels: np.ndarray, most_bins: int) -> None:
        self.ordered = n_levels == 0
        self.edges: dict[int, np.ndarray] = {}
        centres, counts = [np.empty(0)], [np.empty(0)]
        for place, column in enumerate(values.T):
            seen = column[~np.isnan(column)]
            if self.ordered[place]:
                self.edges[place], centre, count = _cut(seen, most_bins)
            else:
                count = np.bincount(seen.astype(np.intp), minlength=n_levels[place])
                centre = np.arange(len(count), dtype=float)
            centres.append(centre)
            counts.append((count + 1e-3) / (count + 1e-3).sum())
        self.starts = np.cumsum([len(centre) for centre in centres])
        self.centres, self.shares = np.concatenate(centres), np.concatenate(counts)

    def codes(self, values: np.ndarray) -> np.ndarray:
        codes = np.empty(values.shape, np.uint8)
        codes[:, ~self.ordered] = np.nan_to_num(values[:, ~self.ordered])
        for place, edges in self.edges.items():
            codes[:, place] = edges.searchsorted(values[:, place])
        codes[np.isnan(values)] = NO_VALUE
        return codes

    def one_hot(self, codes: np.ndarray, dtype: type = np.float64) -> sparse.csr_array:
        seen = codes != NO_VALUE
        bins = (codes + self.starts[:-1].astype(np.int32))[seen]
        ends = np.append(0, seen.sum(axis=1).cumsum()).astype(np.int32)
        return sparse.csr_array((np.ones(len(bins), dtype), bins, ends), (len(codes), self.size))

    @property
    def size(self) -> int:
        return int(self.starts[-1])

    @property
    def owners(self) -> np.ndarray:
        """The column of each bin."""
        return np.repeat(np.arange(len(self.ordered)), np.diff(self.starts))

    def hats(self, most_knots: int) -> tuple[sparse.csr_array, np.ndarray]:
        """(bins x knots) and each knot's column. A number interpolates knots spread by rank."""
        owners, sizes = self.owners, np.diff(self.starts)
        smooth = self.ordered & (sizes > most_knots)
        n_knots = np.where(smooth, most_knots, sizes)
        index = np.arange(self.size) - self.starts[owners]
        rank = self.shares.cumsum() - self.shares / 2 - owners
        # Half by rows and half by bins, so that a rare tail still gets knots of its own.
        rank = (rank + (index + 0.5) / sizes[owners]) / 2
        first, last = rank[self.starts[:-1]][owners], rank[self.starts[1:] - 1][owners]
        spread = (rank - first) / np.maximum(last - first, 1e-12) * (most_knots - 1 - 1e-6)
        position = np.where(smooth[owners], spread, index)
        knots = position.astype(np.intp) + np.append(0, n_knots.cumsum())[owners]
        above = position % 1
        rows = np.concatenate([np.arange(self.size), np.flatnonzero(above)])
        weights = np.concatenate([1 - above, above[above > 0]]).astype(np.float32)
        places = rows, np.concatenate([knots, knots[above > 0] + 1])
        basis = sparse.csr_array((weights, places), (self.size, n_knots.sum()))
        return basis, np.repeat(np.arange(len(sizes)), n_knots)

    def slopes(self) -> sparse.csr_array:
        """(bins x numeric columns): each bin's standard score."""
        owners = self.owners
        scaled = (
            self.centres / np.maximum.reduceat(abs(self.centres) + 1e-300, self.starts[:-1])[owners]
        )
        centred = scaled - np.bincount(owners, self.shares * scaled)[owners]
        spread = np.sqrt(np.bincount(owners, self.shares * centred**2))[owners]
        scores = np.clip(centred / (spread + 1e-300), -4, 4).astype(np.float32)
        places = np.arange(self.size), owners
        return sparse.csr_array((scores, places))[:, np.flatnonzero(self.ordered)]

    def features(self, codes: np.ndarray, basis: sparse.csr_array) -> Any:
        """one_hot @ basis, dense while that is small: BLAS is then several times faster."""
        product = self.one_hot(codes, np.float32) @ basis
        return product.toarray() if np.prod(product.shape) <= _DENSE_CELLS else product


def _cut(seen: np.ndarray, most_bins: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Edges between bins, and each bin's middle value and count."""
    distinct, counts = np.unique(seen if len(seen) else [0.0], return_counts=True)
    firsts = np.arange(len(distinct))
    if len(distinct) > most_bins:
        # A value shared by many rows, such as zero, must not use up the bins of the rest.
        effort = np.minimum(counts, 2 * counts.sum() / most_bins)
        groups = (effort.cumsum() - effort / 2) * most_bins // effort.sum()
        firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    middles = (firsts + np.append(firsts[1:], len(distinct)) - 1) // 2
    # Just off the midpoint, where a new value would fall to either side by rounding.
    edges = distinct[firsts[1:] - 1] * 0.4999 + distinct[firsts[1:]] * 0.5001
    return edges, distinct[middles], np.add.reduceat(counts, firsts)
