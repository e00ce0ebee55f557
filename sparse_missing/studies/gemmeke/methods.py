"""The methods that the speech study compares, fitted on one fold and put to noisy words."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...estimators.sparse.classifier import SparseClassifier
from ...speech.audio import RATE
from ...speech.baselines import FrameImputer, MaskedNeighbours, WordHMMs
from ...speech.corpus import Corpus
from ...speech.features import exemplar_rows, log_mel
from ...speech.mixing import Mixture
from ...speech.observation import Observation, observe
from ...speech.recognizer.estimator import WordRecognizer

RECOGNIZER = "WordRecognizer"
METHODS = ("Baseline", "SC", "SI", "kNN", RECOGNIZER)
NO_ORACLE = "no oracle"
_MOST_EXEMPLARS = 30_000  # three crops of each of 10,000 words; FSDD's are all kept


class Guesses(NamedTuple):
    by_method: dict[str, np.ndarray]
    missing: np.ndarray
    """The share of each word's cells that the mask dropped; NaN with no oracle."""


class Methods:
    """Each model is fitted when it is first needed, by whichever thread needs it."""

    def __init__(self, train: Corpus) -> None:
        self._train = train
        self._lock = threading.RLock()
        self._fitted: dict[str, Any] = {}

    def guess(
        self, mixtures: Sequence[Mixture], mask: str, methods: Sequence[str], seed: int
    ) -> Guesses:
        if mask == NO_ORACLE:
            waves = [mixture.wave for mixture in mixtures]
            words = self._once(self._fit_recognizer).predict(waves, RATE)
            return Guesses({RECOGNIZER: words}, np.full(len(mixtures), np.nan))
        seen = [observe(mixture, mask, seed=[seed, i]) for i, mixture in enumerate(mixtures)]
        missing = np.array([1 - word.mask.mean() for word in seen])
        return Guesses(self._guess_masked(seen, methods), missing)

    def _guess_masked(
        self, seen: list[Observation], methods: Sequence[str]
    ) -> dict[str, np.ndarray]:
        noisy = np.array([word.noisy for word in seen])
        kept = np.array([word.mask for word in seen])
        guesses = {}
        if "Baseline" in methods:
            imputed = self._once(self._fit_frame_imputer).transform(noisy, kept)
            guesses["Baseline"] = self._once(self._fit_hmms).predict(imputed)
        if "kNN" in methods:
            guesses["kNN"] = self._once(self._fit_neighbours).predict(noisy, kept)
        if "SC" in methods or "SI" in methods:
            rows = noisy.reshape(len(seen), -1)
            coder = self._once(self._fit_coder)
            coding = coder.explain(rows, weights=kept.reshape(rows.shape), upper=rows)
            guesses["SC"] = coding.prediction.to_numpy()
        if "SI" in methods:
            imputed = np.array(list(map(Observation.impute, seen, coding.reconstruction)))
            guesses["SI"] = self._once(self._fit_hmms).predict(imputed)
        return guesses

    def _once(self, fit: Callable[[], Any]) -> Any:
        with self._lock:
            if fit.__name__ not in self._fitted:
                self._fitted[fit.__name__] = fit()
            return self._fitted[fit.__name__]

    def _features(self) -> np.ndarray:
        return np.array([log_mel(wave) for wave in self._train.waves])

    def _fit_coder(self) -> SparseClassifier:
        coder = SparseClassifier(rule="paper", max_exemplars=_MOST_EXEMPLARS, n_jobs=1)
        return coder.fit(*exemplar_rows(self._train.waves, self._train.labels))

    def _fit_hmms(self) -> WordHMMs:
        return WordHMMs().fit(self._once(self._features), self._train.labels)

    def _fit_frame_imputer(self) -> FrameImputer:
        return FrameImputer().fit(self._once(self._features))

    def _fit_neighbours(self) -> MaskedNeighbours:
        return MaskedNeighbours().fit(self._once(self._features), self._train.labels)

    def _fit_recognizer(self) -> WordRecognizer:
        """The other methods always name a word, so this one must too."""
        return WordRecognizer(min_evidence=None, n_jobs=1).fit(self._train)
