"""Word recognition in noise, with no oracle."""

import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ...estimators.sparse.classifier import SparseClassifier, SparseExplanation
from ...runtime.progress import progress
from ...runtime.threads import map_chunks
from ..audio import RATE, read_audio
from ..corpus import Corpus, read_folder
from ..features import HOP, N_BANDS, band_level, compress, find_word, log_mel, mel_power, stretch
from ..masks import soft_mask
from ..observation import Observation
from .codebooks import exemplar_frames, learn_codebooks
from .frames import STEP, peak_level, smoothed_power
from .listening import Hearing, hear, settle
from .matching import align

NO_WORD = "no known word"
LONGEST_WORD_SECONDS, MOST_WORDS, MOST_EXAMPLES = 3, 200, 30_000
# In nats. Frames are not independent, so evidence is tempered wherever it is summed.
_EXEMPLAR_HEAT, _CODEBOOK_HEAT, _CLASS_HEAT, _FINE_BONUS = 5.0, 20.0, 10.0, 10.0
_STEADY_DOUBT = 13.0  # about what the best of many exemplars gains on steady noise by chance


@dataclass
class WordExplanation:
    """What the recogniser made of one clip. Spectrograms are (23, 35), over the word."""

    prediction: Any
    probabilities: pd.Series
    scores: pd.Series
    """Each word's log-likelihood ratio to noise alone. These decide."""
    matches: pd.DataFrame
    """The training examples that fit best, with their labels and scores."""
    start: float
    end: float
    """Where the word is, in seconds."""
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


class WordRecognizer(ClassifierMixin, BaseEstimator):
    """Learns a small vocabulary from clean examples, and finds one of its words in a noisy clip.

    The noise is estimated from the clip and added to the exemplars, so a cell that it drowns says
    only that the speech was quieter. Each exemplar is then aligned with the clip.

    Parameters
    ----------
    min_evidence : float or None
        Below this log-likelihood ratio to noise alone, the answer is `NO_WORD`. Raise it to
        refuse more noise, at the cost of words in heavy noise. None always names a word.
    n_jobs : int or None
        Threads. The default is every core.
    """

    def __init__(self, min_evidence: float | None = 12.0, n_jobs: int | None = None) -> None:
        self.min_evidence, self.n_jobs = min_evidence, n_jobs

    def fit(self, waves: Any, labels: Any = None, sr: float | None = None) -> Self:
        """From a list of arrays (with `sr`) or paths and their labels, a folder, or a `Corpus`."""
        if isinstance(waves, str | os.PathLike):
            waves = read_folder(waves)
        if isinstance(waves, Corpus) and labels is None:
            labels = waves.labels
        clips, sr = _as_clips(waves, sr)
        if labels is None or np.shape(labels) != (len(clips),) or pd.isna(labels).any():
            raise ValueError(f"Give one label for each of the {len(clips)} clips.")
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) > MOST_WORDS or len(clips) > MOST_EXAMPLES:
            raise ValueError(
                f"Got {len(clips):,} examples of {len(classes):,} words; the limits are "
                f"{MOST_EXAMPLES:,} examples and {MOST_WORDS} words."
            )
        words = [_read_word(clips[i], sr, i) for i in progress(range(len(clips)), "Reading")]
        self.codebooks_ = learn_codebooks([exemplar_frames(word) for word in words], codes)
        self.classes_, self._labels = classes, codes
        self._levels = np.array([_level_for_peak(word) for word in words])
        rows = np.array([log_mel(word).ravel() for word in words])
        self.coder_ = SparseClassifier(rule="paper", n_jobs=self.n_jobs).fit(rows, classes[codes])
        return self

    def decision_function(self, waves: Any, sr: float | None = None) -> np.ndarray:
        """(n_clips, n_words): each word's log-likelihood ratio to noise alone."""
        check_is_fitted(self, "coder_")
        clips, sr = _as_clips(waves, sr)

        def work(rows: slice) -> list[np.ndarray]:
            places = range(len(clips))[rows]
            return [self._class_scores(self._listen(_read(clips[i], sr, i))) for i in places]

        chunks = map_chunks(work, len(clips), 8, self.n_jobs, "Listening")
        return np.reshape([row for chunk in chunks for row in chunk], (-1, len(self.classes_)))

    def predict_proba(self, waves: Any, sr: float | None = None) -> np.ndarray:
        """Each word's probability, given that the clip holds one of them."""
        return softmax(self.decision_function(waves, sr).T / _CLASS_HEAT, axis=0).T

    def predict(self, waves: Any, sr: float | None = None) -> np.ndarray:
        """The word in each clip, or `NO_WORD`."""
        return self._decide(self.decision_function(waves, sr))

    def score(self, waves: Any, labels: Any = None, sr: float | None = None) -> float:
        """The share of clips recognised. A `Corpus` brings its own labels."""
        truth = waves.labels if labels is None else np.asarray(labels)
        return float(np.mean(self.predict(waves, sr) == truth))

    def explain(
        self, wave: Any, sr: float | None = None, *, density: float | None = None
    ) -> WordExplanation:
        """Everything behind the answer for one clip. `density` sets the share of cells kept."""
        check_is_fitted(self, "coder_")
        wave = read_audio(wave, sr)
        hearings = self._listen(wave)
        scores = self._class_scores(hearings)
        by_exemplar = np.maximum(hearings[0].scores, hearings[1].scores + _FINE_BONUS)
        best = int(np.where(self._labels == scores.argmax(), by_exemplar, -np.inf).argmax())
        seen = self._observe(wave, hearings, best, density)
        coding = self.coder_.explain(
            seen.masked.reshape(1, -1), weights=seen.mask.ravel(), upper=seen.noisy.ravel()
        )
        restored, top = seen.impute(coding.reconstruction), np.argsort(-by_exemplar)[:20]
        matches = {"label": self.classes_[self._labels[top]], "score": by_exemplar[top]}
        return WordExplanation(
            self._decide(scores[None])[0],
            pd.Series(softmax(scores / _CLASS_HEAT, axis=0), self.classes_),
            pd.Series(scores, self.classes_),
            pd.DataFrame(matches, pd.Index(top, name="exemplar")),
            seen.word.start / RATE,
            seen.word.stop / RATE,
            seen,
            coding,
            restored,
            seen.restore(restored),
        )

    def _listen(self, wave: np.ndarray) -> list[Hearing]:
        scene = settle(smoothed_power(wave[_sounding(wave)]), self.codebooks_[0])
        return [hear(scene, book) for book in self.codebooks_]

    def _class_scores(self, hearings: list[Hearing]) -> np.ndarray:
        """A soft maximum over each word's exemplars, then over the two codebooks."""
        by_book = []
        for hearing in hearings:
            scores = hearing.scores.astype(float)
            tops = np.full(len(self.classes_), -np.inf)
            np.maximum.at(tops, self._labels, scores)
            odds = np.bincount(self._labels, np.exp((scores - tops[self._labels]) / _EXEMPLAR_HEAT))
            by_book.append(tops + _EXEMPLAR_HEAT * np.log(odds / np.bincount(self._labels)))
        doubt = _STEADY_DOUBT * hearings[0].scene.is_steady
        broad, fine = by_book[0] - _FINE_BONUS - doubt, by_book[1] - doubt
        return _CODEBOOK_HEAT * np.logaddexp(broad / _CODEBOOK_HEAT, fine / _CODEBOOK_HEAT)

    def _decide(self, scores: np.ndarray) -> np.ndarray:
        words = self.classes_[scores.argmax(axis=1)]
        refused = scores.max(axis=1) < (-np.inf if self.min_evidence is None else self.min_evidence)
        if refused.any():
            words = np.where(
                refused, NO_WORD, words if words.dtype.kind == "U" else words.astype(object)
            )
        return words

    def _observe(
        self, wave: np.ndarray, hearings: list[Hearing], exemplar: int, density: float | None
    ) -> Observation:
        """The endpoints, gain and soft mask that an oracle would give, from one alignment."""
        fine = int(hearings[1].scores[exemplar] + _FINE_BONUS > hearings[0].scores[exemplar])
        book, scene, sounding = self.codebooks_[fine], hearings[fine].scene, _sounding(wave)
        first, steps = align(hearings[fine].evidence, book.sequence(exemplar))
        start = min(sounding.start + (scene.start + first) * STEP, len(wave) - 2 * HOP)
        word = slice(start, min(start + max(len(steps) - 1, 1) * STEP + HOP, len(wave)))
        codes = book.sequence(exemplar)[steps if len(steps) else [0]]
        presence = scene.adapt(book.means[codes], np.einsum("kii->ki", book.covariances[codes]))[1]
        chance = stretch(ndimage.uniform_filter1d(presence[:, N_BANDS:].T.astype(float), 2)).clip(
            1e-9, 1 - 1e-9
        )
        mask = soft_mask(10 * np.log10(chance / (1 - chance)), density=density)
        swell = 0.0 if scene.trend is None else scene.trend[first : first + len(codes)].mean()
        level = float(self._levels[exemplar] * np.exp((scene.level + swell) / 2) * abs(wave).max())
        noisy = compress(stretch(mel_power(wave[word] / level)))
        return Observation(wave, word, level, noisy, mask)


def _as_clips(waves: Any, sr: float | None) -> tuple[list[Any], float | None]:
    if isinstance(waves, Corpus):
        return list(waves.waves), RATE
    if isinstance(waves, str | os.PathLike):
        return [waves], sr
    if isinstance(waves, np.ndarray) and waves.dtype.kind in "iuf" and waves.ndim == 1:
        return [waves], sr
    return list(waves), sr


def _read(clip: Any, sr: float | None, place: int) -> np.ndarray:
    return read_audio(clip, sr, name=_name(clip, place))


def _name(clip: Any, place: int) -> str:
    return os.fspath(clip) if isinstance(clip, str | os.PathLike) else f"Clip {place}"


def _read_word(clip: Any, sr: float | None, place: int) -> np.ndarray:
    wave = _read(clip, sr, place)
    word = wave[find_word(wave)]
    if len(word) > LONGEST_WORD_SECONDS * RATE:
        raise ValueError(
            f"{_name(clip, place)} sounds for {len(word) / RATE:.1f} seconds. An example is one "
            f"clean word of at most {LONGEST_WORD_SECONDS} seconds."
        )
    return word


def _sounding(wave: np.ndarray) -> slice:
    """Without digital silence at the ends, which says nothing about the noise."""
    audible = np.flatnonzero(abs(wave) > 1e-4 * abs(wave).max())
    return slice(int(audible[0]), int(audible[-1]) + 1)


def _level_for_peak(word: np.ndarray) -> float:
    """The word's speech level, once it is scaled to a peak level of one."""
    return band_level(word / abs(word).max()) / np.sqrt(peak_level(smoothed_power(word)))
