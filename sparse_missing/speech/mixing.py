"""Noise, and words placed in it at a chosen SNR."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import fft

from .audio import RATE
from .endpoints import find_word
from .levels import band_level

_TALKERS = 8  # in babble: enough that no one word stands out
_BABBLE_WORDS = 150  # about a minute of speech for each talker to draw on
_PINK_KNEE_HZ = 20  # below it the spectrum is flat, so that the power is finite
_CAR_KNEE_HZ = 120  # above it a cabin's rumble falls by 6 dB an octave


class Mixture(NamedTuple):
    """A listener hears `wave`; the parts and the word's samples are known only to an oracle."""

    speech: np.ndarray
    noise: np.ndarray
    word: slice

    @property
    def wave(self) -> np.ndarray:
        return self.speech + self.noise


def mix(
    wave: np.ndarray, noise: np.ndarray, snr_db: float, *, margin: float = 0.3, seed: Any = 0
) -> Mixture:
    """The word or phrase, with `margin` seconds on each side, in a random excerpt of the noise.

    SNR compares the word alone with the excerpt, in the telephone band. Infinity adds no noise.
    """
    if np.isnan(snr_db) or snr_db == -np.inf:
        raise ValueError(f"snr_db must be a number of decibels or infinity, not {snr_db}.")
    word = wave[find_word(wave)]
    n_margin = round(margin * RATE)
    speech = np.pad(word, n_margin)
    start = np.random.default_rng(seed).integers(max(len(noise) - len(speech), 1))
    excerpt = noise.take(np.arange(start, start + len(speech)), mode="wrap")
    if not excerpt.any():
        raise ValueError(f"The noise is silent from {start / RATE:.1f} s on, so no SNR can be set.")
    gain = band_level(word) / band_level(excerpt) * 10 ** (-snr_db / 20)
    return Mixture(speech, gain * excerpt, slice(n_margin, n_margin + len(word)))


def make_noise(
    kind: str, *, seconds: float = 20, words: Sequence[np.ndarray] = (), seed: Any = 0
) -> np.ndarray:
    """Synthetic "white", "pink" or "car" noise, or "babble" made of eight streams of `words`."""
    rng = np.random.default_rng(seed)
    length = round(seconds * RATE)
    hertz = fft.rfftfreq(length, 1 / RATE)
    gains = {
        "white": 1.0,
        "pink": 1 / np.sqrt(hertz + _PINK_KNEE_HZ),
        "car": 1 / np.hypot(hertz, _CAR_KNEE_HZ),
    }
    if kind in gains:
        noise = fft.irfft(fft.rfft(rng.standard_normal(length)) * gains[kind], length)
    elif kind == "babble" and len(words):
        noise = _babble(words, length, rng)
    else:
        raise ValueError(f'kind must be one of {list(gains)} or "babble" with words, not {kind!r}.')
    return noise / noise.std()


def _babble(waves: Sequence[np.ndarray], length: int, rng: np.random.Generator) -> np.ndarray:
    words = []
    for place in rng.integers(len(waves), size=_BABBLE_WORDS):
        word = waves[place][find_word(waves[place])]
        words.append(word / word.std())
    babble = np.zeros(length)
    for _ in range(_TALKERS):
        stream = np.concatenate([words[place] for place in rng.permutation(_BABBLE_WORDS)])
        babble += np.resize(stream, length)
    return babble
