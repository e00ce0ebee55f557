"""Gemmeke's experiment: word accuracy by method, mask, noise and SNR."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ...datasets import load_noise
from ...speech.corpus import Corpus
from ...speech.observation import MASKS
from ..intervals import wilson
from ..runner import Cache, run_cells
from .cells import Cell, Material, Score, score_cell
from .methods import METHODS, NO_ORACLE, RECOGNIZER

SNRS = (np.inf, 15, 10, 5, 0, -5)  # dB, as in the paper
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
        classification. All three use the bound. "WordRecognizer" makes its own mask, and
        is made to name a word as the others are.
    noises
        Bundled noises by name, or your own waves at 8 kHz.
    snrs
        In dB; infinity is clean speech.
    split
        "own" for the corpus's own test words, or "speaker" to leave one speaker out at a time.
    cache
        Finished cells are kept here: a folder, True for the user's cache folder, or False.
    """
    _check_choices("methods", methods, METHODS)
    _check_choices("masks", masks, MASKS)
    folds = _folds(corpus, split)
    if not isinstance(noises, Mapping):
        noises = {name: load_noise(name) for name in noises}
    methods_by_mask = _methods_by_mask(methods, masks)
    conditions = list(product(methods_by_mask, noises, map(float, snrs)))
    first_noise = next(iter(noises), "")

    def cell(speaker: str | None, mask: str, noise: str, snr_db: float) -> Cell:
        # Clean speech is the same under every noise, so it is scored once.
        scored_noise = noise if snr_db < np.inf else first_noise
        return Cell(speaker, mask, methods_by_mask[mask], scored_noise, snr_db, seed)

    cells = dict.fromkeys(cell(fold, *condition) for fold in folds for condition in conditions)
    material = Material(corpus, noises)
    arguments = [(each,) for each in cells]
    results = run_cells(
        score_cell, material, material.fingerprint(), arguments, "Speech study", cache, n_jobs
    )
    scores = dict(zip(cells, results, strict=True))

    rows = []
    for mask, noise, snr_db in conditions:
        by_fold = [scores[cell(fold, mask, noise, snr_db)] for fold in folds]
        for method in methods_by_mask[mask]:
            setting = {"method": method, "mask": mask, "oracle": _oracle_knowledge(mask)}
            condition = {"noise": noise, "snr_db": snr_db}
            rows.append(setting | condition | _summarise(by_fold, method))
    return pd.DataFrame(rows)


def _check_choices(name: str, given: Sequence[str], known: Sequence[str]) -> None:
    if not set(given) <= set(known):
        raise ValueError(f"{name} must be from {known}, not {given}.")


def _folds(corpus: Corpus, split: str) -> list[str | None]:
    """The speaker that each fold leaves out."""
    _check_choices("split", [split], ("own", "speaker"))
    if split == "own":
        if corpus.is_test.all() or not corpus.is_test.any():
            raise ValueError(f"{corpus.name} has no words left to train or test on.")
        return [None]
    speakers = sorted(set(corpus.speakers.tolist()))
    if len(speakers) < 2:
        raise ValueError(f'split="speaker" needs two speakers, and {corpus.name} has {speakers}.')
    return speakers


def _methods_by_mask(methods: Sequence[str], masks: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Methods that share a mask share a cell, and so its mixtures and its codes."""
    given_a_mask = tuple(method for method in methods if method != RECOGNIZER)
    grouped = dict.fromkeys(masks, given_a_mask) if given_a_mask else {}
    if RECOGNIZER in methods:
        grouped[NO_ORACLE] = (RECOGNIZER,)
    return grouped


def _oracle_knowledge(mask: str) -> str:
    return {"oracle": "mask, endpoints, gain", NO_ORACLE: "none"}.get(mask, "endpoints, gain")


def _summarise(by_fold: list[Score], method: str) -> dict[str, Any]:
    pairs: Counter = sum((score.pairs[method] for score in by_fold), Counter())
    n_right = sum(count for (spoken, heard), count in pairs.items() if spoken == heard)
    low, high = wilson(n_right, pairs.total())
    return {
        "accuracy": 100 * n_right / pairs.total(),
        "low": low,
        "high": high,
        "missing": np.concatenate([score.missing for score in by_fold]).mean(),
        "words": pairs.total(),
        "confusion": dict(pairs),
    }


def confusion_matrix(results: pd.DataFrame) -> pd.DataFrame:
    """The words spoken against the words heard, summed over these rows of a study."""
    pairs = pd.Series(sum(map(Counter, results["confusion"]), Counter()))
    matrix = pairs.unstack(fill_value=0).sort_index()
    heard = [*matrix.index, *matrix.columns.difference(matrix.index)]
    return matrix.reindex(columns=heard, fill_value=0).rename_axis(index="spoken", columns="heard")


def table_1(results: pd.DataFrame) -> pd.DataFrame:
    """Accuracy by SNR, averaged over the noises, above the paper's own figures."""
    ours = results.pivot_table("accuracy", ["mask", "method"], "snr_db", sort=False)
    published = {"oracle, published": PUBLISHED.reindex(columns=ours.columns)}
    table = pd.concat([ours, pd.concat(published, names=["mask"])])
    table.columns = ["clean" if snr_db == np.inf else f"{snr_db:g} dB" for snr_db in table.columns]
    return table
