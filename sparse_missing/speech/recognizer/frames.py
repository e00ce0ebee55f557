"""The recogniser's view of a wave: mel frames 20 ms apart, of which some may be missing."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.interpolate import CubicSpline

from ..audio import RATE
from ..features import HOP, N_BANDS, band_edges, mel_power

STEP = 2 * HOP  # samples between frames
FRAME_SECONDS = STEP / RATE
LAG = 2  # frames between the two halves of a pair; pairs carry how the spectrum moves
PAIR_SIZE = 2 * N_BANDS
_ANTI_ALIAS = (0.25, 0.5, 0.25)  # averages 10 ms frames before every other one is dropped
_PEAK_FRAMES = 5  # 100 ms, the core of a vowel
_LOG_FLOOR = -9.0  # below the peak level; fainter cells hold the room, not the word
_FLAT_BELOW_HZ = 250  # loudness does not favour still lower bands, which hold rumble
_UNIT_WEIGHT_HZ = 500  # about the first formant


class Frames(NamedTuple):
    power: np.ndarray
    """(23, n_frames). A missing frame holds a guess from its neighbours."""
    is_present: np.ndarray

    @property
    def n_frames(self) -> int:
        return len(self.is_present)

    def crop(self, span: slice) -> "Frames":
        return Frames(self.power[:, span], self.is_present[span])

    def sounding(self) -> slice:
        """Without missing frames at the ends, which say nothing about the noise."""
        present = np.flatnonzero(self.is_present)
        return slice(int(present[0]), int(present[-1]) + 1)


def halve_rate(values: np.ndarray) -> np.ndarray:
    """From frames 10 ms apart, along the last axis, to frames 20 ms apart."""
    return ndimage.convolve1d(values, _ANTI_ALIAS)[..., ::2]


def frame_power(wave: np.ndarray) -> np.ndarray:
    return halve_rate(mel_power(wave))


def loudness(power: np.ndarray) -> np.ndarray:
    """Each frame's summed power, with half of the pre-emphasis undone."""
    return (_UNIT_WEIGHT_HZ / band_edges()[1:-1].clip(min=_FLAT_BELOW_HZ)) @ power


def peak_level(power: np.ndarray) -> float:
    """The loudness of the loudest 100 ms."""
    return float(np.convolve(loudness(power), np.ones(_PEAK_FRAMES)).max() / _PEAK_FRAMES)


def log_floor(power: np.ndarray) -> float:
    """The power to add to every cell before taking logarithms."""
    return peak_level(power) * np.exp(_LOG_FLOOR)


def pair(logs: np.ndarray, before: np.ndarray) -> np.ndarray:
    """(46, n_frames): the frame 40 ms earlier above each frame. `before` precedes the first."""
    lead = np.repeat(before[:, None], LAG, axis=1)
    return np.vstack([np.hstack([lead, logs])[:, :-LAG], logs])


def shift(span: slice, n_frames: int) -> slice:
    return slice(span.start + n_frames, span.stop + n_frames)


def widen(span: slice, n_frames: int, limit: int) -> slice:
    """The span with `n_frames` more on each side, within 0 and `limit`."""
    return slice(max(span.start - n_frames, 0), min(span.stop + n_frames, limit))


def smooth_covariance(width_bands: float) -> np.ndarray:
    """(23, 23): the covariance of a smooth change of spectrum, such as another microphone's."""
    bands = np.arange(N_BANDS)
    return np.exp(-0.5 * ((bands[:, None] - bands) / width_bands) ** 2)


def warp_matrix(log_factor: float) -> np.ndarray:
    """(23, 23): scales a log spectrum's frequencies, as a vocal tract of another length does."""
    centres = band_edges()[1:-1]
    sources = np.clip(centres * np.exp(log_factor), centres[0], centres[-1])
    return CubicSpline(centres, np.eye(N_BANDS))(sources)
