"""Log-mel spectrograms. Waves are at 8 kHz; spectrograms are (bands, frames), 10 ms apart."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import fft

from .audio import RATE
from .endpoints import find_word as find_word
from .levels import band_level as band_level

N_BANDS = 23  # as in the paper
N_FRAMES = 35  # as in the paper: every word is stretched to this length
HOP = 80  # samples, 10 ms
FLOOR = 0.1  # of power relative to the word's level; fainter cells all look like silence
_WINDOW_SAMPLES = 200  # 25 ms
_WINDOW = np.hanning(_WINDOW_SAMPLES + 1)[:-1]  # periodic
_N_FFT = 256
_PREEMPHASIS = 0.97  # tilts the spectrum up by 6 dB an octave, which evens out speech
_LOWEST_HZ = 64  # above mains hum
_MEL_KNEE_HZ = 700  # the mel scale is linear in log(1 + f / knee)
_CROPS = np.array([[0, 1], [0.12, 1], [0, 0.85]])  # as shares: whole, less onset, less tail
_TINY = 1e-300  # keeps silence from dividing by zero
_LEAST_OVERLAP = 1e-6  # of squared windows, which reach zero at the ends


@cache
def band_edges() -> np.ndarray:
    """In Hz; band i rises from edge i to its centre, edge i + 1, and falls to edge i + 2."""
    shifted = np.geomspace(_MEL_KNEE_HZ + _LOWEST_HZ, _MEL_KNEE_HZ + RATE / 2, N_BANDS + 2)
    return shifted - _MEL_KNEE_HZ


@cache
def _filters() -> np.ndarray:
    """(n_bands, n_bins) triangles."""
    bins = fft.rfftfreq(_N_FFT, 1 / RATE)
    edges = band_edges()
    return np.array([np.interp(bins, edges[i : i + 3], [0, 1, 0]) for i in range(N_BANDS)])


def _spectrum(wave: np.ndarray) -> np.ndarray:
    """(n_bins, n_frames); frame t is centred on sample t × HOP."""
    margin = np.zeros(_WINDOW_SAMPLES // 2)
    frames = sliding_window_view(np.concatenate([margin, wave, margin]), _WINDOW_SAMPLES)[::HOP]
    return fft.rfft(frames * _WINDOW, _N_FFT).T


def mel_power(wave: np.ndarray) -> np.ndarray:
    """Power in 23 mel bands of the pre-emphasised wave, in 25 ms windows."""
    spectrum = _spectrum(np.append(0, wave[1:] - _PREEMPHASIS * wave[:-1]))
    return _filters() @ (spectrum.real**2 + spectrum.imag**2)


def stretch(spectrogram: np.ndarray, n_frames: int = N_FRAMES) -> np.ndarray:
    """Interpolate to a fixed number of frames."""
    last = spectrogram.shape[1] - 1
    times = np.linspace(0, last, n_frames)
    before = times.astype(int)
    after = np.minimum(before + 1, last)
    share = times - before
    return spectrogram[:, before] * (1 - share) + spectrogram[:, after] * share


def compress(power: np.ndarray) -> np.ndarray:
    """log(1 + power / floor), for power relative to the word's level. Silence is zero."""
    return np.log1p(power / FLOOR)


def expand(features: np.ndarray) -> np.ndarray:
    """The inverse of `compress`."""
    return FLOOR * np.expm1(np.maximum(features, 0))


def log_mel(wave: np.ndarray) -> np.ndarray:
    """A clean word as (23, 35) features that neither its volume nor its margins change."""
    return compress(stretch(_word_power(wave)))


def exemplar_rows(waves: Iterable[np.ndarray], labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Three rows of 805 cells for each clean word, and their labels.

    The word comes whole, without its onset and without its tail, since recordings differ in how
    much of a faint consonant they keep.
    """
    rows = []
    for wave in waves:
        power = _word_power(wave)
        for start, stop in np.rint(_CROPS * power.shape[1]).astype(int):
            rows.append(compress(stretch(power[:, start:stop])).ravel())
    return np.array(rows), np.repeat(labels, len(_CROPS))


def _word_power(wave: np.ndarray) -> np.ndarray:
    word = wave[find_word(wave)]
    return mel_power(word / band_level(word))


def resynthesize(wave: np.ndarray, power: np.ndarray) -> np.ndarray:
    """The wave, filtered so that no cell of its `mel_power` is louder than `power`."""
    band_gains = np.sqrt(np.minimum(power / (mel_power(wave) + _TINY), 1))
    coverage = _filters().sum(axis=0)[:, None]
    bin_gains = _filters().T @ band_gains / (coverage + _TINY)
    frames = fft.irfft((_spectrum(wave) * bin_gains).T)[:, :_WINDOW_SAMPLES]
    return _overlap_add(frames)[: len(wave)]


def _overlap_add(frames: np.ndarray) -> np.ndarray:
    """The wave whose windowed frames are nearest to these, by least squares."""
    starts = HOP * np.arange(len(frames))
    places = (starts[:, None] + np.arange(_WINDOW_SAMPLES)).ravel()
    total = np.bincount(places, (frames * _WINDOW).ravel())
    overlap = np.bincount(places, np.tile(_WINDOW**2, len(frames)))
    return (total / (overlap + _LEAST_OVERLAP))[_WINDOW_SAMPLES // 2 :]
