"""Notebooks 01 and 05 in Chromium: what only a browser shows."""

import numpy as np
from sounds import spoken, write_files

from sparse_missing import datasets, speech


def record(notebook, seconds):
    notebook.click("● Record")
    notebook.cell.get_by_text("■ Finish").wait_for()
    notebook.page.wait_for_timeout(1000 * seconds)
    notebook.click("■ Finish")


def test_the_digits_explorer_follows_drags_and_typed_values(open_notebook):
    notebook = open_notebook("01_noisy_digits")
    notebook.expect_status("Heard “5” from [5-9].%")
    before = notebook.drawn()
    notebook.drag("SNR", 0.1)
    notebook.expect_status("from 1?.% of the spectrogram")
    assert notebook.drawn() != before
    notebook.choose("Damage", "dropouts")
    notebook.type("Mask density", "50")
    notebook.expect_status("from 50% of the spectrogram")
    notebook.expect_no_traceback()


def test_a_vocabulary_from_uploads_and_the_microphone(open_notebook, tmp_path):
    files = {
        f"{word}_{take}.wav": speech.wav_bytes(spoken(digit, take))
        for word, digit in (("एक", 1), ("หก", 6))
        for take in range(2)
    }
    write_files(tmp_path, files | {"bad.zip": b"?"})
    notebook = open_notebook("05_your_own_recordings")
    notebook.tab("Words")
    notebook.upload("Upload clips", tmp_path / "bad.zip")
    notebook.expect_error("bad.zip is neither")
    notebook.upload("Upload clips", sorted(tmp_path.glob("एक*")))
    notebook.expect_status("2 uploads 1 word")
    notebook.upload("Upload clips", sorted(tmp_path.glob("หก*")))
    notebook.expect_status("4 uploads 2 words")

    notebook.type("Word", "five")
    record(notebook, seconds=1.5)
    notebook.expect_status("1 take 3 words")
    notebook.click("Save")
    notebook.expect_status("Saved 5 clips")
    assert set(speech.read_folder(notebook.folder / "words.zip").labels) == {"एक", "หก", "five"}

    notebook.tab("New clip")
    notebook.expect_status("Give a clip")
    record(notebook, seconds=1.5)
    notebook.expect_status("heard “five”")

    car = datasets.load_noise("car")
    long = np.concatenate([speech.mix(spoken(n), car, 30, margin=1).wave for n in (1, 6, 1)])
    write_files(tmp_path, {"long.wav": speech.wav_bytes(long)})
    notebook.tab("Long recording")
    notebook.expect_status("strung together")
    notebook.upload("Upload a recording", tmp_path / "long.wav")
    notebook.expect_status("long.wav: 3 known words")

    notebook.type("Folder", "later")
    notebook.expect_error("no folder or zip file later")
    write_files(notebook.folder, {"later/two/1.wav": speech.wav_bytes(spoken(2))})
    notebook.type("Folder", "later")
    notebook.tab("Words")
    notebook.expect_status("4 words")
    notebook.expect_no_traceback()
