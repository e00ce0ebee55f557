"""The front end and the paper's baseline, on synthetic speech."""

from itertools import count, product

import numpy as np
import pytest
from scipy import signal

from sparse_missing import datasets, speech
from sparse_missing.speech.cache import cached_arrays
from sparse_missing.speech.viterbi import best_states

DIGITS, WHITE = datasets.load_synthetic_digits(), datasets.load_noise("white")
WAVE = DIGITS.waves[7]


def test_mel_power_matches_scipys_spectrogram_under_htk_filters():
    mels = np.linspace(*(2595 * np.log10(1 + np.array([64, 4000]) / 700)), 25)
    edges = 700 * (10 ** (mels[:, None] / 2595) - 1)
    transform = signal.ShortTimeFFT(signal.get_window("hann", 200), 80, 8000, mfft=256)
    rising = (transform.f - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - transform.f) / (edges[2:] - edges[1:-1])
    emphasised = np.append(0, signal.lfilter([1, -0.97], 1, WAVE)[1:])
    power = transform.spectrogram(emphasised, p0=0, p1=len(WAVE) // 80 + 1)
    expected = np.minimum(rising, falling).clip(0) @ power
    np.testing.assert_allclose(speech.mel_power(WAVE), expected, rtol=1e-4, atol=1e-9)


def test_features_ignore_volume_and_margins():
    features = speech.log_mel(WAVE)
    assert features.shape == (23, 35)
    np.testing.assert_allclose(speech.log_mel(np.pad(WAVE, 8000) / 1000), features, atol=1e-6)


@pytest.mark.parametrize("silence", [0, 16_000])
def test_snr_is_that_of_the_word_alone(silence):
    mixture = speech.mix(np.pad(WAVE, silence), WHITE, -5)
    band = signal.butter(4, (300, 3400), "bandpass", fs=8000, output="sos")
    word, noise = (
        signal.sosfilt(band, w).var() for w in (mixture.speech[mixture.word], mixture.noise)
    )
    assert 10 * np.log10(word / noise) == pytest.approx(-5)
    np.testing.assert_array_equal(mixture.wave, speech.mix(WAVE, WHITE, -5).wave)


@pytest.mark.parametrize("kind", speech.MASKS)
@pytest.mark.parametrize("snr_db", [np.inf, 0])
def test_density_sets_the_share_of_every_mask(kind, snr_db):
    mixture = speech.mix(WAVE, WHITE, snr_db)
    few, many = (speech.observe(mixture, kind, density=d).mask > 0.5 for d in (0.2, 0.7))
    assert (few.mean(), many.mean()) == pytest.approx((0.2, 0.7), abs=0.01)
    assert (many >= few).all()


def test_the_oracle_mask_on_a_worked_example():
    power, noise = np.array([[10, 2, 0.5, 0.1]]), np.ones((1, 4))
    assert speech.oracle_mask(power, noise).tolist() == [[True, True, False, False]]
    assert speech.oracle_mask(power, noise, threshold_db=5).sum() == 1
    assert speech.oracle_mask(power, noise, density=0.75).tolist() == [[True, True, True, False]]


def test_restoring_with_the_clean_spectrogram_removes_most_noise():
    mixture = speech.mix(WAVE, WHITE, 0)
    restored = speech.observe(mixture).restore(speech.log_mel(WAVE))
    assert np.var((restored - mixture.speech)[mixture.word]) < 0.3 * np.var(mixture.noise)


@pytest.mark.parametrize("kind", speech.MASKS)
def test_a_higher_threshold_keeps_fewer_cells_of_every_mask(kind):
    mixture = speech.mix(WAVE, WHITE, 5)
    low, high = (speech.observe(mixture, kind, threshold_db=db).mask.mean() for db in (-3, 9))
    assert low > speech.observe(mixture, kind).mask.mean() > high


def test_a_phrase_is_kept_whole_and_a_click_is_not():
    four, two, three = (DIGITS.waves[i][speech.find_word(DIGITS.waves[i])] for i in (4, 2, 3))
    pause = np.zeros(4000)
    phrase = np.concatenate([four, pause, two / 3, pause, three])
    click = abs(four).max() * np.tile([1.0, -1.0], 40)
    clip = np.concatenate([pause, phrase, pause, click, pause])
    found = speech.find_word(clip)
    assert (found.start, found.stop) == pytest.approx((4000, 4000 + len(phrase)), abs=400)
    assert len(speech.mix(clip, WHITE, 10, margin=0).wave) == found.stop - found.start


def test_viterbi_finds_the_cheapest_left_to_right_path():
    costs = np.random.default_rng(0).random((6, 3))
    paths = [np.cumsum(steps) for steps in product([0, 1], repeat=6) if sum(steps) == 2]
    best = min(paths, key=lambda path: costs[np.arange(6), path].sum())
    assert best_states(costs[None], np.array([6]), 1)[0].tolist() == best.tolist()


def test_cached_arrays_are_made_again_for_another_key_or_a_broken_file(tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path)
    numbers = count()

    def served(key):
        return cached_arrays("test", key, lambda: {"n": np.array(next(numbers))})["n"]

    assert [served("a"), served("a"), served("b")] == [0, 0, 1]
    (tmp_path / "speech" / "test.npz").write_bytes(b"PK\3\4")
    assert served("b") == 2


def test_the_bundled_test_voices_are_unheard():
    assert len(DIGITS) >= 1000
    assert not set(DIGITS.train.speakers) & set(DIGITS.test.speakers)


def test_the_baselines_are_strong_on_clean_fsdd(reference_data):
    corpus = datasets.load_fsdd()
    train, test = (
        np.array([speech.log_mel(w) for w in part.waves]) for part in (corpus.train, corpus.test)
    )
    hmms, neighbours = (
        m.fit(train, corpus.train.labels) for m in (speech.WordHMMs(), speech.MaskedNeighbours())
    )
    assert np.mean(hmms.predict(test) == corpus.test.labels) >= 0.97
    assert np.mean(neighbours.predict(test, np.ones(test.shape)) == corpus.test.labels) >= 0.97
