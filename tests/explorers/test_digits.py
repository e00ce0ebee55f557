"""The digits explorer, without a browser."""

import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from sparse_missing import datasets, explorers, speech
from sparse_missing.explorers.conditions import judge


@pytest.fixture(scope="module")
def shared():
    explorer = explorers.DigitsExplorer()
    defaults = {name: control.value for name, control in explorer.controls.items()}
    yield explorer, defaults
    explorer.close()


@pytest.fixture
def digits(shared):
    explorer, defaults = shared
    return explorer.set(**defaults)


def test_the_word_is_named_from_a_fifth_of_its_cells(digits):
    result = digits.set(snr_db=-5).result
    assert (result.prediction, result.imputed.shape) == ("5", (23, 35))
    assert result.observation.mask.mean() == pytest.approx(0.2, abs=0.02)
    assert "An oracle gave the mask" in digits.verdict


@pytest.mark.parametrize("mask", [*speech.MASKS, "no oracle"])
def test_density_moves_every_mask(digits, mask):
    kept = digits.set(mask=mask, density=0.3).result.observation.mask > 0.5
    assert kept.mean() == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("mask", ["oracle", "no oracle"])
@pytest.mark.parametrize("setting", [{"density": 0}, {"sparsity": 1}])
def test_an_empty_x_picks_nothing(digits, mask, setting):
    verdict = digits.set(mask=mask, **setting).verdict
    assert "residuals" not in verdict
    assert verdict.startswith("No answer") == (mask == "oracle")


@pytest.mark.parametrize("damage", speech.DAMAGES)
def test_each_damage_is_masked(digits, damage):
    whole = digits.set(snr_db=40).result.observation.mask
    result = digits.set(damage=damage, severity=70).result
    assert (result.observation.mask <= whole).all()
    assert result.observation.mask.sum() < 0.98 * whole.sum()


@pytest.mark.parametrize("mask", ["oracle", "no oracle"])
def test_a_dropout_masks_whole_frames_and_is_filled(digits, mask):
    result = digits.set(snr_db=30, damage="dropouts", severity=60, mask=mask).result
    seen = result.observation
    is_silent = seen.noisy.max(axis=0) < 0.5
    assert is_silent.any()
    assert seen.mask[:, is_silent].max() < 0.5
    assert result.imputed[:, is_silent].max() > 2


def test_the_verdict_says_when_the_span_missed_the_word():
    mixture = speech.Mixture(np.zeros(9000), np.zeros(9000), slice(2400, 6400))

    def verdict(prediction, start, end):
        heard = SimpleNamespace(prediction=prediction, start=start, end=end)
        heard.refused = prediction == speech.NO_WORD
        return judge(heard, "5", mixture)

    assert verdict("5", 0.31, 0.78).endswith("right.")
    assert verdict("9", 0.31, 0.78).endswith("wrong, it was “5”.")
    assert "missed the word" in verdict("5", 0.0, 0.35)
    assert verdict(speech.NO_WORD, 0.31, 0.78) == "Heard no known word; it was “5”."


@pytest.mark.parametrize(("snr_db", "in_noise"), [(-1, "5"), (-2, "9")])
def test_the_verdict_says_when_the_noise_alone_gives_the_answer(
    digits, monkeypatch, snr_db, in_noise
):
    explain = speech.WordRecognizer.explain

    def hear_five(*given, **options):
        return replace(explain(*given, **options), prediction="5", refused=False)

    monkeypatch.setattr(speech.WordRecognizer, "explain", hear_five)
    monkeypatch.setattr(speech.WordRecognizer, "predict", lambda *given: [in_noise])
    verdict = digits.set(mask="no oracle", snr_db=snr_db).verdict
    assert ("the noise alone gives the same answer" in verdict) == (in_noise == "5")


def test_a_corpus_that_fails_stays_an_error_until_it_is_changed(digits, monkeypatch, tmp_path):
    (tmp_path / datasets.FSDD_FILE).write_bytes(b"damaged")
    monkeypatch.setenv("SPARSE_MISSING_DATA", str(tmp_path))
    digits.controls["corpus"].value = "FSDD"
    digits.controls["snr_db"].value = 0
    assert "does not hold the 3,000 recordings" in digits.verdict
    digits.controls["corpus"].value = "synthetic"
    assert digits.verdict.startswith("Heard")


def test_the_first_picture_imports_nothing_slow_that_it_does_not_need():
    code = (
        "import sys; from sparse_missing.explorers import DigitsExplorer; DigitsExplorer().set()\n"
        "slow = {'librosa', 'scipy.signal', 'anywidget', 'sparse_missing.speech.recognizer'}\n"
        "sys.exit(str(slow & set(sys.modules)) if slow & set(sys.modules) else 0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
