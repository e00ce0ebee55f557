"""Accuracy on FSDD in recorded noise: Table 1, SC with oracle masks, and no oracle at all."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from conditions import arguments, noises, trials

from sparse_missing import SparseClassifier, datasets, speech, studies
from sparse_missing.speech import RATE, Corpus

Noises = dict[str, np.ndarray]
# Chosen on takes 5 to 14 in three other noises. The paper's threshold is 0 dB.
TUNED_THRESHOLD_DB = -4


def table_1(corpus: Corpus, sounds: Noises) -> pd.DataFrame:
    results = studies.speech_study(
        corpus, methods=["Baseline", "SC", "SI", "kNN"], noises=sounds, cache=False
    )
    missing = results[results["mask"] == "oracle"].groupby("snr_db", sort=False)["missing"].mean()
    print("Share missing under the oracle mask:", missing.round(2).to_dict())
    return studies.table_1(results)


def oracle(corpus: Corpus, sounds: Noises) -> pd.DataFrame:
    train, test = corpus.train, corpus.test
    tuned = SparseClassifier(rule="paper", max_exemplars=10_000).fit(
        *speech.exemplar_rows(train.waves, train.labels)
    )
    default = SparseClassifier().fit(
        [speech.log_mel(wave).ravel() for wave in train.waves], train.labels
    )
    settings = {
        "oracle mask at -4 dB, cropped exemplars, bounds": (tuned, TUNED_THRESHOLD_DB, True),
        "oracle mask at 0 dB, SparseClassifier(), no bounds": (default, 0, False),
    }
    scores: dict[str, dict[float, float]] = {name: {} for name in settings}
    for snr in (np.inf, 0, -5):
        mixtures = [mixture for noise in sounds.values() for mixture in trials(test, noise, snr)]
        for name, (model, threshold, bounded) in settings.items():
            seen = [speech.observe(mixture, threshold_db=threshold) for mixture in mixtures]
            upper = [word.noisy.ravel() for word in seen] if bounded else None
            guesses = model.predict([word.masked.ravel() for word in seen], upper=upper)
            scores[name][snr] = 100 * np.mean(guesses == np.tile(test.labels, len(sounds)))
    return pd.DataFrame(scores).T


def blind(build: Callable[[], Any], corpus: Corpus, sounds: Noises) -> pd.DataFrame:
    train, test = corpus.train, corpus.test
    splits = {
        "2,700 words": [(train, test)],
        "12 a word": [(train.subset(train.takes < 7), test)],
        "unheard speaker": [
            (train.subset(train.speakers != s), test.subset(test.speakers == s))
            for s in np.unique(test.speakers)
        ],
    }
    rows = []
    for split, folds in splits.items():
        for known, unknown in folds:
            start = time.perf_counter()
            model = build().fit(known)
            rows.append((split, "fit, s", time.perf_counter() - start))
            for snr, noise in [(snr, noise) for snr in (40, 5, 0, -5) for noise in sounds.values()]:
                waves, start = (
                    [mixture.wave for mixture in trials(unknown, noise, snr)],
                    time.perf_counter(),
                )
                rows.append(
                    (
                        split,
                        f"{snr} dB",
                        100 * np.mean(model.predict(waves, RATE) == unknown.labels),
                    )
                )
                rows.append((split, "ms a word", 1e3 * (time.perf_counter() - start) / len(waves)))
    return pd.DataFrame(rows, columns=["split", "", "value"]).pivot_table(
        "value", "split", "", sort=False
    )


def refusals(corpus: Corpus, sounds: Noises) -> pd.Series:
    """The per cent of 1.2 s excerpts of plain noise that get "no known word"."""
    model = speech.WordRecognizer().fit(corpus.train)
    sounds = sounds | {name: datasets.load_noise(name) for name in ("white", "car", "babble")}
    clips = {
        name: np.split(noise[: len(noise) // 9600 * 9600], len(noise) // 9600)
        for name, noise in sounds.items()
    }
    return pd.Series(
        {
            name: 100 * np.mean(model.predict(waves, RATE) == speech.NO_WORD)
            for name, waves in clips.items()
        }
    )


def _cnn() -> Any:
    from cnn import CNN

    return CNN()


PARTS: dict[str, Callable[[Corpus, Noises], Any]] = {
    "table1": table_1,
    "oracle": oracle,
    "recognizer": lambda *data: blind(speech.WordRecognizer, *data),
    "refusals": refusals,
    "cnn": lambda *data: blind(_cnn, *data),
}

if __name__ == "__main__":
    chosen = arguments(__doc__, list(PARTS))
    for part in chosen.only:
        began = time.perf_counter()
        result = PARTS[part](datasets.load_fsdd(), noises(chosen.data))
        print(
            f"{part}, in {time.perf_counter() - began:.0f} s",
            result.round(1).to_string(),
            sep="\n",
            flush=True,
        )
