"""Word recognition in damaged audio, with no oracle."""

from numbers import Real
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ...runtime.notices import collected_warnings, warn
from ...runtime.threads import map_threads, one_blas_thread
from ..audio import RATE, SilentClipError, clip_name
from .explanation import WordExplanation, best_examples, missing_spans, observe_word
from .frames import STEP
from .inputs import Source, as_labels, as_sources, read_frames, read_labelled_clips, read_recording
from .learning import learn_vocabulary
from .masking import clipped_share
from .model import Hypothesis, word_probabilities
from .refusal import weigh_in_context, word_evidence
from .spotting import recognise_clip, spot_words

NO_WORD = "no known word"
_SURE_LOG_ODDS = logit(0.75)  # of each word, before a clip is said to hold several


class _Answer(NamedTuple):
    """All that is kept of a hypothesis, which is large."""

    scores: np.ndarray
    log_likelihood_ratio: float
    log_odds: float
    """That the best word is there. It is zero at the learnt threshold."""
    start: float
    end: float

    @property
    def word(self) -> int:
        return int(self.scores.argmax())


class WordRecognizer(ClassifierMixin, BaseEstimator):
    """Learns a small vocabulary from examples, and finds its words in damaged audio.

    Damage is treated as missing data. Cells that noise drowns or a microphone loses are masked,
    as are dropouts and knocks, and clipped peaks are bounds.

    Parameters
    ----------
    min_evidence : "auto", float or None
        When to answer `NO_WORD`. "auto" refuses other words and noise, by a threshold learnt in
        `fit`. A number refuses only what has a lower log-likelihood ratio to noise alone, so it
        lets other words through. None always names a word, unless the clip is silent.
    n_jobs : int or None
        Threads. The default is every core.
    sr : float or None
        The sample rate of arrays, in Hz, where a call gives none, as in `cross_val_score`.

    Attributes
    ----------
    no_word_
        The answer for a refused clip: `NO_WORD`, or if the labels are numbers, −1 or else one less
        than the least of them.
    threshold_ : float
        The evidence that untaught words seldom reach.
    """

    def __init__(
        self,
        min_evidence: float | Literal["auto"] | None = "auto",
        n_jobs: int | None = None,
        *,
        sr: float | None = None,
    ) -> None:
        self.min_evidence = min_evidence
        self.n_jobs = n_jobs
        self.sr = sr

    def fit(self, waves: Any, labels: Any = None, sr: float | None = None) -> Self:
        """From arrays (with `sr`) or files and their labels, or a folder, a zip or a `Corpus`."""
        if self.min_evidence not in ("auto", None) and not isinstance(self.min_evidence, Real):
            raise ValueError(
                f'min_evidence is "auto", a number or None, not {self.min_evidence!r}.'
            )
        sr = self.sr if sr is None else sr
        clips = read_labelled_clips(waves, labels, sr)
        vocabulary = learn_vocabulary(clips, self.n_jobs)
        self.classes_ = vocabulary.classes
        self.no_word_ = _refusal_label(vocabulary.classes)
        self.model_ = vocabulary.model
        self.threshold_ = vocabulary.threshold
        self.coder_ = vocabulary.coder
        return self

    def decision_function(self, waves: Any, sr: float | None = None) -> np.ndarray:
        """(n_clips, n_words) scores in nats; for two words, the second's lead over the first."""
        scores = self._scores(waves, sr)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, waves: Any, sr: float | None = None) -> np.ndarray:
        """Each word's probability, given that the clip holds one of them."""
        return word_probabilities(self._scores(waves, sr))

    def predict(self, waves: Any, sr: float | None = None) -> np.ndarray:
        """The word in each clip, or `no_word_`."""
        return self._labels([self._accept(answers) for answers in self._answers(waves, sr)])

    def score(self, waves: Any, labels: Any = None, sr: float | None = None) -> float:
        """The share of clips recognised. A `Corpus` brings its own labels."""
        predictions = self.predict(waves, sr)
        return float(np.mean(predictions == as_labels(waves, labels, len(predictions))))

    def transcribe(self, wave: Any, sr: float | None = None) -> pd.DataFrame:
        """Every taught word in a recording: its start and end in seconds, and its probability.

        The recording may last 12 hours. It is read a piece at a time.
        """
        check_is_fitted(self, "model_")
        blocks = read_recording(wave, self.sr if sr is None else sr)
        with one_blas_thread():
            answers = [self._answer(each) for each in spot_words(self.model_, blocks)]
        answers = [answer for answer in _in_context(answers) if self._is_accepted(answer)]
        return pd.DataFrame(
            {
                "start": np.array([answer.start for answer in answers], float),
                "end": np.array([answer.end for answer in answers], float),
                "word": self.classes_[[answer.word for answer in answers]],
                "probability": expit([answer.log_odds for answer in answers]),
            }
        )

    def explain(
        self, wave: Any, sr: float | None = None, *, density: float | None = None
    ) -> WordExplanation:
        """Everything behind the answer for one clip. `density` sets the share of cells kept."""
        check_is_fitted(self, "model_")
        name = clip_name(wave)
        wave, frames = read_frames(Source(wave, self.sr if sr is None else sr, name))
        with one_blas_thread():
            hypotheses = recognise_clip(self.model_, frames)
        hypothesis = max(hypotheses, key=word_evidence)
        word = self._accept([self._answer(each) for each in hypotheses])
        seen = observe_word(wave, frames, hypothesis, density)
        with collected_warnings():  # damaged cells are meant to be unlike the examples'
            row = seen.masked.reshape(1, -1)
            coding = self.coder_.explain(row, weights=seen.mask.ravel(), upper=seen.upper.ravel())
        restored = seen.impute(coding.reconstruction)
        return WordExplanation(
            prediction=self._labels([word])[0],
            best_word=self.classes_[hypothesis.word],
            refused=word is None,
            confidence=float(expit(self._answer(hypothesis).log_odds)),
            probabilities=pd.Series(word_probabilities(hypothesis.scores), self.classes_),
            scores=pd.Series(hypothesis.scores, self.classes_),
            matches=best_examples(hypothesis, self.classes_),
            start=seen.word.start / RATE,
            end=seen.word.stop / RATE,
            lost=missing_spans(frames),
            clipped=clipped_share(wave),
            observation=seen,
            coding=coding,
            restored=restored,
            restored_audio=seen.restore(restored),
        )

    def _answers(self, waves: Any, sr: float | None) -> list[list[_Answer]]:
        """For each clip, one for each likely word in it. A silent clip has none."""
        check_is_fitted(self, "model_")

        def listen(source: Source) -> list[_Answer]:
            try:
                _, frames = read_frames(source)
            except SilentClipError:
                return []
            return [self._answer(each) for each in recognise_clip(self.model_, frames)]

        sources = as_sources(waves, self.sr if sr is None else sr)
        with one_blas_thread():
            return map_threads(listen, sources, self.n_jobs, "Listening")

    def _answer(self, hypothesis: Hypothesis) -> _Answer:
        span = hypothesis.path.span
        return _Answer(
            hypothesis.scores,
            hypothesis.log_likelihood_ratio,
            log_odds=word_evidence(hypothesis) - self.threshold_,
            start=max(span.start - 0.5, 0) * STEP / RATE,
            end=(span.stop - 0.5) * STEP / RATE,
        )

    def _scores(self, waves: Any, sr: float | None) -> np.ndarray:
        by_clip = self._answers(waves, sr)
        scores = np.zeros((len(by_clip), len(self.classes_)))
        for row, answers in zip(scores, by_clip, strict=True):
            if answers:
                row[:] = _surest(answers).scores
        return scores

    def _is_accepted(self, answer: _Answer) -> bool:
        if self.min_evidence is None:
            return True
        if self.min_evidence == "auto":
            return answer.log_odds >= 0
        return answer.log_likelihood_ratio >= self.min_evidence

    def _accept(self, answers: list[_Answer]) -> int | None:
        """The one word of a clip, or None."""
        if not answers or not self._is_accepted(_surest(answers)):
            return None
        n_words = len({answer.word for answer in answers if answer.log_odds >= _SURE_LOG_ODDS})
        if n_words > 1:
            warn(f"A clip holds {n_words} different words. Use transcribe to get them all.")
            if self.min_evidence == "auto":
                return None
        return _surest(answers).word

    def _labels(self, words: list[int | None]) -> np.ndarray:
        if None not in words:
            return self.classes_[np.array(words, int)]
        labels = np.append(self.classes_, self.no_word_)
        return labels[[-1 if word is None else word for word in words]]


def _surest(answers: list[_Answer]) -> _Answer:
    return max(answers, key=lambda answer: answer.log_odds)


def _in_context(answers: list[_Answer]) -> list[_Answer]:
    log_odds = weigh_in_context(
        np.array([answer.log_odds for answer in answers]),
        np.array([answer.log_likelihood_ratio for answer in answers]),
    )
    return [each._replace(log_odds=odds) for each, odds in zip(answers, log_odds, strict=True)]


def _refusal_label(classes: np.ndarray) -> Any:
    """Of the labels' own type, which scikit-learn's metrics need."""
    return min(classes.min().item(), 0) - 1 if classes.dtype.kind in "biuf" else NO_WORD
