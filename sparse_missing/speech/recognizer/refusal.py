"""Whether the best word is really there, or the clip holds another word or only noise."""

import numpy as np

from ...runtime.threads import map_threads
from .copies import Copier
from .examples import Example
from .frames import Frames
from .model import Hypothesis, TrainingSet, WordModel

# A logistic regression of taught words against other words and noise gave these three weights.
_PATCH_WEIGHT = 5.0  # for the word's ridge score
_MARGIN_WEIGHT = 1.2  # for the log of its lead over the second word
_SHORTFALL_WEIGHT = -0.55  # for each nat a frame that free states would fit better
_MARGIN_UNIT = 20.0  # nats
_LARGEST_MARGIN = 200.0  # nats; a larger lead says no more, and a lone word has no rival
_N_IMPOSTORS = 60
_N_FOLDS = 3
_FEWEST_WORDS = 4  # to leave some out; with fewer, those that remain are too unlike the whole
_IMPOSTOR_SNR_DB = 10
_THRESHOLD_SDS = 0.0  # above the mean of the impostors


def word_evidence(hypothesis: Hypothesis) -> float:
    """The log odds, up to a constant, that the clip holds the best word and not something else."""
    rivals = np.delete(hypothesis.scores, hypothesis.word)
    margin = min(hypothesis.scores.max() - rivals.max(initial=-np.inf), _LARGEST_MARGIN)
    return float(
        _PATCH_WEIGHT * hypothesis.patch_scores[hypothesis.word]
        + _MARGIN_WEIGHT * np.log1p(margin / _MARGIN_UNIT)
        + _SHORTFALL_WEIGHT * hypothesis.shortfall
    )


def learn_threshold(
    model: WordModel,
    training_set: TrainingSet,
    examples: list[Example],
    copier: Copier,
    n_jobs: int | None,
) -> float:
    """The evidence that untaught words seldom reach.

    Taught words stand in for them, heard by a model that lacks those words. In a very small
    vocabulary, the examples played backwards do.
    """
    if model.n_words < _FEWEST_WORDS:
        trials = [(model, example.power[:, ::-1]) for example in _spread(examples, _N_IMPOSTORS)]
    else:
        trials = []
        for fold in range(_N_FOLDS):
            left_out = np.arange(fold, model.n_words, _N_FOLDS)
            rest = model.without(left_out, training_set)
            impostors = [example for example in examples if example.word in left_out]
            trials += [(rest, each.power) for each in _spread(impostors, _N_IMPOSTORS // _N_FOLDS)]
    clips = [(hearer, copier.in_noise(word, _IMPOSTOR_SNR_DB)) for hearer, word in trials]
    evidence = map_threads(lambda clip: _hear(*clip), clips, n_jobs, "Learning when to refuse")
    return float(np.mean(evidence) + _THRESHOLD_SDS * np.std(evidence))


def _spread(examples: list[Example], count: int) -> list[Example]:
    """So many of the examples, evenly spaced, with repeats if there are too few."""
    return [examples[place * len(examples) // count] for place in range(count)]


def _hear(model: WordModel, power: np.ndarray) -> float:
    return word_evidence(model.recognise(Frames(power, np.ones(power.shape[1], bool))))
