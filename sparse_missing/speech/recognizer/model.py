"""The two scores together: templates say where the word is, and both say which it is."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ...runtime.threads import map_chunks
from .alignment import Path
from .copies import Copier, Copy
from .examples import Example
from .frames import Frames, widen
from .likelihood import Likelihood
from .patches import PatchFeatures, Ridge
from .search import Match, Search, refine_words, search_words
from .templates import Kind, TemplateSet, learn_templates

_NOT_A_WORD = -1  # the label of a decoy: noise, or speech that is none of the words
_COPIES_PER_EXAMPLE = 40
_COPY_LIMITS = (400, 4000)  # in all, which bounds the time of a fit
_LEAST_COPIES_PER_WORD = 60
_DECOYS_PER_COPY = 0.25
_NOISE_SHARE = 0.3  # of the decoys
_DECOY_MARGIN_FRAMES = 28  # both margins of a usual copy
_CENTRE_SD = 2.0  # frames, by which alignment misses the middle of a word
_COPIES_PER_CHUNK = 100
_CONTEXT_FRAMES = 18  # around the word, as the copies have
_PATCH_WEIGHT = 120.0  # nats for a ridge score of 1
_KNOWN_VOICE_PATCH_WEIGHT = 15.0  # the template of a voice that was heard needs little help
_TEMPERATURE = 20.0  # nats; it makes probabilities match accuracy on new voices
_FAINTEST_EVIDENCE = 2.0  # nats a frame, which free states find even in noise
_N_FINALISTS = 4  # words whose every template is tried


class Hypothesis(NamedTuple):
    """What the model makes of a clip that holds at most one word."""

    scores: np.ndarray
    """Of each word, in nats: its templates' log-likelihood ratio, plus the patches' vote."""
    patch_scores: np.ndarray
    matches: dict[int, Match]
    """Each word's best."""
    likelihood: Likelihood
    path: Path
    """The best word's alignment."""
    shortfall: float
    """How far the best word falls short of a free loop: any states, in any order."""

    @property
    def word(self) -> int:
        return int(self.scores.argmax())

    @property
    def log_likelihood_ratio(self) -> float:
        """Of the best word, to noise alone."""
        return self.matches[self.word].score

    def moved(self, n_frames: int) -> "Hypothesis":
        """With its frames counted from `n_frames` earlier."""
        return self._replace(path=self.path._replace(start=self.path.start + n_frames))


def word_probabilities(scores: np.ndarray) -> np.ndarray:
    """Each word's probability, given that the clip holds one of them."""
    return softmax(scores / _TEMPERATURE, axis=-1)


@dataclass(frozen=True)
class WordModel:
    bank: TemplateSet
    patches: PatchFeatures
    ridge: Ridge

    @property
    def n_words(self) -> int:
        return len(self.ridge.intercepts)

    def recognise(self, frames: Frames, background: np.ndarray | None = None) -> Hypothesis:
        """`background` is the power of frames that hold only the noise, if any are known."""
        search = search_words(self.bank, frames, background)
        matches = {match.template.word: match for match in search.matches}
        patch_scores = self._patch_scores(frames, search.matches[0].path().span)
        first_scores = _fuse(matches, patch_scores, self.bank.has_voices)
        finalists = np.argsort(-first_scores)[:_N_FINALISTS]
        refined = matches | {each.template.word: each for each in refine_words(search, finalists)}
        best = max(refined.values(), key=lambda match: match.score)
        scores = _fuse(refined, patch_scores, best.template.kind is Kind.VOICE)
        word = int(scores.argmax())
        path = refined[word].path()
        shortfall = _shortfall(search, matches[word], len(path.states))
        return Hypothesis(scores, patch_scores, refined, search.likelihood, path, shortfall)

    def _patch_scores(self, frames: Frames, word: slice) -> np.ndarray:
        near = widen(word, _CONTEXT_FRAMES, frames.n_frames)
        centre = (word.start + word.stop - 1) / 2 - near.start
        return self.ridge.scores(self.patches.describe(frames.power[:, near], centre))


def _fuse(matches: dict[int, Match], patch_scores: np.ndarray, is_known_voice: bool) -> np.ndarray:
    weight = _KNOWN_VOICE_PATCH_WEIGHT if is_known_voice else _PATCH_WEIGHT
    return np.array([matches[word].score for word in sorted(matches)]) + weight * patch_scores


def _shortfall(search: Search, match: Match, n_frames: int) -> float:
    best_state = np.max([each.evidence.max(axis=0) for each in search.matches], axis=0)
    free_loop = np.maximum(best_state, 0).sum() / n_frames
    word = match.totals.max() / n_frames
    # The clearer the clip, the more any mismatch shows.
    return float((free_loop - word) / np.sqrt(free_loop + _FAINTEST_EVIDENCE))


def learn_model(
    examples: list[Example], copier: Copier, rng: np.random.Generator, n_jobs: int | None
) -> WordModel:
    sources = _sources_of_copies(examples, rng)
    copies = [copier.copy(example.power) for example in sources]
    patches = PatchFeatures.learn(copies, rng)
    n_decoys = round(_DECOYS_PER_COPY * len(copies))
    copies += [_make_decoy(examples, copier, rng) for _ in range(n_decoys)]
    centres = [copy.centre + rng.normal(0, _CENTRE_SD) for copy in copies]

    def describe(rows: slice) -> list[np.ndarray]:
        return [patches.describe(copies[i].power, centres[i]) for i in range(len(copies))[rows]]

    chunks = map_chunks(describe, len(copies), _COPIES_PER_CHUNK, n_jobs, "Learning the words")
    words = np.array([example.word for example in sources] + [_NOT_A_WORD] * n_decoys)
    targets = words[:, None] == np.arange(words.max() + 1)
    ridge = Ridge.fit(np.concatenate(chunks), targets.astype(np.float32))
    return WordModel(learn_templates(examples, rng), patches, ridge)


def _sources_of_copies(examples: list[Example], rng: np.random.Generator) -> list[Example]:
    """The example of each copy. Every word gets as many, so that none is favoured."""
    words = np.array([example.word for example in examples])
    n_words = words.max() + 1
    n_copies = int(np.clip(_COPIES_PER_EXAMPLE * len(examples), *_COPY_LIMITS))
    per_word = max(n_copies // n_words, _LEAST_COPIES_PER_WORD)
    sources = []
    for word in range(n_words):
        members = rng.permutation(np.flatnonzero(words == word))
        sources += [examples[member] for member in np.resize(members, per_word)]
    return sources


def _make_decoy(examples: list[Example], copier: Copier, rng: np.random.Generator) -> Copy:
    """Noise alone, or a word that nobody taught."""
    power = examples[rng.integers(len(examples))].power
    if rng.random() < _NOISE_SHARE:
        n_frames = power.shape[1] + _DECOY_MARGIN_FRAMES
        return Copy(copier.noise(n_frames), n_frames / 2)
    return copier.copy(_made_up_word(examples, rng))


def _made_up_word(examples: list[Example], rng: np.random.Generator) -> np.ndarray:
    """The end of one example, then the start of another; either may run backwards."""
    first, second = (examples[place].power for place in rng.integers(len(examples), size=2))
    halves = [first[:, first.shape[1] // 2 :], second[:, : second.shape[1] // 2]]
    return np.hstack([half[:, :: rng.choice([1, -1])] for half in halves])
