"""What rooms, microphones and networks do to a recording. Waves are at 8 kHz and keep their length.

Each kind loses data in its own way: a microphone loses bands, a dropout loses frames, a knock or an
echo covers cells, and clipping leaves only a bound on the peaks.
"""

from math import ceil
from typing import Any

import numpy as np
from scipy import fft

from .audio import RATE

DAMAGES = ("echo", "microphone", "dropouts", "clipping", "knocks")

# What `add_damage` does at a severity of one.
_LONGEST_DECAY_SECONDS = 1.0  # a stairwell
_HIGHEST_LOW_CUT_HZ = 800  # a toy's microphone
_LOWEST_HIGH_CUT_HZ = 1800  # a telephone in a pocket
_MOST_DROPPED_SHARE = 0.45  # a call that is about to fail
_MOST_OVERLOAD_DB = 36  # nearly a square wave
_LOUDEST_KNOCK_GAIN = 4.0  # times the speech's peak

_FIRST_REFLECTION_SECONDS = 0.004  # from a desk
_EVEN_DECAY_SECONDS = 0.35  # a room this live returns as much energy as the direct sound has
_CUT_ORDER = 3  # 18 dB an octave
_RIPPLE_DB = 4.0  # the spread of a cheap capsule's resonances
_RIPPLE_POINTS = 9  # one every 500 Hz
_FILTER_TAIL_SAMPLES = 512  # room for the microphone's ringing, so that it does not wrap round
_PACKET_SECONDS = (0.02, 0.06)  # the sizes that calls over a network use
_KNOCKS_PER_SECOND = 2
_KNOCK_SECONDS = (0.02, 0.12)  # to die away: from a click to a thud
_KNOCK_CUT_HZ = (400, 4000)  # from wood to metal


def add_damage(wave: np.ndarray, kind: str, severity: float = 0.5, *, seed: Any = 0) -> np.ndarray:
    """The wave with one of `DAMAGES`, at a `severity` from 0 (none) to 1 (harsh)."""
    if kind not in DAMAGES:
        raise ValueError(f"kind must be one of {DAMAGES}, not {kind!r}.")
    if not 0 <= severity <= 1:
        raise ValueError(f"severity runs from 0 to 1, not {severity}.")
    if severity == 0:
        return wave.copy()
    if kind == "echo":
        return add_echo(wave, severity * _LONGEST_DECAY_SECONDS, seed=seed)
    if kind == "microphone":
        high_hz = RATE / 2 - severity * (RATE / 2 - _LOWEST_HIGH_CUT_HZ)
        return cheap_microphone(wave, severity * _HIGHEST_LOW_CUT_HZ, high_hz, seed=seed)
    if kind == "dropouts":
        return drop_packets(wave, severity * _MOST_DROPPED_SHARE, seed=seed)
    if kind == "clipping":
        clipped = clip_peaks(wave, severity * _MOST_OVERLOAD_DB)
        return clipped * wave.std() / (clipped.std() or 1)  # as loud as it was
    return add_knocks(wave, 20 * np.log10(severity * _LOUDEST_KNOCK_GAIN), seed=seed)


def add_echo(wave: np.ndarray, decay_seconds: float = 0.5, *, seed: Any = 0) -> np.ndarray:
    """In a room whose reverberation falls by 60 dB in `decay_seconds`."""
    tail = _decaying_noise(decay_seconds, np.random.default_rng(seed))
    tail *= np.sqrt(decay_seconds / _EVEN_DECAY_SECONDS) / np.linalg.norm(tail)
    delay = np.zeros(round(_FIRST_REFLECTION_SECONDS * RATE))
    response = np.concatenate([[1.0], delay, tail])
    size = fft.next_fast_len(len(wave) + len(response), real=True)
    return fft.irfft(fft.rfft(wave, size) * fft.rfft(response, size), size)[: len(wave)]


def cheap_microphone(
    wave: np.ndarray, low_hz: float = 400, high_hz: float = 2900, *, seed: Any = 0
) -> np.ndarray:
    """Through a microphone that passes `low_hz` to `high_hz`, and those unevenly."""
    size = fft.next_fast_len(len(wave) + _FILTER_TAIL_SAMPLES, real=True)
    hertz = fft.rfftfreq(size, 1 / RATE)
    resonances_db = np.random.default_rng(seed).normal(0, _RIPPLE_DB, _RIPPLE_POINTS)
    ripple_db = np.interp(hertz, np.linspace(0, RATE / 2, _RIPPLE_POINTS), resonances_db)
    high_pass = np.sqrt(1 - _low_pass(hertz, low_hz) ** 2) if low_hz else 1.0
    gains = high_pass * _low_pass(hertz, high_hz) * 10 ** (ripple_db / 20)
    return fft.irfft(fft.rfft(wave, size) * gains, size)[: len(wave)]


def drop_packets(wave: np.ndarray, share: float = 0.2, *, seed: Any = 0) -> np.ndarray:
    """With this share of its packets silent. For one seed, a higher share only drops more."""
    rng = np.random.default_rng(seed)
    packet_samples = round(rng.uniform(*_PACKET_SECONDS) * RATE)
    n_packets = ceil(len(wave) / packet_samples)
    is_dropped = rng.permutation(n_packets) < round(share * n_packets)
    return np.where(is_dropped.repeat(packet_samples)[: len(wave)], 0.0, wave)


def clip_peaks(wave: np.ndarray, overload_db: float = 18) -> np.ndarray:
    """Through an input whose limit lies `overload_db` below the wave's peak."""
    limit = abs(wave).max() * 10 ** (-overload_db / 20)
    return np.clip(wave, -limit, limit)


def add_knocks(wave: np.ndarray, level_db: float = 6, *, seed: Any = 0) -> np.ndarray:
    """With about two knocks a second, whose peaks lie `level_db` above the wave's."""
    rng = np.random.default_rng(seed)
    peak = abs(wave).max() * 10 ** (level_db / 20)
    n_knocks = ceil(_KNOCKS_PER_SECOND * len(wave) / RATE)
    knocked = wave.astype(float)
    for start in rng.integers(len(wave), size=n_knocks):
        knock = _knock(rng)[: len(wave) - start]
        knocked[start : start + len(knock)] += peak * knock
    return knocked


def _knock(rng: np.random.Generator) -> np.ndarray:
    """With a peak of one."""
    burst = _decaying_noise(rng.uniform(*_KNOCK_SECONDS), rng)
    gains = _low_pass(fft.rfftfreq(len(burst), 1 / RATE), rng.uniform(*_KNOCK_CUT_HZ))
    knock = fft.irfft(fft.rfft(burst) * gains, len(burst))
    return knock / abs(knock).max()


def _decaying_noise(seconds: float, rng: np.random.Generator) -> np.ndarray:
    """White noise that falls by 60 dB."""
    envelope_db = np.linspace(0, -60, ceil(seconds * RATE))
    return rng.standard_normal(len(envelope_db)) * 10 ** (envelope_db / 20)


def _low_pass(hertz: np.ndarray, cut_hz: float) -> np.ndarray:
    """A Butterworth filter's gains."""
    return 1 / np.sqrt(1 + (hertz / cut_hz) ** (2 * _CUT_ORDER))
