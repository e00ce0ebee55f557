"""Smooth features of binned columns, each as a matrix (n_bins, n_features).

They depend on the order of a column's values alone, so neither its units nor one wild cell matter.
"""

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from ..tables.binning import Bins

# Keeps the last bin just short of the last knot, so that it too has a knot on each side.
_SHORTFALL = 1e-6


def hats(bins: Bins, most_knots: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Hat functions over knots that are spread by rank, and each knot's column.

    A category, or a number with few values, has a knot for each bin.
    """
    sizes = np.diff(bins.starts)
    is_smooth = bins.is_number & (sizes > most_knots)
    n_knots = np.where(is_smooth, most_knots, sizes)
    codes = np.arange(bins.size) - bins.starts[bins.owners]
    between_knots = _positions(bins, codes) * (most_knots - 1 - _SHORTFALL)
    first_knots = n_knots.cumsum() - n_knots
    positions = np.where(is_smooth[bins.owners], between_knots, codes)
    lower_knots = positions.astype(np.intp) + first_knots[bins.owners]
    upper_weights = positions % 1
    between = np.flatnonzero(upper_weights)
    rows = np.concatenate([np.arange(bins.size), between])
    knots = np.concatenate([lower_knots, lower_knots[between] + 1])
    weights = np.concatenate([1 - upper_weights, upper_weights[between]]).astype(np.float32)
    basis = sparse.csr_array((weights, (rows, knots)), (bins.size, n_knots.sum()))
    return basis, np.repeat(np.arange(len(sizes)), n_knots)


def slopes(bins: Bins) -> sparse.csr_array:
    """For each number, its bins' normal scores: what a Gaussian column holds at the same ranks."""
    scores = ndtri(middle_ranks(bins)).astype(np.float32)
    basis = sparse.csr_array((scores, (np.arange(bins.size), bins.owners)))
    return basis[:, np.flatnonzero(bins.is_number)]


def middle_ranks(bins: Bins) -> np.ndarray:
    """The share of its column's values that lie below the middle of each bin."""
    below = bins.shares.cumsum() - bins.shares
    return below - below[bins.starts[bins.owners]] + bins.shares / 2


def _positions(bins: Bins, codes: np.ndarray) -> np.ndarray:
    """From 0 to 1 along each column: half by rows and half by bins, so a rare tail gets room."""
    sizes = np.diff(bins.starts)[bins.owners]
    ranks = middle_ranks(bins) + codes / sizes
    firsts = ranks[bins.starts[:-1]][bins.owners]
    lasts = ranks[bins.starts[1:] - 1][bins.owners]
    return (ranks - firsts) / np.where(sizes > 1, lasts - firsts, 1)
