"""The recogniser on synthetic speech, and every line on audio that users bring."""

import pickle

import numpy as np
import pytest
import soundfile
import soxr

from sparse_missing import datasets, speech
from sparse_missing.speech import SkippedClipWarning

DIGITS = datasets.load_synthetic_digits()
VOICES = DIGITS.subset(np.isin(DIGITS.speakers, ["flite-awb", "flite-slt", "espeak-m1"]))
TRAIN, TEST = VOICES.subset(VOICES.takes > 0), VOICES.subset(VOICES.takes == 0)
PINK = datasets.load_noise("pink")
CLIPS = [speech.mix(wave, PINK, 20, seed=i).wave for i, wave in enumerate(TEST.waves[:10])]
CLIPS = [0.8 * clip / abs(clip).max() for clip in CLIPS]
WORDS = list(TEST.labels[:10])


@pytest.fixture(scope="module")
def recognizer():
    return speech.WordRecognizer().fit(TRAIN.waves, TRAIN.labels, sr=8000)


def test_words_in_heavy_noise(recognizer):
    noisy = [speech.mix(wave, PINK, 0, seed=i).wave for i, wave in enumerate(TEST.waves)]
    chances = pickle.loads(pickle.dumps(recognizer)).predict_proba(noisy, sr=8000)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert np.mean(recognizer.classes_[chances.argmax(axis=1)] == TEST.labels) >= 0.9


@pytest.mark.parametrize(
    ("suffix", "rate"), [("wav", 44_100), ("flac", 16_000), ("ogg", 22_050), ("mp3", 48_000)]
)
def test_file_formats_and_rates(recognizer, tmp_path, suffix, rate):
    paths = [tmp_path / f"{i}.{suffix}" for i in range(10)]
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
    assert list(recognizer.predict([CHANGES[change](clip) for clip in CLIPS], sr=8000)) == WORDS


def test_examples_may_have_margins_and_hiss():
    padded = [np.pad(wave, 6000) + 3e-4 * PINK[: len(wave) + 12_000] for wave in TRAIN.waves]
    assert (
        list(speech.WordRecognizer().fit(padded, TRAIN.labels, sr=8000).predict(CLIPS, 8000))
        == WORDS
    )


@pytest.mark.parametrize("noise", ["white", "pink", "car"])
def test_steady_noise_is_no_known_word(recognizer, noise):
    clips = np.split(datasets.load_noise(noise), 16)
    assert np.mean(recognizer.predict(clips, sr=8000) == speech.NO_WORD) > 0.85


def test_explain_finds_the_word_and_restores_it(recognizer):
    mixture = speech.mix(TEST.waves[9], PINK, 5, margin=1.0)
    heard = recognizer.explain(mixture.wave, sr=8000)
    assert (
        heard.prediction
        == heard.scores.idxmax()
        == heard.matches["label"].iloc[0]
        == TEST.labels[9]
    )
    assert (heard.start, heard.end) == pytest.approx((1, mixture.word.stop / 8000), abs=0.1)
    assert np.mean((heard.mask > 0.5) == speech.observe(mixture).mask) > 0.7
    assert heard.x.shape == (len(TRAIN),)
    assert np.var(heard.restored_audio - mixture.speech) < 0.2 * np.var(mixture.noise)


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
        recognizer.predict([CLIPS[0], clip], sr=8000)


@pytest.mark.parametrize("layout", ["{label}/{speaker}{take}.wav", "{label}_{speaker}_{take}.wav"])
def test_folders_in_any_language_skip_bad_files_by_name(tmp_path, layout):
    names = {"1": "один", "2": "两", "3": "drei $"}
    for wave, label, speaker, take in zip(
        TRAIN.waves, TRAIN.labels, TRAIN.speakers, TRAIN.takes, strict=True
    ):
        if label in names:
            path = tmp_path / layout.format(label=names[label], speaker=speaker, take=take)
            path.parent.mkdir(exist_ok=True)
            soundfile.write(path, wave, 8000)
    path.with_name("drei $_broken_1.wav").write_bytes(b"not audio")
    soundfile.write(path.with_name("drei $_mute_1.wav"), np.zeros(4000), 8000)
    with pytest.warns(
        SkippedClipWarning, match=r"(?s)broken_1.wav cannot be read.*mute_1.wav is silent"
    ):
        recognizer = speech.WordRecognizer().fit(tmp_path)
    assert list(recognizer.predict(CLIPS[1:4], sr=8000)) == list(names.values())
