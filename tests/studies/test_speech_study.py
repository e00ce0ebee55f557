"""Gemmeke's experiment, on a few synthetic words."""

from dataclasses import replace

import numpy as np
import pytest

from sparse_missing import datasets, speech, studies
from sparse_missing.studies import runner
from sparse_missing.studies.gemmeke import cells

DIGITS = datasets.load_synthetic_digits()
FEW = DIGITS.subset(np.isin(DIGITS.speakers, ["flite-awb", "flite-slt"]) & (DIGITS.labels < "4"))
FEW = replace(FEW, is_test=FEW.takes == 0)
SMALL = {"methods": ["SC", "kNN"], "masks": ["oracle"], "noises": ["white"], "snrs": [10, -5]}


def test_the_speech_study_is_tidy_and_labels_its_oracles():
    results = studies.speech_study(FEW, noises=["white", "car"], snrs=[np.inf, 0], cache=False)
    assert len(results) == (4 * 2 + 1) * 2 * 2
    assert set(results.loc[results["oracle"] == "none", "method"]) == {"WordRecognizer"}
    assert (results.loc[results["snr_db"] == np.inf, "accuracy"] > 85).all()
    oracle = results[results["mask"] == "oracle"].groupby("snr_db")["missing"].mean()
    assert oracle[np.inf] < 0.01 < 0.5 < oracle[0]
    matrix = studies.confusion_matrix(results).to_numpy()
    assert 100 * np.trace(matrix) / matrix.sum() == pytest.approx(results["accuracy"].mean())


def test_the_recogniser_must_name_a_word():
    drowned = SMALL | {"methods": ["WordRecognizer"], "snrs": [-40]}
    results = studies.speech_study(FEW, **drowned, cache=False)
    assert speech.NO_WORD not in studies.confusion_matrix(results).columns


def test_a_speaker_who_is_left_out_is_never_heard():
    """One speaker's labels are rotated, so only a leak could get them right."""
    rotated = ((FEW.labels.astype(int) + 1) % 4).astype(str)
    corpus = replace(FEW, labels=np.where(FEW.speakers == "flite-awb", rotated, FEW.labels))
    heard, unheard = (
        studies.speech_study(corpus, **SMALL, split=split, cache=False)["accuracy"][0]
        for split in ("own", "speaker")
    )
    assert heard > 85
    assert unheard < 40


def test_the_cache_serves_only_the_same_data_settings_and_code(tmp_path, monkeypatch):
    calls = []
    guess = cells.Methods.guess
    monkeypatch.setattr(cells.Methods, "guess", lambda *given: calls.append(1) or guess(*given))

    def cells_computed(corpus=FEW, **changes):
        calls.clear()
        studies.speech_study(corpus, **SMALL | changes, cache=tmp_path)
        return len(calls)

    assert [cells_computed(), cells_computed(), cells_computed(snrs=[10, 0])] == [2, 0, 1]
    assert cells_computed(seed=1) == 2
    assert cells_computed(replace(FEW, waves=[wave[::-1] for wave in FEW.waves])) == 2
    assert cells_computed(noises={"white": datasets.load_noise("pink")}) == 2
    monkeypatch.setattr(runner, "code_fingerprint", lambda: "edited")
    assert cells_computed() == 2
