"""The recogniser's kernels: frames against noise-adapted codes, and exemplars against a clip."""

import numpy as np

from ...runtime.buffers import aligned_empty, read_only
from ...runtime.compiling import kernel
from ...runtime.lanes import add_scaled, store, zeros

_STRIP = 64
_WARP_PENALTY, _IMPOSSIBLE = np.float32(2.0), np.float32(-1e9)


def gaussian_distances(
    frames: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
    presence: np.ndarray,
    noise_covariance: np.ndarray,
    extra: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Squared Mahalanobis distances (2, n_codes, n_frames) and log determinants (2, n_codes).

    The first of each pair covers the first half of the dimensions, the second all of them. With
    P = diag(presence), a code's covariance is P C P + (1 − P) N (1 − P) + diag(extra).
    """
    size, n_frames = frames.shape
    width = -(-(size + n_frames) // _STRIP) * _STRIP
    squares = np.empty((2, len(means), n_frames), np.float32)
    pivots = np.empty(means.shape, np.float32)
    rows = aligned_empty((size, width), np.float32)
    rows[:] = 0
    inputs = frames, means, covariances, presence, noise_covariance, extra
    _eliminate(*(read_only(array, np.float32) for array in inputs), rows, pivots, squares)
    return squares, np.log(pivots).reshape(len(means), 2, -1).sum(axis=2).cumsum(axis=1).T


@kernel
def _eliminate(
    frames: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
    presences: np.ndarray,
    noise: np.ndarray,
    extra: np.ndarray,
    rows: np.ndarray,
    pivots: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Cholesky elimination of [covariance | frames − mean] whitens the frames on the way."""
    (size, n_frames), width, one = frames.shape, rows.shape[1], np.float32(1)
    for code in range(len(means)):
        presence, total = presences[code], squares[1, code]
        for t in range(n_frames):
            total[t] = 0
        for i in range(size):
            row, tail, speech, other = rows[i], rows[i, size:], covariances[code, i], noise[i]
            own, rest, mean, band = presence[i], one - presence[i], means[code, i], frames[i]
            for j in range(size):
                row[j] = own * presence[j] * speech[j] + rest * (one - presence[j]) * other[j]
            row[i] += extra[code, i]
            for t in range(n_frames):
                tail[t] = band[t] - mean
            for start in range(0, width, _STRIP):
                strip = add_scaled(zeros(rows, _STRIP), one, rows, i * width + start)
                for k in range(i):
                    strip = add_scaled(strip, -rows[k, i], rows, k * width + start)
                store(strip, rows, i * width + start)
            pivots[code, i] = max(row[i], np.float32(1e-4))
            scale = one / np.sqrt(pivots[code, i])
            for j in range(size + n_frames):
                row[j] = row[j] * scale if j >= i else 0
            for t in range(n_frames):
                total[t] += tail[t] * tail[t]
            if i == size // 2 - 1:
                for t in range(n_frames):
                    squares[0, code, t] = total[t]


def match(evidence: np.ndarray, codes: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The best sum of `evidence`, (n_codes, n_frames), along each exemplar's sequence of codes."""
    best = np.empty(len(ends) - 1, np.float32)
    _warp(*_buffers(evidence, codes, ends, 3), best)
    return best


def align(evidence: np.ndarray, codes: np.ndarray) -> tuple[int, np.ndarray]:
    """The first frame of one exemplar's best path, and its step at each frame from there on."""
    arguments = _buffers(evidence, codes, np.array([0, len(codes)]), len(codes) + 2)
    _warp(*arguments, np.empty(1, np.float32))
    padded, totals = arguments[0], arguments[3]
    step, frame, path = len(codes) - 1, int(totals[len(codes) + 1].argmax()), []
    while step >= 0 and frame >= 2:
        held = totals[step + 1, frame - 2] + padded[codes[step], frame - 1] - _WARP_PENALTY
        skipped = totals[step, frame - 1] - _WARP_PENALTY
        move = int(np.argmax([totals[step + 1, frame - 1], skipped, held]))
        path += [step] * (2 if move == 2 else 1)
        step, frame = step - (2 if move == 1 else 1), frame - (2 if move == 2 else 1)
    return max(frame - 1, 0), np.array(path[::-1], np.intp)


def _buffers(evidence: np.ndarray, codes: np.ndarray, ends: np.ndarray, depth: int) -> tuple:
    n_frames = evidence.shape[1]
    # Whole vectors only: two impossible frames in front, and enough behind.
    padded = np.full((len(evidence), 2 + -(-n_frames // 32) * 32), _IMPOSSIBLE)
    padded[:, 2 : 2 + n_frames] = evidence
    totals = np.empty((depth, padded.shape[1]), np.float32)
    return padded, read_only(codes, np.intp), read_only(ends, np.intp), totals


@kernel
def _warp(
    evidence: np.ndarray, codes: np.ndarray, ends: np.ndarray, totals: np.ndarray, best: np.ndarray
) -> None:
    """Dynamic time warping with free endpoints, at half to twice the exemplar's speed.

    Each frame of the clip counts once. `totals` is a ring of rows, two ahead of the step.
    """
    depth, width = totals.shape
    for exemplar in range(len(best)):
        for t in range(width):
            totals[0, t], totals[1, t] = _IMPOSSIBLE, 0
        now = totals[1]
        for step in range(ends[exemplar + 1] - ends[exemplar]):
            gains = evidence[codes[ends[exemplar] + step]]
            older, old, now = totals[step % depth], now, totals[(step + 2) % depth]
            now[0] = now[1] = _IMPOSSIBLE
            for t in range(width - 2):
                skipped, held = older[t + 1], old[t] + gains[t + 1]
                warped = (skipped if skipped > held else held) - _WARP_PENALTY
                now[t + 2] = gains[t + 2] + (warped if warped > old[t + 1] else old[t + 1])
        top = _IMPOSSIBLE
        for t in range(width):
            top = now[t] if now[t] > top else top
        best[exemplar] = top
