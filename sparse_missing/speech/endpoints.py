"""Where the speech lies in a clean recording."""

import numpy as np
from scipy import ndimage

from .audio import RATE

_SMOOTHING_SAMPLES = 80  # 10 ms
_DIGITAL_SILENCE = 1e-9  # of the peak power
_HISS_PERCENTILE = 15  # of the power over time
_STEADY_RATIO = 2  # a hiss stays within 3 dB of its level
_LEAST_HISS_SECONDS = 0.3  # anything briefer may be a consonant
_ABOVE_HISS = 4  # speech stands 6 dB above it
_HIGHEST_FLOOR = 1 / 30  # of the peak power, so that loud hiss never hides the word
_LONGEST_CLOSURE_SECONDS = 0.35  # a longer silence is a pause between sounds
_SHORTEST_WORD_SECONDS = 0.1  # a briefer sound on its own is a click
_FAINTEST_WORD = 0.01  # of the strongest sound's energy; a fainter one is a breath or a rustle


def find_word(wave: np.ndarray, floor_db: float = 30) -> slice:
    """The samples of a clean recording's word, or of its whole phrase with the pauses.

    Speech is what lies within `floor_db` of the loudest 10 ms. In a long clip a steady hiss raises
    that floor, and a click or a breath that stands apart is left out.
    """
    middle = len(wave) // 2
    offset = np.partition(wave, middle)[middle]
    power = ndimage.uniform_filter1d(np.square(wave - offset), _SMOOTHING_SAMPLES, mode="constant")
    loud = np.flatnonzero(power >= _floor(power, floor_db))
    pauses = np.flatnonzero(np.diff(loud) > _LONGEST_CLOSURE_SECONDS * RATE)
    words = _words_among(np.split(loud, pauses + 1), power)
    start = words[0][0]
    audible = start + np.flatnonzero(wave[start : words[-1][-1] + 1])
    if not len(audible):
        return slice(0, len(wave))
    return slice(int(audible[0]), int(audible[-1]) + 1)


def _floor(power: np.ndarray, floor_db: float) -> float:
    peak = power.max()
    floor = peak * 10 ** (-floor_db / 10)
    sounding = power[power > _DIGITAL_SILENCE * peak]
    if not len(sounding):
        return floor
    levels = np.sort(sounding[::_SMOOTHING_SAMPLES])
    hiss = levels[len(sounding) * _HISS_PERCENTILE // (100 * _SMOOTHING_SAMPLES)]
    if np.count_nonzero(sounding < _STEADY_RATIO * hiss) <= _LEAST_HISS_SECONDS * RATE:
        return floor
    return min(max(_ABOVE_HISS * hiss, floor), _HIGHEST_FLOOR * peak)


def _words_among(sounds: list[np.ndarray], power: np.ndarray) -> list[np.ndarray]:
    """Each sound is given as its loud samples. The strongest always counts."""
    energies = [power[sound].sum() for sound in sounds]
    strongest = max(energies)
    words = []
    for sound, energy in zip(sounds, energies, strict=True):
        is_long = len(sound) >= _SHORTEST_WORD_SECONDS * RATE
        if energy == strongest or (is_long and energy >= _FAINTEST_WORD * strongest):
            words.append(sound)
    return words
