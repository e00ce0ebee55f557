"""Training examples: freed of their noise, cut to the word, and aligned with each other."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..viterbi import best_states
from .frames import frame_power, loudness, peak_level, shift, widen
from .masking import declip

_NOISE_QUANTILE = 0.15  # of loudness over time
_NOISE_RANGE = 2.5  # frames within 4 dB of that quantile hold only noise
_LEAST_NOISE_FRAMES = 12  # 240 ms; anything briefer may be a consonant
_LOUDEST_NOISE = 0.25  # of the loudest frame; above it, the sound is itself steady
_OVERSUBTRACTION = 1.5  # noise swings about its mean
_LEAST_KEPT = 0.1  # of a cell's power, so that subtraction leaves no holes
_CORE_LOUDNESS = 0.01  # of the peak level; fainter ends differ from take to take
_CORE_GAINS = (-0.3, 2.0)  # the least and most that a frame counts; a pause costs little
_MARGIN_FRAMES = 12  # around the core, where alignment may still find the word
_EDGE_FRAMES = 1  # kept on each side of the aligned word, for its onset and decay

_FRAMES_PER_STATE = 1.5
_STATE_LIMITS = (3, 50)
_ALIGNMENT_ROUNDS = 4
_ALIGNMENT_FLOOR = np.exp(-7)  # of the peak level, so that rooms and hiss do not steer alignment
_SLOPE_WEIGHT = 2.0  # brings changes of spectrum to the scale of the spectrum itself
_NEIGHBOUR_WEIGHTS = (0.15, 0.7, 0.15)  # a state that got few frames borrows from the next
_LONGEST_JUMP = 2  # states


class Recording(NamedTuple):
    """A denoised example, relative to its peak level, with margins around its loud core."""

    power: np.ndarray
    core: slice
    first_frame: int
    """Of `power`, in the clip. It is negative where silence was added."""


class Example(NamedTuple):
    """A word alone, relative to its peak level, and the state of each of its frames."""

    word: int
    power: np.ndarray
    states: np.ndarray
    first_frame: int

    @property
    def n_frames(self) -> int:
        return len(self.states)


def prepare_recording(wave: np.ndarray) -> Recording:
    power = frame_power(declip(wave / abs(wave).max()))
    power, noise_loudness = _subtract_noise(power)
    peak = peak_level(power)
    power = np.pad(power / peak, ((0, 0), (_MARGIN_FRAMES, _MARGIN_FRAMES)))
    floor = max(_CORE_LOUDNESS, noise_loudness / peak)
    ratios = np.maximum(loudness(power) / floor, np.finfo(float).tiny)
    core = _best_run(np.log(ratios).clip(*_CORE_GAINS))
    kept = widen(core, _MARGIN_FRAMES, power.shape[1])
    return Recording(power[:, kept], shift(core, -kept.start), kept.start - _MARGIN_FRAMES)


def _subtract_noise(power: np.ndarray) -> tuple[np.ndarray, float]:
    """Spectral subtraction of the margins' noise, if there are margins; and its loudness."""
    levels = loudness(power)
    noise_loudness = float(np.quantile(levels, _NOISE_QUANTILE))
    is_noise = levels < _NOISE_RANGE * noise_loudness
    if is_noise.sum() < _LEAST_NOISE_FRAMES or noise_loudness > _LOUDEST_NOISE * levels.max():
        return power, 0.0
    noise = power[:, is_noise].mean(axis=1, keepdims=True)
    local_power = ndimage.uniform_filter(power / noise, 3).clip(min=1)
    return power * np.maximum(1 - _OVERSUBTRACTION / local_power, _LEAST_KEPT), noise_loudness


def _best_run(gains: np.ndarray) -> slice:
    """The run of frames with the largest sum."""
    totals = np.append(0, gains.cumsum())
    stop = int(np.argmax(totals - np.minimum.accumulate(totals)))
    return slice(int(totals[:stop].argmin()), stop)


def align_recordings(recordings: list[Recording], word: int) -> list[Example]:
    """Segmental k-means over one word's recordings, between a first and a last state of silence.

    The silent states take up breaths, clicks and noise that only some of the recordings have.
    """
    core_frames = np.median([each.core.stop - each.core.start for each in recordings])
    n_states = int(np.clip(core_frames / _FRAMES_PER_STATE, *_STATE_LIMITS))
    features = np.concatenate([_alignment_features(each.power) for each in recordings])
    states = np.concatenate([_even_states(each, n_states) for each in recordings])
    lengths = np.array([each.power.shape[1] for each in recordings])
    has_frame = np.arange(lengths.max()) < lengths[:, None]
    costs = np.zeros((*has_frame.shape, n_states + 2), np.float32)
    for _ in range(_ALIGNMENT_ROUNDS):
        costs[has_frame] = _state_costs(features, states, n_states)
        states = best_states(costs, lengths, _LONGEST_JUMP)[has_frame]
    paths = np.split(states, lengths.cumsum()[:-1])
    return [_cut(each, path, n_states, word) for each, path in zip(recordings, paths, strict=True)]


def state_sums(features: np.ndarray, states: np.ndarray, n_states: int) -> np.ndarray:
    """(n_states, n_features): the sum of each state's rows."""
    return np.array([np.bincount(states, column, n_states) for column in features.T]).T


def _alignment_features(power: np.ndarray) -> np.ndarray:
    logs = np.log(power + _ALIGNMENT_FLOOR)
    return np.vstack([logs, _SLOPE_WEIGHT * np.gradient(logs, axis=1)]).T


def _even_states(recording: Recording, n_states: int) -> np.ndarray:
    core = recording.core
    from_start = np.arange(recording.power.shape[1]) - core.start
    return np.clip(1 + from_start * n_states // (core.stop - core.start), 0, n_states + 1)


def _state_costs(features: np.ndarray, states: np.ndarray, n_states: int) -> np.ndarray:
    """Half the squared distance to each state's mean, less a constant, under one covariance."""
    is_word = (states > 0) & (states <= n_states)
    word_states = states[is_word] - 1
    sums = state_sums(features[is_word], word_states, n_states)
    counts = np.bincount(word_states, minlength=n_states) + np.finfo(float).eps
    sums = ndimage.convolve1d(sums, _NEIGHBOUR_WEIGHTS, axis=0)
    counts = ndimage.convolve1d(counts, _NEIGHBOUR_WEIGHTS)
    silence = features[~is_word].mean(axis=0)
    means = np.vstack([silence, sums / counts[:, None], silence])
    residuals = features[is_word] - means[states[is_word]]
    covariance = residuals.T @ residuals / len(residuals) + np.eye(features.shape[1])
    weights = np.linalg.solve(covariance, means.T)
    return np.sum(means.T * weights, axis=0) / 2 - features @ weights


def _cut(recording: Recording, path: np.ndarray, n_states: int, word: int) -> Example:
    inside = np.flatnonzero((path > 0) & (path <= n_states))
    kept = widen(slice(inside[0], inside[-1] + 1), _EDGE_FRAMES, len(path))
    return Example(word, recording.power[:, kept], path[kept], recording.first_frame + kept.start)
