"""The recordings explorer, without a browser."""

from datetime import UTC, datetime

import numpy as np
import pytest
from sounds import spoken, write_files

from sparse_missing import datasets, explorers, speech
from sparse_missing.explorers import controls

YES, NO, STOP = "نعم", "いいえ", "<b>$stop$"


def takes(word, digit, n_takes=4, pattern="{word}_{take}.wav"):
    return {
        pattern.format(word=word, take=take): speech.wav_bytes(spoken(digit, take))
        for take in range(n_takes)
    }


def uploads(files):
    fields = {"type": "", "size": 0, "last_modified": datetime.now(UTC)}
    return [{"name": name, "content": memoryview(data), **fields} for name, data in files.items()]


def click(explorer, label):
    family = controls.family(explorer.widget)
    next(part for part in family if getattr(part, "description", "") == label).click()
    return explorer.status.notice_line.value


def shown(explorer):
    parts = controls.family(explorer.widget)
    return " ".join(part.value for part in parts if type(part).__name__ == "Html")


def words(explorer):
    return set(explorer.set().data.corpus.labels)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pattern = "{word}/{take}.wav"
    return write_files(tmp_path / "mine", takes(YES, 1, 4, pattern) | takes(NO, 6, 4, pattern))


@pytest.fixture
def explorer(folder):
    explorer = explorers.RecordingsExplorer(folder, tab="Words", snr_db=30, noise="car")
    yield explorer
    explorer.close()


def test_uploads_add_up_and_undo_takes_the_last_out(explorer):
    explorer.set(upload=uploads(takes("lights_on", 2)))
    explorer.set(upload=uploads(takes("lights_off", 3)))
    assert words(explorer) == {YES, NO, "lights_on", "lights_off"}
    explorer.set(word=STOP, takes_upload=uploads(takes("memo", 4)))
    assert explorer.verdict.startswith("5 words")
    assert "&lt;b&gt;$stop$" in shown(explorer)
    click(explorer, "Undo")
    assert words(explorer) == {YES, NO, "lights_on", "lights_off"}


def test_a_failed_upload_stays_an_error_and_then_is_left_out(explorer):
    explorer.set(upload=uploads(takes("go", 2)))
    for bad in ({"bad.zip": b"?"}, {"go_9.wav": b"?"}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            explorer.set(upload=uploads(bad))
        explorer.controls["snr_db"].value += 1
        assert next(iter(bad)) in explorer.verdict
    explorer.set(upload=uploads(takes("up", 3)))
    assert words(explorer) == {YES, NO, "go", "up"}
    assert not explorer.data.corpus.skipped


def test_a_doubt_about_the_layout_can_be_settled_in_place(explorer, tmp_path):
    files = takes("go", 2, 2, "ann/{word}/{take}.wav") | takes("up", 3, 2, "bob/{word}/{take}.wav")
    with pytest.raises(speech.LayoutError):
        explorer.set(folder=write_files(tmp_path / "nested", files))
    explorer.set(layout='layout="{speaker}/{word}/*"')
    assert words(explorer) == {"go", "up"}


def test_a_mended_folder_is_read_again_and_takes_are_kept(explorer, folder):
    explorer.set(word="go", microphone=speech.wav_bytes(spoken(2)))
    write_files(folder, takes("up", 3, 1, "{word}/{take}.wav"))
    explorer.set(folder=folder)
    assert words(explorer) == {YES, NO, "go", "up"}
    assert speech.read_folder("recorded_takes").labels.tolist() == ["go"]


def test_saving_never_replaces_a_file_unasked(explorer, tmp_path):
    explorer.set(save_as="kept")
    assert "Saved 8 clips" in click(explorer, "Save")
    explorer.set(upload=uploads(takes("go", 2)))
    assert "tick Replace" in click(explorer, "Save")
    assert len(speech.read_folder("kept.zip")) == 8
    explorer.set(overwrite=True)
    assert "Saved 12 clips" in click(explorer, "Save")
    tomorrow = explorers.RecordingsExplorer(tab="Words")
    tomorrow.set(upload=uploads({"kept.zip": (tmp_path / "kept.zip").read_bytes()}))
    assert words(tomorrow) == {YES, NO, "go"}


def test_each_wrong_clip_can_be_found_and_an_untested_word_is_named(explorer):
    explorer.set(upload=uploads(takes("once", 2, 1)), tab="Mistakes")
    assert explorer.verdict.startswith("100% right in car noise at 30 dB")
    assert "Not tested: once." in explorer.verdict
    hiss = speech.wav_bytes(datasets.load_noise("white"))
    explorer.set(noise_upload=uploads({"street.wav": hiss}), snr_db=-15, damage="clipping")
    assert "street.wav noise at -15 dB, with clipping at 50%" in explorer.verdict
    mislabelled = takes("up", 3, 3) | {"up_1.wav": speech.wav_bytes(spoken(6))}
    explorer.set(upload=uploads(mislabelled), noise="car", snr_db=30, damage="none")
    wrong = explorer.result.answers.query("spoken != heard")
    assert wrong[["spoken", "heard", "file"]].to_numpy().tolist() == [["up", NO, "up_1.wav"]]
    assert wrong["file"].iloc[0] in shown(explorer)
    explorer.set(tab="Test", clip=int(wrong.index[0]))
    assert explorer.result.heard.prediction == wrong["heard"].iloc[0]
    assert wrong["file"].iloc[0] in explorer.verdict


def test_a_new_clip_and_a_long_recording(explorer, tmp_path):
    car = datasets.load_noise("car")
    clip = speech.wav_bytes(speech.mix(spoken(6, 1), car, 30).wave)
    explorer.set(tab="New clip", new_upload=uploads({"a.wav": clip}))
    assert f"a.wav: heard “{NO}”" in explorer.verdict
    explorer.set(new_microphone=speech.wav_bytes(car[:9000]))
    assert explorer.verdict == "The recording: heard no known word."
    assert "No known word." in shown(explorer)

    clips = [speech.mix(spoken(digit), car, 30, margin=2).wave for digit in (1, 6, 6, 1)]
    (tmp_path / "long.wav").write_bytes(speech.wav_bytes(np.concatenate(clips)))
    explorer.set(tab="Long recording", long_file="long.wav")
    assert explorer.result.transcript["word"].tolist() == [YES, NO, NO, YES]
    first = bytes(explorer.picture.value)
    assert bytes(explorer.set(start=5).picture.value) != first
