"""Damage that shows in the wave itself. Dropouts and knocks are missing; clipped peaks, bounds."""

import numpy as np
from scipy import fft, ndimage

from ..features import HOP, mel_power
from .frames import Frames, halve_rate

_NEAR_PEAK = 0.7  # of the peak; few samples of undamaged speech lie above
_LEAST_CLIPPED_SHARE = 0.01  # of the samples, near the peak
_RIPPLE = 0.07  # of the ceiling: resampling and compression leave a flat top uneven
_BELOW_CEILING = 0.65  # of the ceiling; from here up, undamaged speech grows steadily rarer
_LEAST_PILE_UP = 0.8  # 94% of clean words stay below it, and 99% clipped by 12 dB pass it
_DECLIP_HOP = 128  # samples, half of a 32 ms window
_DECLIP_WINDOW = np.sin(np.linspace(0, np.pi, 2 * _DECLIP_HOP, endpoint=False, dtype=np.float32))
_DECLIP_THRESHOLDS = np.geomspace(20, 1, 30, dtype=np.float32)  # from strong partials to faint ones
_DECLIP_MOMENTUM = np.float32(0.9)  # without it, ten times the steps are needed

_SILENCE = 1e-4  # of the peak: a few steps of 16-bit audio
_SHORTEST_DROPOUT = 65  # samples, 8 ms; a wave does not stay at zero for so long
_WINDOW_ENERGY = np.hanning(201) ** 2 / np.sum(np.hanning(201) ** 2)  # of a 25 ms frame, by sample
_LEAST_COVERAGE = 0.4  # of a window; with less sound than this, its spectrum is mostly splatter
_LEAST_WEIGHT = 0.2  # of a 20 ms frame: one of its three windows
_LONGEST_BRIDGE = 11  # frames; a longer gap says nothing of what it held
_QUIET_QUANTILE = 0.1  # of each band over time, which fills such a gap

_KNOCK_WINDOWS = 11  # 110 ms: a knock dies sooner, and a vowel lasts longer
_KNOCK_CONTEXT_WINDOWS = 201  # 2 s, within which a knock is louder than anything sustained
_KNOCK_PEAK_WINDOWS = 5  # 50 ms: a knock falls at once, where even a short vowel has a flat top
_KNOCK_PEAK_RISE = 1.8  # log power, over what lasts for that long
_KNOCK_OVER_SUSTAINED = 0.8  # log power; the burst of a "t" or "k" stays below its vowel
_KNOCK_TAIL_RISE = 0.6  # log power; a knock lasts until it has fallen to this
_KNOCK_TAIL_WINDOWS = 4
_LOWEST_KNOCK_BAND = 4  # below it, the voice outweighs a knock
_FAINTEST = 1e-12  # power at full scale, which keeps logarithms finite


def masked_frames(wave: np.ndarray) -> Frames:
    """The frames of a wave at full scale, less those that a dropout or a knock has spoilt."""
    wave = declip(wave / max(abs(wave).max(), np.finfo(float).tiny))
    coverage = _coverage(wave)
    power = mel_power(wave) / np.maximum(coverage, _LEAST_COVERAGE) + _FAINTEST
    weights = np.where(coverage > _LEAST_COVERAGE, coverage, 0)
    if weights.any():
        weights[_find_knocks(_bridge(power, weights > 0))] = 0
    frame_weights = halve_rate(weights)
    is_present = frame_weights > _LEAST_WEIGHT
    power = halve_rate(power * weights) / np.maximum(frame_weights, _LEAST_WEIGHT) + _FAINTEST
    return Frames(_fill(power, is_present) if is_present.any() else power, is_present)


def clipped_share(wave: np.ndarray) -> float:
    """Of the samples. It is zero unless they lie densely at a ceiling, against just below it."""
    sizes = abs(wave) / _find_ceiling(wave)
    edges = np.array([_BELOW_CEILING, 1 - _RIPPLE, 1 + _RIPPLE])
    below, around = np.histogram(sizes, edges)[0] / np.diff(edges)
    return float(np.mean(sizes > 1 - _RIPPLE)) if around > _LEAST_PILE_UP * below else 0.0


def _find_ceiling(wave: np.ndarray) -> float:
    """The level at which the wave may have been clipped, or infinity if few samples are near it."""
    sizes = abs(wave)
    near_peak = sizes[sizes > _NEAR_PEAK * sizes.max()]
    is_crowded = len(near_peak) >= _LEAST_CLIPPED_SHARE * len(wave)
    return float(np.median(near_peak)) if is_crowded else np.inf


def declip(wave: np.ndarray) -> np.ndarray:
    """The wave with a sparse spectrogram that keeps every other sample and passes the clipped ones.

    The wave is at full scale. Shrinkage alternates with projection onto those bounds. Many clean
    words are treated too, which costs time but no accuracy; a stricter test misses real clipping.
    """
    is_clipped = abs(wave) > (1 - _RIPPLE) * _find_ceiling(wave)
    if not is_clipped.any():
        return wave
    padding = (_DECLIP_HOP, _DECLIP_HOP + -len(wave) % _DECLIP_HOP)
    heard = np.pad(wave, padding).astype(np.float32)
    is_clipped = np.pad(is_clipped, padding)
    lowest = np.where(is_clipped & (heard < 0), -np.inf, heard)
    highest = np.where(is_clipped & (heard > 0), np.inf, heard)
    estimate = previous = heard
    for threshold in _DECLIP_THRESHOLDS:
        ahead = estimate + _DECLIP_MOMENTUM * (estimate - previous)
        previous = estimate
        estimate = np.clip(_shrink(ahead, threshold), lowest, highest)
    return estimate[_DECLIP_HOP:][: len(wave)].astype(float)


def _shrink(wave: np.ndarray, threshold: np.float32) -> np.ndarray:
    """Empirical Wiener shrinkage. A cell's neighbours in time vote, since partials persist."""
    hops = wave.reshape(-1, _DECLIP_HOP)
    spectra = fft.rfft(np.hstack([hops[:-1], hops[1:]]) * _DECLIP_WINDOW)
    power = spectra.real**2 + spectra.imag**2
    power[1:-1] = (power[:-2] + 2 * power[1:-1] + power[2:]) / 4
    gains = 1 - threshold**2 / np.maximum(power, threshold**2)
    windows = fft.irfft(spectra * gains) * _DECLIP_WINDOW
    shrunk = np.zeros_like(hops)
    shrunk[:-1] = windows[:, :_DECLIP_HOP]
    shrunk[1:] += windows[:, _DECLIP_HOP:]
    return shrunk.ravel()


def _coverage(wave: np.ndarray) -> np.ndarray:
    """The share of each 10 ms frame's window that is not digital silence."""
    is_silent = ndimage.maximum_filter1d(abs(wave), _SHORTEST_DROPOUT) < _SILENCE
    is_lost = ndimage.maximum_filter1d(is_silent, _SHORTEST_DROPOUT)
    half = len(_WINDOW_ENERGY) // 2
    is_heard = np.pad(~is_lost, (half, half + 1))
    windows = np.lib.stride_tricks.sliding_window_view(is_heard, len(_WINDOW_ENERGY))
    return windows[::HOP] @ _WINDOW_ENERGY


def _find_knocks(power: np.ndarray) -> np.ndarray:
    """The 10 ms frames of brief, broadband bursts that are louder than any sustained sound."""
    level = np.log(power[_LOWEST_KNOCK_BAND:]).mean(axis=0)
    sustained = ndimage.grey_opening(level, _KNOCK_WINDOWS, mode="mirror")
    loudest = ndimage.maximum_filter1d(sustained, _KNOCK_CONTEXT_WINDOWS)
    is_sharp = level > ndimage.grey_opening(level, _KNOCK_PEAK_WINDOWS) + _KNOCK_PEAK_RISE
    is_peak = is_sharp & (level > loudest + _KNOCK_OVER_SUSTAINED)
    is_tail = level > sustained + _KNOCK_TAIL_RISE
    return ndimage.binary_dilation(is_peak, iterations=_KNOCK_TAIL_WINDOWS, mask=is_tail)


def _bridge(power: np.ndarray, is_present: np.ndarray) -> np.ndarray:
    """Missing frames are interpolated between their neighbours, in the log domain."""
    if is_present.all():
        return power
    frames = np.arange(len(is_present))
    known = np.log(power[:, is_present])
    return np.exp([np.interp(frames, frames[is_present], band) for band in known])


def _fill(power: np.ndarray, is_present: np.ndarray) -> np.ndarray:
    """Short gaps are bridged, and long ones are taken for pauses."""
    power = _bridge(power, is_present)
    is_pause = ndimage.grey_opening(~is_present, _LONGEST_BRIDGE)
    if is_pause.any():
        quiet = np.quantile(power[:, is_present], _QUIET_QUANTILE, axis=1, keepdims=True)
        power[:, is_pause] = quiet
    return power
