"""Exemplars as sequences of codes: Gaussians over paired frames, learnt from clean words.

Each word is cut into states by aligning its exemplars. A broad codebook pools all of a word's
exemplars and suits new voices; a fine one pools only those that sound alike.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.cluster import hierarchy

from ..features import N_BANDS
from ..viterbi import best_states
from .frames import SAME_FRAME, SIZE, SMOOTH, pair, peak_level, smoothed_power

_LOG_FLOOR, _GROUP_FLOOR = -11.0, -7.0
_FRAMES_PER_STATE, _ROUNDS = 1.3, 4
_MOST_FINE_CODES, _EXEMPLARS_PER_GROUP = 2000, 2
_PRIOR_FRAMES = 12.0


class Spread(NamedTuple):
    """Variance that a codebook allows beyond what it saw: of level, and of smooth colouring."""

    level: float
    colour: float


_BROAD, _FINE = Spread(0.3, 0.3), Spread(0.1, 0.05)


@dataclass
class Codebook:
    means: np.ndarray
    covariances: np.ndarray
    codes: np.ndarray
    """The code of each frame of each exemplar, laid end to end."""
    ends: np.ndarray

    def sequence(self, exemplar: int) -> np.ndarray:
        return self.codes[self.ends[exemplar] : self.ends[exemplar + 1]]


def exemplar_frames(word: np.ndarray) -> np.ndarray:
    """(n_frames, 46), relative to the word's peak level, and preceded by silence."""
    power = smoothed_power(word)
    logs = np.log(power / peak_level(power) + np.exp(_LOG_FLOOR))
    return pair(logs, np.full(N_BANDS, _LOG_FLOOR)).T


def learn_codebooks(exemplars: list[np.ndarray], labels: np.ndarray) -> tuple[Codebook, Codebook]:
    """The broad and the fine codebook."""
    n_words = labels.max() + 1
    broad, fine = [np.empty(0)] * len(labels), [np.empty(0)] * len(labels)
    n_broad = n_fine = 0
    for label in range(n_words):
        members = np.flatnonzero(labels == label)
        words = [exemplars[member] for member in members]
        n_states = int(np.clip(np.median([len(word) for word in words]) / _FRAMES_PER_STATE, 3, 50))
        states = _segment(words, n_states)
        n_groups = min(_MOST_FINE_CODES // (n_words * n_states), len(words) // _EXEMPLARS_PER_GROUP)
        groups = _group(words, states, n_states, n_groups)
        for member, state, group in zip(members, states, groups, strict=True):
            broad[member], fine[member] = n_broad + state, n_fine + group * n_states + state
        n_broad, n_fine = n_broad + n_states, n_fine + (groups.max() + 1) * n_states
    frames, ends = np.concatenate(exemplars), np.cumsum([0, *map(len, exemplars)])
    return (
        _codebook(frames, np.concatenate(broad), ends, _BROAD),
        _codebook(frames, np.concatenate(fine), ends, _FINE),
    )


def _segment(words: list[np.ndarray], n_states: int) -> list[np.ndarray]:
    """Segmental k-means, under the covariance that the states share."""
    lengths = np.array([len(word) for word in words])
    inside = np.arange(lengths.max()) < lengths[:, None]
    frames = np.concatenate(words)
    states = np.concatenate([np.arange(length) * n_states // length for length in lengths])
    costs = np.zeros((*inside.shape, n_states))
    for _ in range(_ROUNDS):
        means, counts = _means(frames, states, n_states)
        misses = frames - means[states]
        shared = (misses.T @ misses + _PRIOR_FRAMES * (np.eye(SIZE) + SMOOTH)) / (
            len(frames) + _PRIOR_FRAMES
        )
        pulls = np.linalg.solve(shared + np.eye(SIZE), means.T)
        costs[inside] = (
            np.einsum("ij,ji->i", means, pulls) / 2 - frames @ pulls + 1e4 * (counts == 0)
        )
        states = best_states(costs, lengths, 2)[inside]
    return np.split(states, lengths.cumsum()[:-1])


def _group(
    words: list[np.ndarray], states: list[np.ndarray], n_states: int, n_groups: int
) -> np.ndarray:
    """Ward's clusters of the aligned exemplars, which tend to be speakers."""
    if n_groups < 2:
        return np.zeros(len(words), np.intp)
    aligned = [
        word[np.minimum(state.searchsorted(np.arange(n_states)), len(word) - 1), N_BANDS:].ravel()
        for word, state in zip(words, states, strict=True)
    ]
    # Faint cells are lost in noise, so they should not decide what sounds alike.
    return (
        hierarchy.fcluster(
            hierarchy.ward(np.logaddexp(aligned, _GROUP_FLOOR)), n_groups, "maxclust"
        )
        - 1
    )


def _means(frames: np.ndarray, codes: np.ndarray, n_codes: int) -> tuple[np.ndarray, np.ndarray]:
    counts = np.bincount(codes, minlength=n_codes)
    sums = np.array([np.bincount(codes, dimension, n_codes) for dimension in frames.T]).T
    return sums / np.maximum(counts, 1)[:, None], counts


def _codebook(frames: np.ndarray, codes: np.ndarray, ends: np.ndarray, spread: Spread) -> Codebook:
    used, codes = np.unique(codes, return_inverse=True)
    means, counts = _means(frames, codes, len(used))
    misses = frames - means[codes]
    usual = 0.3 * np.eye(SIZE) + 0.5 * SMOOTH * SAME_FRAME
    shared = (misses.T @ misses + SIZE * usual) / (len(frames) - len(used) + SIZE)
    parts = np.split(misses[np.argsort(codes, kind="stable")], counts.cumsum()[:-1])
    covariances = [
        (part.T @ part + _PRIOR_FRAMES * shared)
        / (len(part) - 1 + _PRIOR_FRAMES)
        * (1 + 1 / len(part))
        + spread.level
        + spread.colour * SMOOTH
        for part in parts
    ]
    return Codebook(means.astype(np.float32), np.array(covariances, np.float32), codes, ends)
