"""Damaged copies of the examples: other voices, tempos, rooms, microphones and noises.

All of it is done to mel power, where it costs far less than it would on waves.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..features import N_BANDS
from .frames import FRAME_SECONDS, STEP, frame_power, loudness, warp_matrix

_WARPS = np.linspace(-0.13, 0.13, 9)  # log factors of frequency, from long vocal tracts to short
_TEMPO_SD = 0.15  # log factor, of the whole word
_LOCAL_TEMPO_SD = 0.22  # log factor, of each of its parts
_TEMPO_KNOTS = 4
_SHORTEST_COPY = 4  # frames
_SILENT_POWER = 1e-5  # of the peak level
_COLOUR_SD = 0.8  # log power, of a voice or a noise
_COLOUR_WIDTH = 3.5  # bands
_ACCENT_SD = 0.5  # log power, of changes to one part of a word
_ACCENT_WIDTHS = (2, 3)  # bands, frames
_MARGIN_FRAMES = (8, 20)
_NO_MARGIN_SHARE = 0.15  # of the copies
_ECHO_SHARE = 0.25
_ECHO_SECONDS = (0.3, 1.0)  # to decay by 60 dB, from a living room to a hall
_ECHO_ENERGIES = (0.7, 3.0)  # over the direct sound's
_NARROW_BAND_SHARE = 0.25
_LOW_CUTS = (2, 8)  # bands: 250 to 750 Hz
_HIGH_CUTS = (16, 22)  # bands: 2 to 3.6 kHz
_CUT_SLOPE = 1.5  # log power for each band beyond a cut
_SNRS_DB = (40, 20, 15, 10, 10, 5, 5, 0, -2)
_NOISE_FRAMES = 600  # 12 s, longer than any copy
_NOISE_TILTS = (0, 0.5, 1)  # powers of the white spectrum that are divided out: white to brown
_BABBLE_TALKERS = (8, 20)
_EVENT_SD = 1.0  # log power, at most, of the events that come and go in a real noise
_EVENT_WIDTHS = (1.2, 3)  # bands, frames
_FIELD_FRAMES = 4000  # of each random field, from which excerpts are cut


class Copy(NamedTuple):
    power: np.ndarray
    centre: float
    """The frame at the middle of the word."""


def add_echo(power: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random room: each frame's energy lingers, and decays exponentially."""
    decay = 10 ** (-6 * FRAME_SECONDS / rng.uniform(*_ECHO_SECONDS))
    frames = np.arange(power.shape[1])
    delays = frames - frames[:, None]
    tail = (1 - decay) * np.triu(decay ** abs(delays - 1), 1)
    return power + rng.uniform(*_ECHO_ENERGIES) * power @ tail


def _with_margins(word: np.ndarray, before: int, after: int) -> np.ndarray:
    return np.hstack([np.zeros((N_BANDS, before)), word, np.zeros((N_BANDS, after))])


class Copier:
    """Makes random copies of words. Its babble is made of the words themselves, reversed."""

    def __init__(self, words: list[np.ndarray], rng: np.random.Generator) -> None:
        self._rng = rng
        self._warps = [warp_matrix(warp) for warp in _WARPS]
        self._colours = self._random_field((_COLOUR_WIDTH, 0))
        self._accents = self._random_field(_ACCENT_WIDTHS)
        self._events = self._random_field(_EVENT_WIDTHS)
        white = frame_power(rng.standard_normal(_NOISE_FRAMES * STEP))
        spectrum = white.mean(axis=1, keepdims=True)
        self._noises = [white / spectrum**tilt for tilt in _NOISE_TILTS]
        self._noises += [self._babble(words, n_talkers) for n_talkers in _BABBLE_TALKERS]

    def copy(self, word: np.ndarray) -> Copy:
        """The word in another voice, with random margins, noise and damage."""
        rng = self._rng
        voiced = self._change_voice(word)
        before, after = rng.integers(*_MARGIN_FRAMES, 2) * (rng.random() > _NO_MARGIN_SHARE)
        power = _with_margins(voiced, before, after)
        if rng.random() < _ECHO_SHARE:
            power = add_echo(power, rng)
        power = self._add_noise(power, voiced.shape[1], _SNRS_DB[rng.integers(len(_SNRS_DB))])
        if rng.random() < _NARROW_BAND_SHARE:
            power *= self._narrow_band()
        return Copy(power, before + (voiced.shape[1] - 1) / 2)

    def in_noise(self, word: np.ndarray, snr_db: float) -> np.ndarray:
        """The word as it is, with margins, in a random noise."""
        margin = max(_MARGIN_FRAMES)
        return self._add_noise(_with_margins(word, margin, margin), word.shape[1], snr_db)

    def noise(self, n_frames: int) -> np.ndarray:
        """A random noise, of unit loudness."""
        steady = self._excerpt(self._noises[self._rng.integers(len(self._noises))], n_frames)
        events = self._rng.uniform(0, _EVENT_SD) * self._excerpt(self._events, n_frames)
        noise = steady * np.exp(self._colour() + events)
        return noise / loudness(noise).mean()

    def _add_noise(self, power: np.ndarray, n_word_frames: int, snr_db: float) -> np.ndarray:
        speech_loudness = loudness(power).sum() / n_word_frames
        return power + self.noise(power.shape[1]) * (speech_loudness * 10 ** (-snr_db / 10))

    def _change_voice(self, word: np.ndarray) -> np.ndarray:
        logs = self._change_tempo(np.log(word + _SILENT_POWER))
        logs = self._warps[self._rng.integers(len(self._warps))] @ logs
        accent = _ACCENT_SD * self._excerpt(self._accents, logs.shape[1])
        return np.exp(logs + self._colour() + accent)

    def _change_tempo(self, logs: np.ndarray) -> np.ndarray:
        last = logs.shape[1] - 1
        n_frames = max(round(logs.shape[1] * self._rng.lognormal(0, _TEMPO_SD)), _SHORTEST_COPY)
        speeds = self._rng.lognormal(0, _LOCAL_TEMPO_SD, _TEMPO_KNOTS)
        knots = np.arange(n_frames - 1) * ((_TEMPO_KNOTS - 1) / (n_frames - 2))
        steps = np.interp(knots, np.arange(_TEMPO_KNOTS), speeds)
        times = np.append(0, steps.cumsum()) * (last / steps.sum())
        earlier = times.astype(int)
        share = times - earlier
        return logs[:, earlier] * (1 - share) + logs[:, np.minimum(earlier + 1, last)] * share

    def _narrow_band(self) -> np.ndarray:
        bands = np.arange(N_BANDS)[:, None]
        below = np.maximum(self._rng.uniform(*_LOW_CUTS) - bands, 0)
        above = np.maximum(bands - self._rng.uniform(*_HIGH_CUTS), 0)
        return np.exp(self._colour() - _CUT_SLOPE * (below + above))

    def _colour(self) -> np.ndarray:
        return _COLOUR_SD * self._excerpt(self._colours, 1)

    def _excerpt(self, frames: np.ndarray, n_frames: int) -> np.ndarray:
        start = self._rng.integers(frames.shape[1] - n_frames)
        return frames[:, start : start + n_frames]

    def _random_field(self, widths: tuple[float, float]) -> np.ndarray:
        """Smooth Gaussian noise over bands and frames, of unit variance."""
        field = ndimage.gaussian_filter(self._rng.standard_normal((N_BANDS, _FIELD_FRAMES)), widths)
        return field / field.std(axis=1, keepdims=True)

    def _babble(self, words: list[np.ndarray], n_talkers: int) -> np.ndarray:
        babble = np.full((N_BANDS, _NOISE_FRAMES), _SILENT_POWER)
        frames_left = n_talkers * _NOISE_FRAMES
        while frames_left > 0:
            word = self._change_voice(words[self._rng.integers(len(words))])
            frames = self._rng.integers(_NOISE_FRAMES) - np.arange(word.shape[1])
            babble[:, frames] += word
            frames_left -= len(frames)
        return babble
