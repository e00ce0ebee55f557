"""Accuracy on FSDD in recorded noise: Table 1, SC with oracle masks, and no oracle at all."""

import time
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from conditions import arguments, noises, trials

from sparse_missing import SparseClassifier, datasets, speech, studies
from sparse_missing.speech import RATE, Corpus

Noises = dict[str, np.ndarray]
# Chosen on takes 5 to 14 in three other noises. The paper's threshold is 0 dB.
TUNED_THRESHOLD_DB = -4
MOST_EXEMPLARS = 10_000  # room for all three crops of each word
BLIND_SNRS_DB = (40, 5, 0, -5)
FEW_TAKES = 7  # training takes start at 5, so this leaves two from each of six speakers
NOISE_CLIP_SAMPLES = 9600  # 1.2 s, as long as a word with its margins


def table_1(corpus: Corpus, sounds: Noises) -> pd.DataFrame:
    results = studies.speech_study(
        corpus, methods=["Baseline", "SC", "SI", "kNN"], noises=sounds, cache=False
    )
    missing = results[results["mask"] == "oracle"].groupby("snr_db", sort=False)["missing"].mean()
    print("Share missing under the oracle mask:", missing.round(2).to_dict())
    return studies.table_1(results)


def oracle(corpus: Corpus, sounds: Noises) -> pd.DataFrame:
    train = corpus.train
    test = corpus.test
    tuned = SparseClassifier(rule="paper", max_exemplars=MOST_EXEMPLARS).fit(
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
    train = corpus.train
    test = corpus.test
    splits = {
        "2,700 words": [(train, test)],
        "12 a word": [(train.subset(train.takes < FEW_TAKES), test)],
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
            for snr_db, noise in product(BLIND_SNRS_DB, sounds.values()):
                waves = [mixture.wave for mixture in trials(unknown, noise, snr_db)]
                start = time.perf_counter()
                guesses = model.predict(waves, RATE)
                rows.append((split, "ms a word", 1e3 * (time.perf_counter() - start) / len(waves)))
                rows.append((split, f"{snr_db} dB", 100 * np.mean(guesses == unknown.labels)))
    return pd.DataFrame(rows, columns=["split", "", "value"]).pivot_table(
        "value", "split", "", sort=False
    )


def refusals(corpus: Corpus, sounds: Noises) -> pd.Series:
    """The per cent of 1.2 s excerpts of plain noise that get "no known word"."""
    model = speech.WordRecognizer().fit(corpus.train)
    sounds = sounds | {name: datasets.load_noise(name) for name in ("white", "car", "babble")}
    refused = {}
    for name, noise in sounds.items():
        n_clips = len(noise) // NOISE_CLIP_SAMPLES
        clips = np.split(noise[: n_clips * NOISE_CLIP_SAMPLES], n_clips)
        refused[name] = 100 * np.mean(model.predict(clips, RATE) == speech.NO_WORD)
    return pd.Series(refused)


def _cnn() -> Any:
    from cnn import CNN

    return CNN()


PARTS: dict[str, Callable[[Corpus, Noises], Any]] = {
    "table1": table_1,
    "oracle": oracle,
    "recognizer": lambda *data: blind(partial(speech.WordRecognizer, min_evidence=None), *data),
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
