"""Word templates: runs of Gaussian states over paired frames, learnt from the aligned examples.

Each word has a general template, which pools all its examples and suits new voices, and one for
rooms with an echo. With enough examples it also has one for each group that sounds alike.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.cluster import hierarchy

from ...runtime.interrupts import check_interrupt
from ..features import N_BANDS
from .copies import add_echo
from .examples import Example, state_sums
from .frames import PAIR_SIZE, pair, peak_level, smooth_covariance, warp_matrix

_LOG_SILENCE = -11.0  # below the peak level
_WARPS = (-0.1, 0.0, 0.1)  # log factors of frequency, which stand in for other voices
_ECHO_TAIL_FRAMES = 5  # after which an echo has mostly sunk into the noise
_MOST_POOLED = 100  # examples of a word in its general templates; more change little
_MOST_VOICE_STATES = 2000  # over all words, which bounds the time for a clip
_FEWEST_FOR_VOICES = 12  # examples of a word; fewer seldom hold several takes of several voices
_EXAMPLES_PER_VOICE = 2  # at the least, on average
_MOST_CLUSTERED = 1000  # examples of a word, since clustering is quadratic
_VOICE_LOG_FLOOR = -7.0  # faint cells are lost in noise, so they do not decide what sounds alike
_PRIOR_FRAMES = 8.0  # the weight of the shared covariance in each state's own
_COLOUR = np.tile(smooth_covariance(4), (2, 2))  # one smooth change to both frames of a pair
_USUAL_COVARIANCE = 0.3 * np.eye(PAIR_SIZE) + 0.5 * np.kron(np.eye(2), smooth_covariance(4))
"""About what speech shows, for when there are too few examples to tell."""


class Kind(Enum):
    GENERAL = auto()
    ECHO = auto()
    VOICE = auto()


# Variance beyond what the examples show, of level and of colour.
_ALLOWANCES = {
    Kind.GENERAL: 0.1 + 0.1 * _COLOUR,
    Kind.ECHO: 0.1 + 0.1 * _COLOUR,
    Kind.VOICE: 0.1 + 0.05 * _COLOUR,
}


class Template(NamedTuple):
    word: int
    kind: Kind
    states: np.ndarray
    """Its rows of the means and covariances."""
    sequences: np.ndarray
    """The state, among its own, of each frame of each of its examples, laid end to end."""
    bounds: np.ndarray
    examples: np.ndarray

    def sequence(self, place: int) -> np.ndarray:
        return self.sequences[self.bounds[place] : self.bounds[place + 1]]

    def typical_sequence(self) -> np.ndarray:
        """That of the example of median length."""
        by_length = np.argsort(np.diff(self.bounds))
        return self.sequence(by_length[len(by_length) // 2])


@dataclass(frozen=True)
class TemplateSet:
    templates: list[Template]
    means: np.ndarray
    covariances: np.ndarray

    @cached_property
    def variances(self) -> np.ndarray:
        return np.einsum("kii->ki", self.covariances).copy()

    @cached_property
    def has_voices(self) -> bool:
        return any(template.kind is Kind.VOICE for template in self.templates)

    @cached_property
    def general(self) -> list[Template]:
        return [template for template in self.templates if template.kind is Kind.GENERAL]


class _Group(NamedTuple):
    """The frames that one template is learnt from. Each example comes in `n_versions` forms."""

    word: int
    examples: np.ndarray
    sequences: list[np.ndarray]
    frames: np.ndarray
    """(n_versions, n_frames, 46)"""


def learn_templates(examples: list[Example], rng: np.random.Generator) -> TemplateSet:
    words = np.array([example.word for example in examples])
    members_by_word = [np.flatnonzero(words == word) for word in np.unique(words)]
    groups: list[tuple[Kind, _Group]] = []
    for members in members_by_word:
        check_interrupt()
        pooled = np.sort(rng.permutation(members)[:_MOST_POOLED])
        groups += [
            (kind, _gather(examples, pooled, kind, rng)) for kind in (Kind.GENERAL, Kind.ECHO)
        ]
        clustered = np.sort(rng.permutation(members)[:_MOST_CLUSTERED])
        for voice in _find_voices(examples, clustered, _MOST_VOICE_STATES // len(members_by_word)):
            groups.append((Kind.VOICE, _gather(examples, voice, Kind.VOICE, rng)))
    groups.sort(key=lambda entry: entry[0].value)

    templates: list[Template] = []
    means: list[np.ndarray] = []
    covariances: list[np.ndarray] = []
    for kind, entries in groupby(groups, key=lambda entry: entry[0]):
        alike = [group for _, group in entries]
        shared = _shared_covariance(alike)
        for group in alike:
            check_interrupt()
            group_means, residuals = _means_and_residuals(group)
            sequences = np.concatenate(group.sequences)
            states = len(means) + np.arange(len(group_means))
            bounds = np.cumsum([0, *map(len, group.sequences)])
            templates.append(Template(group.word, kind, states, sequences, bounds, group.examples))
            means.extend(group_means)
            for state in range(len(group_means)):
                own = residuals[:, sequences == state]
                covariances.append(_state_covariance(own, shared) + _ALLOWANCES[kind])
    return TemplateSet(templates, np.array(means, np.float32), np.array(covariances, np.float32))


def _gather(
    examples: list[Example], members: np.ndarray, kind: Kind, rng: np.random.Generator
) -> _Group:
    chosen = [examples[member] for member in members]
    if kind is Kind.ECHO:
        last_state = max(example.states[-1] for example in chosen)
        chosen = [_with_echo(example, last_state, rng) for example in chosen]
    silence = np.full(N_BANDS, _LOG_SILENCE)
    logs = [np.log(example.power + np.exp(_LOG_SILENCE)) for example in chosen]
    frames = np.hstack([pair(each, silence) for each in logs]).T
    if kind is Kind.VOICE:
        versions = [frames]
    else:
        versions = [frames @ np.kron(np.eye(2), warp_matrix(warp).T) for warp in _WARPS]
    visited = np.unique(np.concatenate([example.states for example in chosen]))
    sequences = [visited.searchsorted(example.states) for example in chosen]
    return _Group(chosen[0].word, members, sequences, np.array(versions, np.float32))


def _with_echo(example: Example, last_state: int, rng: np.random.Generator) -> Example:
    power = add_echo(np.pad(example.power, ((0, 0), (0, _ECHO_TAIL_FRAMES))), rng)
    states = np.append(example.states, last_state + 1 + np.arange(_ECHO_TAIL_FRAMES))
    return example._replace(power=power / peak_level(power), states=states)


def _find_voices(
    examples: list[Example], members: np.ndarray, most_states: int
) -> list[np.ndarray]:
    """Ward's clusters of a word's aligned examples, which tend to be speakers."""
    chosen = [examples[member] for member in members]
    n_states = max(example.states[-1] for example in chosen) + 1
    n_voices = min(most_states // n_states, len(members) // _EXAMPLES_PER_VOICE)
    if n_voices < 2 or len(members) < _FEWEST_FOR_VOICES:
        return []
    aligned = []
    for example in chosen:
        frames = np.minimum(example.states.searchsorted(np.arange(n_states)), example.n_frames - 1)
        aligned.append(np.log(example.power[:, frames] + np.exp(_VOICE_LOG_FLOOR)).ravel())
    voices = hierarchy.fcluster(hierarchy.ward(aligned), n_voices, "maxclust")
    return [members[voices == voice] for voice in np.unique(voices)]


def _means_and_residuals(group: _Group) -> tuple[np.ndarray, np.ndarray]:
    states = np.concatenate(group.sequences)
    counts = np.bincount(states)
    means = state_sums(group.frames.mean(axis=0), states, len(counts)) / counts[:, None]
    return means, group.frames - means[states]


def _scatter(residuals: np.ndarray) -> np.ndarray:
    """The sum of outer products, in which the versions of a frame count as one."""
    rows = residuals.reshape(-1, PAIR_SIZE)
    return rows.T @ rows / len(residuals)


def _shared_covariance(groups: list[_Group]) -> np.ndarray:
    scatter = PAIR_SIZE * _USUAL_COVARIANCE
    degrees_of_freedom = PAIR_SIZE
    for group in groups:
        means, residuals = _means_and_residuals(group)
        scatter += _scatter(residuals)
        degrees_of_freedom += residuals.shape[1] - len(means)
    return scatter / degrees_of_freedom


def _state_covariance(residuals: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """Shrunk towards the shared covariance, and widened by the uncertainty of the mean."""
    n_frames = residuals.shape[1]
    shrunk = (_scatter(residuals) + _PRIOR_FRAMES * shared) / (n_frames - 1 + _PRIOR_FRAMES)
    return shrunk * (1 + 1 / n_frames)
