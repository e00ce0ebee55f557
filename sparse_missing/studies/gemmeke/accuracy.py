"""Gemmeke's experiment: word accuracy by method, mask, noise and SNR."""

import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import joblib
import numpy as np
import pandas as pd

from ...datasets import load_noise
from ...estimators.sparse.classifier import SparseClassifier
from ...speech.audio import RATE
from ...speech.baselines import FrameImputer, MaskedNeighbours, WordHMMs
from ...speech.corpus import Corpus
from ...speech.features import exemplar_rows, log_mel
from ...speech.mixing import Mixture, mix
from ...speech.observation import MASKS, observe
from ...speech.recognizer.estimator import WordRecognizer
from ..intervals import wilson
from ..runner import Cache, run_cells

METHODS = ("Baseline", "SC", "SI", "kNN", "WordRecognizer")
SNRS = (np.inf, 15, 10, 5, 0, -5)
BLIND = "no oracle"
PUBLISHED = pd.DataFrame(
    [
        [99.3, 99.1, 98.7, 96.6, 88.4, 61.0],
        [98.4, 98.4, 98.0, 97.5, 95.8, 91.0],
        [99.3, 99.0, 98.5, 97.7, 96.5, 91.3],
    ],
    pd.Index(METHODS[:3], name="method"),
    pd.Index(SNRS, name="snr_db"),
)
"""The paper's Table 1: AURORA-2, unheard speakers, oracle masks."""


class _Models:
    """One fold's models, each fitted when a cell first needs it."""

    def __init__(self, train: Corpus) -> None:
        self._train, self._lock = train, threading.Lock()
        self._fitted: dict[str, Any] = {}

    @cached_property
    def _words(self) -> np.ndarray:
        return np.array([log_mel(wave) for wave in self._train.waves])

    def __getitem__(self, name: str) -> Any:
        labels = self._train.labels
        fit = {
            "coder": lambda: SparseClassifier(rule="paper", max_exemplars=30_000, n_jobs=1).fit(
                *exemplar_rows(self._train.waves, labels)
            ),
            "hmms": lambda: WordHMMs().fit(self._words, labels),
            "frames": lambda: FrameImputer().fit(self._words),
            "neighbours": lambda: MaskedNeighbours().fit(self._words, labels),
            "recognizer": lambda: WordRecognizer(n_jobs=1).fit(self._train),
        }
        with self._lock:
            if name not in self._fitted:
                self._fitted[name] = fit[name]()
        return self._fitted[name]


class _Material:
    """What cells share. Models stay in the process that fitted them."""

    def __init__(self, corpus: Corpus, noises: Mapping[str, np.ndarray]) -> None:
        self.corpus, self.noises = corpus, noises
        self._models: dict[str | None, _Models] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Material, (self.corpus, self.noises)

    def fold(self, speaker: str | None) -> tuple[_Models, Corpus]:
        corpus = self.corpus
        test = train = corpus.is_test
        if speaker is not None:
            own = corpus.speakers == speaker
            # Where every speaker has test takes, keep to them; else use all of the speaker's words.
            by_take = set(corpus.speakers[test]) == set(corpus.speakers)
            test, train = (own & test, own | test) if by_take else (own, own)
        models = self._models.setdefault(speaker, _Models(corpus.subset(~train)))
        for stale in list(self._models)[:-2]:
            self._models.pop(stale, None)
        return models, corpus.subset(test)


def speech_study(
    corpus: Corpus,
    *,
    methods: Sequence[str] = METHODS,
    masks: Sequence[str] = ("oracle", "estimated"),
    noises: Iterable[str] | Mapping[str, np.ndarray] = ("babble", "train", "car", "white"),
    snrs: Sequence[float] = SNRS,
    split: str = "own",
    seed: int = 0,
    cache: Cache = True,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """A row for each method, mask, noise and SNR, with its accuracy in per cent.

    The other columns are Wilson's 95% interval, the share of cells missing, what `oracle`
    knowledge the method was given, and the counts that `confusion_matrix` lays out.

    Parameters
    ----------
    methods
        "Baseline" imputes frame by frame and "SI" sparsely, both for the same HMMs. "SC" is sparse
        classification. All three use the bound. "WordRecognizer" makes its own mask.
    noises
        Bundled noises by name, or your own waves at 8 kHz.
    snrs
        In dB; infinity is clean speech.
    split
        "own" for the corpus's own test words, or "speaker" to leave one speaker out at a time.
    cache
        Finished cells are kept here: a folder, True for the user's cache folder, or False.
    """
    for name, given, known in [
        ("methods", methods, METHODS),
        ("masks", masks, MASKS),
        ("split", [split], ("own", "speaker")),
    ]:
        if not set(given) <= set(known):
            raise ValueError(f"{name} must be from {known}, not {given}.")
    folds: list[Any] = [None] if split == "own" else sorted(set(corpus.speakers.tolist()))
    if len(folds) < 2 if split == "speaker" else corpus.is_test.all() or not corpus.is_test.any():
        raise ValueError(f'{corpus} has no words left to train or test on with split="{split}".')
    waves = (
        dict(noises) if isinstance(noises, Mapping) else {name: load_noise(name) for name in noises}
    )
    masked = tuple(method for method in methods if method != "WordRecognizer")
    groups = [(mask, masked) for mask in masks if masked]
    groups += [(BLIND, ("WordRecognizer",))] * ("WordRecognizer" in methods)
    # Clean speech is the same under every noise, so it is scored once.
    conditions = {
        (n, float(s)): (n if s < np.inf else next(iter(waves)), float(s))
        for n, s in product(waves, snrs)
    }
    cells = [
        (fold, *group, *heard, seed)
        for fold, group, heard in product(folds, groups, dict.fromkeys(conditions.values()))
    ]
    content = [
        np.concatenate(corpus.waves),
        list(map(len, corpus.waves)),
        corpus.labels,
        corpus.speakers,
        corpus.is_test,
        waves,
    ]
    results = run_cells(
        _score_cell,
        _Material(corpus, waves),
        joblib.hash(content),
        cells,
        "Speech study",
        cache,
        n_jobs,
    )
    found, rows = dict(zip(cells, results, strict=True)), []
    for (mask, group), (condition, heard) in product(groups, conditions.items()):
        parts = [found[fold, mask, group, *heard, seed] for fold in folds]
        oracle = {"oracle": "mask, endpoints, gain", BLIND: "none"}.get(mask, "endpoints, gain")
        for method in group:
            pairs: Counter = sum((counts[method] for _, counts in parts), Counter())
            right, total = (
                sum(n for (truth, guess), n in pairs.items() if truth == guess),
                pairs.total(),
            )
            missing = sum(share for share, _ in parts) / total
            rows.append(
                (
                    method,
                    mask,
                    oracle,
                    *condition,
                    100 * right / total,
                    *wilson(right, total),
                    missing,
                    total,
                    dict(pairs),
                )
            )
    names = "method mask oracle noise snr_db accuracy low high missing words confusion"
    return pd.DataFrame(rows, columns=names.split())


def _score_cell(
    material: _Material,
    speaker: str | None,
    mask: str,
    methods: tuple[str, ...],
    noise: str,
    snr_db: float,
    seed: int,
) -> tuple[float, dict[str, Counter]]:
    """The summed shares of cells missing, and each method's (truth, guess) counts."""
    models, test = material.fold(speaker)
    mixtures = [
        mix(wave, material.noises[noise], snr_db, seed=[seed, i])
        for i, wave in enumerate(test.waves)
    ]
    if mask == BLIND:
        missing, guesses = (
            np.nan,
            {methods[0]: models["recognizer"].predict([m.wave for m in mixtures], RATE)},
        )
    else:
        missing, guesses = _guess_with_masks(models, mixtures, mask, methods, seed)
    return missing, {
        name: Counter(zip(test.labels.tolist(), guess.tolist(), strict=True))
        for name, guess in guesses.items()
    }


def _guess_with_masks(
    models: _Models, mixtures: list[Mixture], mask: str, methods: tuple[str, ...], seed: int
) -> tuple[float, dict[str, np.ndarray]]:
    seen = [observe(mixture, mask, seed=[seed, i]) for i, mixture in enumerate(mixtures)]
    noisy, kept = np.array([word.noisy for word in seen]), np.array([word.mask for word in seen])
    guesses = {}
    if "Baseline" in methods:
        guesses["Baseline"] = models["hmms"].predict(models["frames"].transform(noisy, kept))
    if "kNN" in methods:
        guesses["kNN"] = models["neighbours"].predict(noisy, kept)
    if {"SC", "SI"} & set(methods):
        rows = noisy.reshape(len(seen), -1)
        coding = models["coder"].explain(rows, weights=kept.reshape(rows.shape), upper=rows)
        guesses["SC"] = coding.prediction.to_numpy()
        if "SI" in methods:
            imputed = [
                word.impute(fit) for word, fit in zip(seen, coding.reconstruction, strict=True)
            ]
            guesses["SI"] = models["hmms"].predict(np.array(imputed))
    return float((1 - kept).mean(axis=(1, 2)).sum()), guesses


def confusion_matrix(results: pd.DataFrame) -> pd.DataFrame:
    """The words spoken against the words heard, summed over these rows of a study."""
    pairs = pd.Series(sum(map(Counter, results["confusion"]), Counter()))
    matrix = pairs.unstack(fill_value=0).sort_index()
    heard = [*matrix.index, *matrix.columns.difference(matrix.index)]
    return matrix.reindex(columns=heard, fill_value=0).rename_axis(index="spoken", columns="heard")


def table_1(results: pd.DataFrame) -> pd.DataFrame:
    """Accuracy by SNR, averaged over the noises, above the paper's own figures."""
    ours = results.pivot_table("accuracy", ["mask", "method"], "snr_db", sort=False)
    published = pd.concat(
        {"oracle, published": PUBLISHED.reindex(columns=ours.columns)}, names=["mask"]
    )
    return (
        pd.concat([ours, published])
        .rename(columns=lambda snr: "clean" if snr == np.inf else f"{snr:g} dB")
        .rename_axis(columns=None)
    )
