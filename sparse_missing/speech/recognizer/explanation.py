"""What the recogniser made of one clip: the mask that it found, and the word restored under it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.special import logit

from ...estimators.sparse.classifier import SparseExplanation
from ..features import HOP, N_BANDS, band_level, compress, mel_power, stretch
from ..masks import soft_mask
from ..observation import Observation
from .frames import FRAME_SECONDS, STEP, Frames, loudness
from .masking import declip
from .model import Hypothesis
from .picture import draw_spectrograms

_N_MATCHES = 20
_SUREST = 1e-6  # how near a chance may come to 0 or 1, so that its log odds stay finite
_DB_PER_NAT = 10 / np.log(10)
_LEAST_SPEECH_SHARE = 0.05  # of the word's power, so that noise alone still gets a level
_LOST_SHARE = 0.3  # of a column of the stretched spectrogram, past which it is lost


@dataclass(repr=False)
class WordExplanation:
    """What the recogniser made of one clip. Spectrograms are (23, 35), over the word."""

    prediction: Any
    best_word: Any
    """The word that fits best, even if it was refused."""
    refused: bool
    confidence: float
    """The chance that the clip holds `best_word`, and not another word or only noise."""
    probabilities: pd.Series
    """Each word's, given that the clip holds one of them."""
    scores: pd.Series
    """Each word's log-likelihood ratio to noise alone, plus the patches' vote. These decide."""
    matches: pd.DataFrame
    """The training examples that fit best, with their labels and scores."""
    start: float
    end: float
    """Where the word is, in seconds."""
    lost: np.ndarray
    """(n, 2): the start and end, in seconds, of each dropout, knock or digital silence."""
    clipped: float
    """The share of the samples that were clipped."""
    observation: Observation
    """The word's noisy spectrogram and the soft mask that was estimated for it."""
    coding: SparseExplanation
    """x, its exemplars and the per-class residuals, under that mask."""
    restored: np.ndarray
    restored_audio: np.ndarray
    """At 8 kHz, as long as the clip."""

    @property
    def mask(self) -> np.ndarray:
        return self.observation.mask

    @property
    def x(self) -> np.ndarray:
        return self.coding.coef.toarray()[0]

    def __repr__(self) -> str:
        word = f"“{self.best_word}”"
        verdict = f"{self.prediction}; the nearest is {word}" if self.refused else word
        return (
            f"<WordExplanation: {verdict}, from {self.start:.2f} to {self.end:.2f} s, with "
            f"confidence {self.confidence:.0%}; {np.mean(self.mask > 0.5):.0%} of cells trusted>"
        )

    def _repr_html_(self) -> str:
        return draw_spectrograms(repr(self)[1:-1], self.observation, self.restored)


def observe_word(
    wave: np.ndarray, frames: Frames, hypothesis: Hypothesis, density: float | None
) -> Observation:
    """The endpoints, gain and soft mask that an oracle would give, from the best alignment."""
    peak = abs(wave).max()
    wave = peak * declip(wave / peak)
    span = hypothesis.path.span
    word = slice(max(span.start * STEP - HOP, 0), min(span.stop * STEP - HOP, len(wave)))
    adaptation = hypothesis.matches[hypothesis.word].adaptation
    presence = hypothesis.likelihood.adapt(hypothesis.path.states, adaptation.terms[None])[1]
    presence = presence[:, N_BANDS:].T.astype(float)

    is_missing = ~frames.is_present[span]
    is_lost = stretch(np.tile(is_missing * 1.0, (N_BANDS, 1))) > _LOST_SHARE
    chance = np.where(is_lost, 0, stretch(ndimage.uniform_filter1d(presence, 2)))
    snr_db = _DB_PER_NAT * logit(chance.clip(_SUREST, 1 - _SUREST))
    mask = soft_mask(snr_db, density=density)

    power = frames.power[:, span]
    speech_share = loudness(presence * power).sum() / loudness(power).sum()
    level = band_level(wave[word]) * np.sqrt(max(speech_share, _LEAST_SPEECH_SHARE))
    noisy = compress(stretch(mel_power(wave[word] / level)))
    return Observation(wave, word, level, noisy, mask, is_lost)


def best_examples(hypothesis: Hypothesis, classes: np.ndarray) -> pd.DataFrame:
    """A word's best example has the word's score, and the others as much less as they fit worse."""
    tables = []
    for word, match in hypothesis.matches.items():
        scores = hypothesis.scores[word] + match.totals - match.totals.max()
        tables.append(
            np.column_stack([match.template.examples, np.full(len(scores), word), scores])
        )
    rows = np.concatenate(tables)
    examples, words, scores = rows[np.argsort(-rows[:, -1], kind="stable")[:_N_MATCHES]].T
    index = pd.Index(examples.astype(int), name="exemplar")
    return pd.DataFrame({"label": classes[words.astype(int)], "score": scores}, index)


def missing_spans(frames: Frames) -> np.ndarray:
    """(n, 2): where each run of missing frames starts and ends, in seconds."""
    changes = np.flatnonzero(np.diff(frames.is_present, prepend=True, append=True))
    return np.maximum(changes - 0.5, 0).reshape(-1, 2) * FRAME_SECONDS
