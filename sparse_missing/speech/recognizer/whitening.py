"""Kernels for Gaussians whose covariance blends a state's with the noise's, cell by cell.

With P = diag(presence), the covariance is P C P + (1 − P) N (1 − P) + diag(extra). Cholesky
elimination of [covariance | vectors] whitens the vectors on the way.
"""

from typing import Any, NamedTuple

import numpy as np

from ...runtime.buffers import aligned_empty, read_only, round_up
from ...runtime.compiling import helper, kernel
from ...runtime.lanes import load, store

_STRIP = 64  # columns that are eliminated together, in registers
_LEAST_PIVOT = np.float32(1e-4)  # against rounding in float32
_ONE = np.float32(1)


class Blend(NamedTuple):
    """Each Gaussian's covariance, by its parts."""

    covariances: np.ndarray
    """Of all states. `states` picks one for each Gaussian."""
    states: np.ndarray
    presence: np.ndarray
    noise: np.ndarray
    extra: np.ndarray


def mahalanobis(
    blend: Blend, means: np.ndarray, frames: np.ndarray, first: int, sizes: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Squared distances (n_sizes, n_gaussians, n_frames) and log determinants, of marginals.

    Each marginal covers as many dimensions as its entry of the rising `sizes`, from `first` on.
    """
    n_frames = frames.shape[1]
    squares = np.empty((len(sizes), len(means), n_frames), np.float32)
    pivots = np.empty((len(means), sizes[-1]), np.float32)
    inputs = read_only(means, np.float32), read_only(frames, np.float32)
    rows = _workspace(sizes[-1], n_frames)
    _measure(_typed(blend), *inputs, first, np.array(sizes), rows, pivots, squares)
    return squares, np.log(pivots).cumsum(axis=1).T[np.subtract(sizes, 1)]


def whiten(blend: Blend, vectors: np.ndarray) -> np.ndarray:
    """L⁻¹ V for each Gaussian's covariance L Lᵀ and its own (n_dimensions, n_vectors) V."""
    whitened = np.array(vectors, np.float32, order="C")
    _whiten(_typed(blend), whitened, _workspace(*vectors.shape[1:]))
    return whitened


def _typed(blend: Blend) -> Blend:
    return Blend(
        read_only(blend.covariances, np.float32),
        read_only(blend.states, np.intp),
        read_only(blend.presence, np.float32),
        read_only(blend.noise, np.float32),
        read_only(blend.extra, np.float32),
    )


def _workspace(size: int, n_vectors: int) -> np.ndarray:
    rows = aligned_empty((size, round_up(size + n_vectors, _STRIP)), np.float32)
    rows[:] = 0
    return rows


@helper
def _eliminate_row(blend: Blend, gaussian: int, first: int, rows: np.ndarray, i: int) -> Any:
    """Fills in row i of the covariance, takes the rows above out of it, and gives its pivot."""
    size, width = rows.shape
    row = rows[i]
    presence = blend.presence[gaussian, first:]
    speech = blend.covariances[blend.states[gaussian], first + i, first:]
    noise = blend.noise[first + i, first:]
    present = presence[i]
    absent = _ONE - present
    for j in range(size):
        row[j] = present * presence[j] * speech[j] + absent * (_ONE - presence[j]) * noise[j]
    row[i] += blend.extra[gaussian, first + i]
    for start in range(0, width, _STRIP):
        strip = load(rows, i * width + start, _STRIP)
        for k in range(i):
            strip -= rows[k, i] * load(rows, k * width + start, _STRIP)
        store(strip, rows, i * width + start)
    pivot = max(row[i], _LEAST_PIVOT)
    scale = _ONE / np.sqrt(pivot)
    for j in range(width):
        row[j] = row[j] * scale if j >= i else 0
    return pivot


@kernel
def _measure(
    blend: Blend,
    means: np.ndarray,
    frames: np.ndarray,
    first: int,
    sizes: np.ndarray,
    rows: np.ndarray,
    pivots: np.ndarray,
    squares: np.ndarray,
) -> None:
    size = len(rows)
    n_frames = frames.shape[1]
    for gaussian in range(len(means)):
        total = squares[-1, gaussian]
        for t in range(n_frames):
            total[t] = 0
        marginal = 0
        for i in range(size):
            residuals = rows[i, size:]
            cells = frames[first + i]
            mean = means[gaussian, first + i]
            for t in range(n_frames):
                residuals[t] = cells[t] - mean
            pivots[gaussian, i] = _eliminate_row(blend, gaussian, first, rows, i)
            for t in range(n_frames):
                total[t] += residuals[t] * residuals[t]
            if i + 1 == sizes[marginal]:
                for t in range(n_frames):
                    squares[marginal, gaussian, t] = total[t]
                marginal += 1


@kernel
def _whiten(blend: Blend, vectors: np.ndarray, rows: np.ndarray) -> None:
    n_gaussians, size, n_vectors = vectors.shape
    for gaussian in range(n_gaussians):
        for i in range(size):
            for j in range(n_vectors):
                rows[i, size + j] = vectors[gaussian, i, j]
            _eliminate_row(blend, gaussian, 0, rows, i)
            for j in range(n_vectors):
                vectors[gaussian, i, j] = rows[i, size + j]
