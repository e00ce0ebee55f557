"""Log-mel spectrograms. Waves are at 8 kHz; spectrograms are (bands, frames), 10 ms apart."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import fft, ndimage, signal

from .audio import RATE

N_BANDS, N_FRAMES, HOP = 23, 35, 80
FLOOR = 0.1
_CROPS = np.array([[0, 1], [0.12, 1], [0, 0.85]])
_WINDOW = signal.get_window("hann", 200)
_N_FFT, _PREEMPHASIS = 256, 0.97
_TELEPHONE_BAND = signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos")


@cache
def band_edges() -> np.ndarray:
    """In Hz; band i rises from edge i to its centre, edge i + 1, and falls to edge i + 2."""
    # librosa's own filters and STFT would compile numba kernels for 20 s on first use.
    from librosa import mel_frequencies

    return mel_frequencies(N_BANDS + 2, fmin=64, fmax=RATE / 2, htk=True)


@cache
def _filters() -> np.ndarray:
    bins, edges = fft.rfftfreq(_N_FFT, 1 / RATE), band_edges()
    return np.array([np.interp(bins, edges[i : i + 3], [0, 1, 0]) for i in range(N_BANDS)])


def _spectrum(wave: np.ndarray) -> np.ndarray:
    padded = np.zeros(len(wave) + len(_WINDOW))
    padded[len(_WINDOW) // 2 :][: len(wave)] = wave
    return fft.rfft(sliding_window_view(padded, len(_WINDOW))[::HOP] * _WINDOW, _N_FFT).T


def mel_power(wave: np.ndarray) -> np.ndarray:
    """Power in 23 mel bands of the pre-emphasised wave, in 25 ms windows."""
    spectrum = _spectrum(np.append(0, wave[1:] - _PREEMPHASIS * wave[:-1]))
    return _filters() @ (spectrum.real**2 + spectrum.imag**2)


def stretch(spectrogram: np.ndarray, n_frames: int = N_FRAMES) -> np.ndarray:
    """Interpolate to a fixed number of frames."""
    last = spectrogram.shape[1] - 1
    times = np.linspace(0, last, n_frames)
    before, share = times.astype(int), times % 1
    return (
        spectrogram[:, before] * (1 - share) + spectrogram[:, np.minimum(before + 1, last)] * share
    )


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


def find_word(wave: np.ndarray, floor_db: float = 30) -> slice:
    """The samples of a clean recording's word: those within `floor_db` of its loudest 10 ms.

    In a long clip a steady hiss raises that floor, and a far-off click is not part of the word.
    """
    power = ndimage.uniform_filter1d(
        np.square(wave - np.partition(wave, len(wave) // 2)[len(wave) // 2]), HOP, mode="constant"
    )
    floor = power.max() * 10 ** (-floor_db / 10)
    sounding = power[power > 1e-9 * power.max()]
    hiss = np.sort(sounding[::HOP])[len(sounding) * 3 // (20 * HOP)] if len(sounding) else 0.0
    if np.count_nonzero(sounding < 2 * hiss) > 0.3 * RATE:
        floor = np.clip(4 * hiss, floor, power.max() / 30)
    loud = np.flatnonzero(power >= floor)
    bursts = np.split(loud, np.flatnonzero(np.diff(loud) > 0.35 * RATE) + 1)
    word = max(bursts, key=lambda burst: power[burst].sum())
    audible = word[0] + np.flatnonzero(wave[word[0] : word[-1] + 1])
    return slice(int(audible[0]), int(audible[-1]) + 1) if len(audible) else slice(0, len(wave))


def band_level(wave: np.ndarray) -> float:
    """The RMS level in the telephone band, 300 to 3,400 Hz."""
    return float(signal.sosfilt(_TELEPHONE_BAND, wave).std())


def resynthesize(wave: np.ndarray, power: np.ndarray) -> np.ndarray:
    """The wave, filtered so that no cell of its `mel_power` is louder than `power`."""
    kept = np.minimum(power / (mel_power(wave) + 1e-300), 1)
    gains = _filters().T @ np.sqrt(kept) / np.maximum(_filters().sum(axis=0), 1e-9)[:, None]
    frames = fft.irfft((_spectrum(wave) * gains).T)[:, : len(_WINDOW)] * _WINDOW
    places = (np.arange(len(frames))[:, None] * HOP + np.arange(len(_WINDOW))).ravel()
    overlap = np.bincount(places, np.tile(_WINDOW**2, len(frames)))
    return (np.bincount(places, frames.ravel()) / (overlap + 1e-6))[len(_WINDOW) // 2 :][
        : len(wave)
    ]
