"""The recogniser on synthetic speech, and on audio as users bring it."""

import io
import pickle
from copy import copy
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from sklearn.metrics import accuracy_score, get_scorer
from sklearn.model_selection import cross_val_score

from sparse_missing import datasets, speech
from sparse_missing.speech import NO_WORD, SkippedClipWarning, WordRecognizer, damage

DIGITS = datasets.load_synthetic_digits()
VOICES = DIGITS.subset(np.isin(DIGITS.speakers, ["flite-awb", "flite-slt", "espeak-m1"]))
TAUGHT = VOICES.subset(np.isin(VOICES.labels, list("02345")))
TRAIN = TAUGHT.subset(TAUGHT.takes > 0)
TEST = TAUGHT.subset(TAUGHT.takes == 0)
UNTAUGHT = VOICES.subset(~np.isin(VOICES.labels, TAUGHT.labels) & (VOICES.takes == 0))
PINK = datasets.load_noise("pink")


def in_noise(waves, snr_db):
    clips = [speech.mix(wave, PINK, snr_db, seed=seed).wave for seed, wave in enumerate(waves)]
    return [0.8 * clip / abs(clip).max() for clip in clips]


CLIPS = in_noise(TEST.waves[:5], 20)
WORDS = list(TEST.labels[:5])


@pytest.fixture(scope="module")
def recognizer(tmp_path_factory):
    path = tmp_path_factory.mktemp("vocabulary") / "words.zip"
    TRAIN.save(path)
    return WordRecognizer(sr=8000).fit(path)


@pytest.fixture(scope="module")
def forced(recognizer):
    return copy(recognizer).set_params(min_evidence=None)


def test_words_in_heavy_noise(recognizer):
    chances = pickle.loads(pickle.dumps(recognizer)).predict_proba(in_noise(TEST.waves, 0))
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert np.mean(recognizer.classes_[chances.argmax(axis=1)] == TEST.labels) >= 0.9


@pytest.mark.parametrize("kind", damage.DAMAGES)
def test_words_under_each_damage(forced, kind):
    clips = in_noise(TEST.waves, 15)
    spoilt = [damage.add_damage(clip, kind, 0.6, seed=seed) for seed, clip in enumerate(clips)]
    assert forced.score(spoilt, TEST.labels) >= 0.85


@pytest.mark.parametrize(("suffix", "rate"), [("wav", 44_100), ("ogg", 22_050), ("mp3", 48_000)])
def test_file_formats_and_rates(recognizer, tmp_path, suffix, rate):
    paths = [tmp_path / f"{place}.{suffix}" for place in range(len(CLIPS))]
    for path, clip in zip(paths, CLIPS, strict=True):
        soundfile.write(path, np.outer(soxr.resample(clip, 8000, rate), [1, 0.5]), rate)
    assert list(recognizer.predict(paths)) == WORDS


def swelling(clip):
    long = np.pad(clip, 8000)
    return long + 0.01 * PINK[: len(long)] * np.geomspace(0.3, 5, len(long))


CHANGES = {
    "channels last": lambda clip: np.column_stack([clip, clip]),
    "channels first": lambda clip: np.array([clip, clip]),
    "one channel inverted": lambda clip: np.array([clip, -clip]),
    "int16": lambda clip: (32_000 * clip).astype(np.int16),
    "very quiet": lambda clip: clip * 1e-7,
    "clipped": lambda clip: np.clip(4 * clip, -1, 1),
    "an offset": lambda clip: clip + 0.1,
    "no margin": lambda clip: clip[2400:-2400],
    "seconds of margin": lambda clip: np.pad(clip, 32_000) + 0.01 * PINK[: len(clip) + 64_000],
    "digital silence": lambda clip: np.pad(clip, 16_000),
    "silence, no margin": lambda clip: np.pad(clip[2400:-2400], 16_000),
    "swelling noise": swelling,
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_same_word_however_it_was_recorded(recognizer, change):
    assert list(recognizer.predict([CHANGES[change](clip) for clip in CLIPS])) == WORDS


def test_one_clip_in_any_form_gets_one_answer(recognizer):
    content = speech.wav_bytes(CLIPS[1])
    for clip in (CLIPS[1], np.column_stack([CLIPS[1], CLIPS[1] / 2]), content, io.BytesIO(content)):
        assert recognizer.predict(clip).tolist() == [WORDS[1]]


def test_a_silent_clip_in_a_batch_is_no_word(recognizer):
    assert recognizer.predict([CLIPS[0], np.zeros(8000)]).tolist() == [WORDS[0], NO_WORD]


@pytest.mark.parametrize(
    ("clip", "cause"),
    [
        (np.zeros(0), "is empty"),
        (PINK[:40], "is too short: 5 ms"),
        (np.full(8000, np.nan), "holds NaN"),
        (np.broadcast_to(0.1, 8000 * 3600), "is too long: 3,600 seconds, and the limit is 30"),
    ],
)
def test_a_bad_clip_is_named_with_its_cause(recognizer, clip, cause):
    with pytest.raises(ValueError, match=f"Clip 1 {cause}"):
        recognizer.predict([CLIPS[0], clip])


def test_other_words_and_noise_are_refused_unless_forced(recognizer, forced):
    others = in_noise(UNTAUGHT.waves, 15)
    noises = [clip for kind in ("white", "car") for clip in np.split(datasets.load_noise(kind), 16)]
    assert np.mean(recognizer.predict(others) == NO_WORD) >= 0.7
    assert set(recognizer.predict(noises[::3])) == {NO_WORD}
    assert NO_WORD not in forced.predict(others[:3] + noises[:3])


def test_a_number_is_the_least_likelihood_ratio_to_noise(recognizer):
    clips = [CLIPS[0], PINK[:9000]]
    lenient = copy(recognizer).set_params(min_evidence=30)
    assert lenient.predict(clips).tolist() == [WORDS[0], NO_WORD]
    assert lenient.set_params(min_evidence=1e5).predict(clips).tolist() == [NO_WORD] * 2


def test_one_clip_is_a_vocabulary():
    one = WordRecognizer().fit(TRAIN.waves[:1], ["wake"], sr=8000)
    assert one.predict(in_noise(TRAIN.waves[:1], 20), 8000).tolist() == ["wake"]
    assert np.mean(one.predict(in_noise(UNTAUGHT.waves, 20), 8000) == NO_WORD) > 0.7
    assert one.explain(CLIPS[0], 8000).x.shape == (1,)


def phrase(first, second, take):
    own = TAUGHT.subset((TAUGHT.speakers == "flite-slt") & (TAUGHT.takes == take))
    words = [own.waves[own.labels.tolist().index(word)] for word in (first, second)]
    return np.concatenate([words[0], np.zeros(3200), 0.5 * words[1]])


def test_noisy_phrases_with_integer_labels_work_with_scikit_learn():
    clips = in_noise([phrase("4", last, take) for take in range(4) for last in "23"], 15)
    labels = np.array([0, 1] * 4)

    def check(model, held_out, truth):
        assert get_scorer("roc_auc")(model, held_out, truth) == 1
        assert model.predict([PINK[:9000]]).tolist() == [-1]
        return accuracy_score([*truth, 0], model.predict([*held_out, PINK[:9000]]))

    split = [(np.arange(4), np.arange(4, 8))]
    scores = cross_val_score(WordRecognizer(sr=8000), clips, labels, cv=split, scoring=check)
    assert scores.tolist() == [4 / 5]


def test_a_take_that_is_too_long_is_skipped_by_name():
    few = TRAIN.subset(np.arange(3))
    waves = [*few.waves[:2], np.resize(few.waves[2], 35_200)]
    with pytest.warns(SkippedClipWarning, match=r"long\.wav sounds for 4\.\d seconds"):
        model = WordRecognizer().fit(replace(few, waves=waves, files=["a", "b", "long.wav"]))
    assert model.classes_.tolist() == sorted(few.labels[:2])


def test_a_failed_refit_leaves_the_old_model_whole(recognizer):
    whistle = np.sin(2 * np.pi * 6000 * np.arange(8000) / 16_000) * np.hanning(8000)
    model = copy(recognizer)
    with pytest.raises(ValueError, match="Clip 0 has nearly all of its sound above 4 kHz"):
        model.fit([whistle], ["whistle"], sr=16_000)
    assert list(model.predict(CLIPS)) == WORDS


def test_explain_finds_the_word_and_restores_it(recognizer):
    mixture = speech.mix(TEST.waves[4], PINK, 5, margin=1.0)
    heard = recognizer.explain(mixture.wave)
    assert heard.prediction == heard.scores.idxmax() == heard.matches["label"].iloc[0] == WORDS[4]
    assert (heard.start, heard.end) == pytest.approx((1, mixture.word.stop / 8000), abs=0.1)
    assert np.mean((heard.mask > 0.5) == speech.observe(mixture).mask) > 0.7
    assert heard.x.shape == (len(TRAIN),)
    assert np.var(heard.restored_audio - mixture.speech) < 0.2 * np.var(mixture.noise)
    assert len(repr(heard)) < 120
    assert heard._repr_html_().count("data:image/png") == 3


def test_explain_masks_a_dropout_and_fills_it(recognizer):
    clip = CLIPS[4].copy()
    gap = slice(3680, 4160)
    clip[gap] = 0
    heard = recognizer.explain(clip)
    np.testing.assert_allclose(heard.lost, [[0.46, 0.52]], atol=0.015)
    column = round(34 * (0.49 - heard.start) / (heard.end - heard.start))
    assert not heard.mask[:, column].any()
    assert 0.3 < heard.restored_audio[gap].std() / CLIPS[4][gap].std() < 3


def recording(waves, pause_samples):
    words = [wave[speech.find_word(wave)] for wave in waves]
    parts = [np.pad(word / word.std(), (pause_samples, 0)) for word in words]
    wave = np.pad(np.concatenate(parts), (0, 4000))
    ends = np.cumsum([len(part) for part in parts]) / 8000
    return wave + 0.1 * np.resize(PINK, len(wave)), ends


def test_transcribe_gives_each_word_once_across_windows(recognizer):
    wave, ends = recording([*TEST.waves] * 3, 9000)
    found = recognizer.transcribe(wave)
    assert len(wave) > 60 * 8000
    assert found["word"].tolist() == [*TEST.labels] * 3
    np.testing.assert_allclose(found["end"], ends, atol=0.15)
    assert found["probability"].between(0.5, 1).all()


def test_transcribe_connected_words(recognizer):
    wave, _ = recording(TEST.waves[:10], 0)
    assert recognizer.transcribe(wave)["word"].tolist() == list(TEST.labels[:10])
    with pytest.warns(UserWarning, match="Use transcribe"):
        assert recognizer.predict(wave).tolist() == [NO_WORD]


@pytest.mark.parametrize("wave", [np.zeros(16_000), PINK[:40_000]])
def test_transcribe_finds_nothing_in_silence_or_noise(recognizer, wave):
    found = recognizer.transcribe(wave)
    assert found.empty
    assert found.columns.tolist() == ["start", "end", "word", "probability"]


def test_transcribe_refuses_past_its_limit(recognizer):
    with pytest.raises(ValueError, match="the limit is 12 hours"):
        recognizer.transcribe(np.broadcast_to(0.1, 8000 * 3600 * 13))
