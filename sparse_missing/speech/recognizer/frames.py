"""The recogniser's view of a wave: log-mel frames 20 ms apart, each paired with an earlier one."""

import numpy as np
from scipy import ndimage

from ..features import HOP, N_BANDS, band_edges, mel_power

STEP, LAG = 2 * HOP, 2
SIZE = 2 * N_BANDS
_BANDS, _HALVES = np.tile(np.arange(N_BANDS), 2), np.repeat([0, 1], N_BANDS)
BAND_DISTANCE = abs(_BANDS[:, None] - _BANDS)
SAME_FRAME = _HALVES[:, None] == _HALVES
SMOOTH = np.exp(-0.5 * (BAND_DISTANCE / 4) ** 2)
"""The covariance of a smooth change of spectrum, such as another microphone's."""


def smoothed_power(wave: np.ndarray) -> np.ndarray:
    return ndimage.convolve1d(mel_power(wave / abs(wave).max()), [0.25, 0.5, 0.25])[:, ::2]


def loudness(power: np.ndarray) -> np.ndarray:
    """Each frame's summed power, with half of the pre-emphasis undone."""
    return (500 / band_edges()[1:-1]).clip(max=2) @ power


def peak_level(power: np.ndarray) -> float:
    """The loudness of the loudest 100 ms."""
    return float(ndimage.uniform_filter1d(loudness(power), 5, mode="constant").max())


def pair(logs: np.ndarray, before: np.ndarray | None = None) -> np.ndarray:
    """(46, n_frames): the frame 40 ms earlier above each frame. `before` precedes the first."""
    lead = np.repeat(logs[:, :1] if before is None else before[:, None], LAG, axis=1)
    return np.vstack([np.hstack([lead, logs])[:, :-LAG], logs])
