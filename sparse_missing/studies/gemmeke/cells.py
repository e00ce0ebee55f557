"""One cell of the speech study: a fold's test words, in one noise at one SNR, under one mask."""

import threading
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import joblib
import numpy as np

from ...speech.corpus import Corpus
from ...speech.mixing import mix
from .methods import Methods

_FOLDS_KEPT = 2  # cells come fold by fold, so threads are never at work on more


class Cell(NamedTuple):
    speaker: str | None
    """Who is left out of training; None for the corpus's own test words."""
    mask: str
    methods: tuple[str, ...]
    noise: str
    snr_db: float
    seed: int


class Score(NamedTuple):
    pairs: dict[str, Counter]
    """For each method, how often each (word spoken, word heard) came."""
    missing: np.ndarray


class Material:
    """What cells share. Models stay in the process that fitted them."""

    def __init__(self, corpus: Corpus, noises: Mapping[str, np.ndarray]) -> None:
        self.corpus = corpus
        self.noises = dict(noises)
        self._lock = threading.Lock()
        self._methods: dict[str | None, Methods] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Material, (self.corpus, self.noises)

    def fingerprint(self) -> str:
        corpus = self.corpus
        lengths = [len(wave) for wave in corpus.waves]
        columns = [corpus.labels, corpus.speakers, corpus.is_test]
        return joblib.hash([np.concatenate(corpus.waves), lengths, columns, self.noises])

    def fold(self, speaker: str | None) -> tuple[Methods, Corpus]:
        """The methods on this fold's training words, and its test words."""
        train, test = _split(self.corpus, speaker)
        with self._lock:
            methods = self._methods.setdefault(speaker, Methods(train))
            for stale in list(self._methods)[:-_FOLDS_KEPT]:
                del self._methods[stale]
        return methods, test


def _split(corpus: Corpus, speaker: str | None) -> tuple[Corpus, Corpus]:
    if speaker is None:
        return corpus.train, corpus.test
    is_own = corpus.speakers == speaker
    all_have_test_takes = set(corpus.test.speakers) == set(corpus.speakers)
    if all_have_test_takes:
        return corpus.subset(~is_own & ~corpus.is_test), corpus.subset(is_own & corpus.is_test)
    return corpus.subset(~is_own), corpus.subset(is_own)


def score_cell(material: Material, cell: Cell) -> Score:
    methods, test = material.fold(cell.speaker)
    noise = material.noises[cell.noise]
    mixtures = [
        mix(wave, noise, cell.snr_db, seed=[cell.seed, i]) for i, wave in enumerate(test.waves)
    ]
    guesses = methods.guess(mixtures, cell.mask, cell.methods, cell.seed)
    pairs = {
        method: Counter(zip(test.labels.tolist(), heard.tolist(), strict=True))
        for method, heard in guesses.by_method.items()
    }
    return Score(pairs, guesses.missing)
