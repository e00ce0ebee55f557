"""Whether the best word is really there, or the clip holds another word or only noise."""

from functools import partial

import numpy as np
from scipy.special import expit, logit

from ...runtime.threads import map_threads
from .copies import Copier
from .examples import Example
from .frames import Frames
from .model import Hypothesis, WordModel

# A logistic regression of taught words against other words and noise gave these three weights.
_PATCH_WEIGHT = 3.7  # for the word's ridge score
_MARGIN_WEIGHT = 0.7  # for the log of its lead over the second word
_SHORTFALL_WEIGHT = -2.8  # for how much better free states would fit
_AUDIBLE_RATIO = 25.0  # nats over noise alone; steady noise stays below it, and words seldom do
_INAUDIBLE_WEIGHT = -0.1  # for each nat below that
_MARGIN_UNIT = 20.0  # nats
_LARGEST_MARGIN = 200.0  # nats; a larger lead says no more, and a lone word has no rival
_N_IMPOSTORS = 40
_N_GENUINE = 10  # these only cap the threshold, and vary less
_TRIAL_SNR_DB = 10
_ABOVE_IMPOSTORS = 2.2  # log odds; about five in six real untaught words stay below this
_USUAL_THRESHOLD = 0.45  # on real untaught words, for a large vocabulary
_LONE_WORD_SURCHARGE = 2.0  # the fewer the words, the less their rivals catch
_LARGEST_DISCOUNT = 0.5  # a few examples are easy to tell from their own reversals
_BELOW_GENUINE = 1.5  # log odds, which a new voice loses beside the examples' own

_LEAST_SPEECH_RATIO = 40.0  # nats over noise alone; events in the noise seldom reach it
_CLEAR_SPEECH_RATIO = 230.0  # nats, of a usual word at 10 dB, where the threshold was learnt
_ALLOWANCE_SLOPE = 3.0  # log odds for each factor of e by which the words are fainter
_LARGEST_ALLOWANCE = 2.0  # log odds, which taught words lose between there and 0 dB
_PRIOR_WORDS = 2.0  # taught, and as many untaught, added to those of a recording
_SPEECH_BONUS = 0.5  # log odds; unlike a clip, a segment that is this audible is seldom noise
_SHARE_LIMITS = (0.2, 0.5)  # of taught words; were it higher, false words would vouch for more
_SHARE_ROUNDS = 30


def word_evidence(hypothesis: Hypothesis) -> float:
    """The log odds, up to a constant, that the clip holds the best word and not something else."""
    rivals = np.delete(hypothesis.scores, hypothesis.word)
    margin = min(hypothesis.scores.max() - rivals.max(initial=-np.inf), _LARGEST_MARGIN)
    return float(
        _PATCH_WEIGHT * hypothesis.patch_scores[hypothesis.word]
        + _MARGIN_WEIGHT * np.log1p(margin / _MARGIN_UNIT)
        + _SHORTFALL_WEIGHT * hypothesis.shortfall
        + _INAUDIBLE_WEIGHT * max(_AUDIBLE_RATIO - hypothesis.log_likelihood_ratio, 0)
    )


def learn_threshold(
    model: WordModel, examples: list[Example], copier: Copier, n_jobs: int | None
) -> float:
    """The evidence that untaught words seldom reach.

    The examples, played backwards in noise, stand in for such words. They are few, so their level
    is averaged with the usual one for so many words. Some sounds are alike backwards, so the
    threshold also stays below what the examples get when played forwards.
    """
    examples = sorted(examples, key=lambda example: example.word)
    words = [example.power[:, ::-1] for example in _spread(examples, _N_IMPOSTORS)]
    words += [example.power for example in _spread(examples, _N_GENUINE)]
    clips = [copier.in_noise(word, _TRIAL_SNR_DB) for word in words]
    evidence = map_threads(partial(_hear, model), clips, n_jobs, "Learning when to refuse")
    impostors, genuine = np.split(np.array(evidence), [_N_IMPOSTORS])
    usual = _USUAL_THRESHOLD + _LONE_WORD_SURCHARGE / model.n_words
    measured = max(impostors.mean() + _ABOVE_IMPOSTORS, usual - _LARGEST_DISCOUNT)
    return float(min((usual + measured) / 2, genuine.mean() - _BELOW_GENUINE))


def weigh_in_context(log_odds: np.ndarray, likelihood_ratios: np.ndarray) -> np.ndarray:
    """The log odds of a recording's words, given what the recording as a whole is like.

    Heavy noise lowers the evidence of every word, and that is allowed for. The share of taught
    words is then found by EM: the rarer they are, the more evidence each one needs.
    """
    is_speech = likelihood_ratios > _LEAST_SPEECH_RATIO
    if not is_speech.any():
        return log_odds
    faintness = np.log(_CLEAR_SPEECH_RATIO / np.median(likelihood_ratios[is_speech]))
    allowance = np.clip(_ALLOWANCE_SLOPE * faintness, 0, _LARGEST_ALLOWANCE)
    spoken = log_odds[is_speech] + _SPEECH_BONUS + allowance
    share = 0.5
    for _ in range(_SHARE_ROUNDS):
        n_taught = expit(spoken + logit(share)).sum()
        share = np.clip(
            (n_taught + _PRIOR_WORDS) / (len(spoken) + 2 * _PRIOR_WORDS), *_SHARE_LIMITS
        )
    weighed = log_odds + logit(share)
    weighed[is_speech] = spoken + logit(share)
    return weighed


def _spread(examples: list[Example], count: int) -> list[Example]:
    """So many of the examples, evenly spaced, with repeats if there are too few."""
    return [examples[place * len(examples) // count] for place in range(count)]


def _hear(model: WordModel, power: np.ndarray) -> float:
    return word_evidence(model.recognise(Frames(power, np.ones(power.shape[1], bool))))
