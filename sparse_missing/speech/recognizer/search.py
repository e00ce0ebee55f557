"""The generative score: find the noise, the channel and the alignment that best explain a clip."""

from typing import NamedTuple

import numpy as np

from .adaptation import Adaptation
from .alignment import Path, align, best_totals
from .frames import Frames, log_floor
from .likelihood import Likelihood
from .noise import Noise
from .templates import Kind, Template, TemplateSet

EDGE_FRAMES = 9  # 180 ms at each end of a clip, which are first taken for noise
_SHORTEST_WORD_FRAMES = 6  # between two such edges
_EDGE_PENALTY = 3.0  # nats, for a frame of the word where the noise was measured
_NO_MARGIN_BONUS = (
    50.0  # nats, about what a noise gains by being fitted to the edges that it scores
)
_SPARE_FRAME_PENALTY = 5.0  # nats, for each frame that a word which should fill the clip leaves
_EXAMPLE_TEMPERATURE = 5.0  # nats; frames are not independent, so summed evidence is tempered
_VOICE_TEMPERATURE = 20.0  # nats; the same, between templates, which differ more
_LEAST_SCORE = -1000.0  # nats, for a word that is too long for the clip
_NEW_CHANNEL_PENALTY = 40.0  # nats, about what a free channel gains on events in the noise
_N_ADVISERS = 3  # the best words, whose steps are averaged so that none is favoured
_N_CONTENDERS = 12  # words that stay in the search after its first pass
_KIND_BONUSES = {Kind.GENERAL: 0.0, Kind.ECHO: -5.0, Kind.VOICE: 10.0}  # nats


class Match(NamedTuple):
    """One template against a clip."""

    template: Template
    adaptation: Adaptation
    evidence: np.ndarray
    totals: np.ndarray
    """The evidence along each of the template's examples."""
    score: float
    """The log-likelihood ratio to noise alone."""

    def path(self) -> Path:
        """The best example's alignment. Its states are rows of the template set."""
        path = align(self.evidence, self.template.sequence(int(self.totals.argmax())))
        return path._replace(states=self.template.states[path.states])


class Search(NamedTuple):
    """An account of the clip, and how well each word's template fits under it, best first."""

    likelihood: Likelihood
    penalties: np.ndarray
    matches: list[Match]
    same_channel: Adaptation
    """The level and the warp, were the channel that of the examples."""

    @property
    def log_likelihood(self) -> float:
        return float(self.likelihood.of_noise.sum()) + self.matches[0].score


def search_words(bank: TemplateSet, frames: Frames, background: np.ndarray | None) -> Search:
    """Every word's general template, under the noise and adaptation that suit the best of them.

    `background` is the power of frames that hold only the noise. Without it the clip must tell.
    """
    floor = log_floor(frames.power)
    logs = np.log(frames.power + floor)
    if background is None:
        search = _first_pass(bank, logs, frames.is_present)
    else:
        noise = Noise.measure(np.log(background + floor), np.ones(background.shape[1], bool))
        search = _attempt(bank, logs, frames.is_present, noise, np.zeros(frames.n_frames, bool))
    outsiders = search.matches[_N_CONTENDERS:]
    contenders = [match.template for match in search.matches[:_N_CONTENDERS]]
    same_channel = _shared_step(search, Adaptation.same_channel())
    new_channel = _shared_step(search, Adaptation.new_channel())
    recoloured = _matched(search, contenders, [new_channel] * len(contenders))
    new_channel = _shared_step(recoloured, new_channel)
    if background is None:
        search = _remeasure_noise(search, logs, frames.is_present)
    search = search._replace(same_channel=same_channel)
    same = _matched(search, contenders, [same_channel] * len(contenders))
    new = _matched(search, contenders, [new_channel] * len(contenders))
    search = new if new.matches[0].score - _NEW_CHANNEL_PENALTY > same.matches[0].score else same
    least = search.matches[-1].score
    outsiders = [match._replace(score=min(match.score, least)) for match in outsiders]
    return search._replace(matches=search.matches + outsiders)


def refine_words(search: Search, words: np.ndarray) -> list[Match]:
    """Each of these words' best match, over all its templates and with an adaptation of its own."""
    general = [match for match in search.matches if match.template.word in words]
    others = [
        template
        for template in search.likelihood.bank.templates
        if template.word in words and template.kind is not Kind.GENERAL
    ]
    # A voice's template has that voice's own colour already.
    shared = search.matches[0].adaptation
    starts = [search.same_channel if each.kind is Kind.VOICE else shared for each in others]
    matches = general + _matched(search, others, starts).matches
    finalists = _best_of_each_word(matches)
    adaptations = [_improve(search, match) for match in finalists]
    adapted = _matched(search, [match.template for match in finalists], adaptations)
    general_scores = {match.template.word: match.score for match in general}
    best = _best_of_each_word(finalists + adapted.matches)
    return [_backed_up(match, general_scores[match.template.word]) for match in best]


def _backed_up(match: Match, general_score: float) -> Match:
    """The speaker may or may not be that voice, so its score is pooled with the general one."""
    if match.template.kind is not Kind.VOICE:
        return match
    tempered = np.array([match.score, general_score]) / _VOICE_TEMPERATURE
    return match._replace(score=float(_VOICE_TEMPERATURE * np.logaddexp(*tempered)))


def _best_of_each_word(matches: list[Match]) -> list[Match]:
    rising = sorted(matches, key=lambda match: match.score)
    return list({match.template.word: match for match in rising}.values())


def _first_pass(bank: TemplateSet, logs: np.ndarray, is_present: np.ndarray) -> Search:
    """The likelier of two accounts: the word fills the clip, or it has margins of noise."""
    floor = Noise.beneath(logs[:, is_present])
    filled = _attempt(bank, logs, is_present, floor, np.zeros_like(is_present))
    is_edge = np.ones_like(is_present)
    is_edge[EDGE_FRAMES:-EDGE_FRAMES] = False
    if np.sum(~is_edge) < _SHORTEST_WORD_FRAMES or not np.any(is_edge & is_present):
        return filled
    framed = _attempt(bank, logs, is_present, Noise.measure(logs, is_edge & is_present), is_edge)
    n_spare = max(len(is_present) - len(filled.matches[0].path().states) - EDGE_FRAMES, 0)
    bonus = max(_NO_MARGIN_BONUS - _SPARE_FRAME_PENALTY * n_spare, -_NO_MARGIN_BONUS)
    return filled if filled.log_likelihood + bonus > framed.log_likelihood else framed


def _attempt(
    bank: TemplateSet, logs: np.ndarray, is_present: np.ndarray, noise: Noise, is_edge: np.ndarray
) -> Search:
    """The general templates in this noise, with no adaptation yet."""
    likelihood = Likelihood(bank, logs, is_present, noise, noise.speech_level(logs[:, ~is_edge]))
    unadapted = Adaptation.same_channel()
    search = Search(likelihood, np.float32(_EDGE_PENALTY) * is_edge, [], unadapted)
    return _matched(search, bank.general, [unadapted] * len(bank.general))


def _remeasure_noise(search: Search, logs: np.ndarray, is_present: np.ndarray) -> Search:
    """From all the frames around the best word, if there are enough of them."""
    word = search.matches[0].path().span
    frames = np.arange(len(is_present))
    is_outside = (frames < word.start - 1) | (frames > word.stop)
    is_noise = (is_outside | (search.penalties > 0)) & is_present
    if is_noise.sum() < EDGE_FRAMES:
        return search
    old = search.likelihood
    noise = Noise.measure(logs, is_noise)
    return search._replace(likelihood=Likelihood(old.bank, logs, is_present, noise, old.level))


def _shared_step(search: Search, adaptation: Adaptation) -> Adaptation:
    advisers = [match._replace(adaptation=adaptation) for match in search.matches[:_N_ADVISERS]]
    terms = np.mean([_improve(search, match).terms for match in advisers], axis=0)
    return adaptation._replace(terms=terms)


def _improve(search: Search, match: Match) -> Adaptation:
    path = match.path()
    return search.likelihood.improve(match.adaptation, path.states, path.span)


def _matched(search: Search, templates: list[Template], adaptations: list[Adaptation]) -> Search:
    """The search with its matches replaced by those of these templates."""
    if not templates:
        return search._replace(matches=[])
    sizes = [len(template.states) for template in templates]
    states = np.concatenate([template.states for template in templates])
    terms = np.repeat([adaptation.terms for adaptation in adaptations], sizes, axis=0)
    evidence = search.likelihood.evidence(states, terms)
    parts = np.split(evidence - search.penalties, np.cumsum(sizes)[:-1])
    matches = [_match(*parts) for parts in zip(templates, adaptations, parts, strict=True)]
    return search._replace(matches=sorted(matches, key=lambda match: -match.score))


def _match(template: Template, adaptation: Adaptation, evidence: np.ndarray) -> Match:
    totals = np.maximum(best_totals(evidence, template.sequences, template.bounds), _LEAST_SCORE)
    best = totals.max()
    odds = np.exp((totals - best) / _EXAMPLE_TEMPERATURE)
    soft_best = best + _EXAMPLE_TEMPERATURE * np.log(odds.sum() / len(odds))
    log_prior = _KIND_BONUSES[template.kind] + adaptation.log_prior
    return Match(template, adaptation, evidence, totals, float(soft_best + log_prior))
