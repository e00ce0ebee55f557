"""Noise, and words placed in it at a chosen SNR."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import fft

from .audio import RATE
from .features import band_level, find_word

_TALKERS = 8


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
    """The word, with `margin` seconds on each side, in a random excerpt of the noise.

    SNR compares the word alone with the excerpt, in the telephone band. Infinity adds no noise.
    """
    if np.isnan(snr_db) or snr_db == -np.inf:
        raise ValueError(f"snr_db must be a number of decibels or infinity, not {snr_db}.")
    word, pad = wave[find_word(wave)], round(margin * RATE)
    speech = np.pad(word, pad)
    start = np.random.default_rng(seed).integers(max(len(noise) - len(speech), 1))
    excerpt = noise.take(np.arange(start, start + len(speech)), mode="wrap")
    if not excerpt.any():
        raise ValueError(f"The noise is silent from {start / RATE:.1f} s on, so no SNR can be set.")
    gain = band_level(word) / band_level(excerpt) * 10 ** (-snr_db / 20)
    return Mixture(speech, gain * excerpt, slice(pad, pad + len(word)))


def make_noise(
    kind: str, *, seconds: float = 20, words: Sequence[np.ndarray] = (), seed: Any = 0
) -> np.ndarray:
    """Synthetic "white", "pink" or "car" noise, or "babble" made of eight streams of `words`."""
    rng, length = np.random.default_rng(seed), round(seconds * RATE)
    hertz = fft.rfftfreq(length, 1 / RATE)
    shapes = {"white": 1.0, "pink": (hertz + 20) ** -0.5, "car": 1 / np.hypot(hertz, 120)}
    if kind in shapes:
        noise = fft.irfft(fft.rfft(rng.standard_normal(length)) * shapes[kind], length)
    elif kind == "babble" and len(words):
        picks = [words[i][find_word(words[i])] for i in rng.integers(len(words), size=150)]
        picks = [word / word.std() for word in picks]
        streams = (
            np.concatenate([picks[i] for i in rng.permutation(150)]) for _ in range(_TALKERS)
        )
        noise = np.sum([np.resize(stream, length) for stream in streams], axis=0)
    else:
        raise ValueError(
            f'kind must be one of {list(shapes)}, or "babble" with words; not {kind!r}.'
        )
    return noise / noise.std()
