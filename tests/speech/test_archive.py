"""The saved vocabulary, which every later release must open."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile
from sounds import tone

from sparse_missing import speech

LABELS = ["نعم", "はい", "on/off", "..\\up", "007", "7", "NA", "Yes", "yes", "=1+1", " a\nb ", ""]


def corpus_of(labels):
    places = np.arange(len(labels))
    waves = [tone(300 + 50 * place, 0.1) * 10.0 ** (place - 6) for place in places]
    labels = np.array(labels)
    return speech.Corpus("mine", waves, labels, labels[::-1], 3 * places, places % 3 == 0)


def unzip(path, folder):
    with zipfile.ZipFile(path) as saved:
        saved.extractall(folder)
    return folder


@pytest.mark.parametrize("labels", [LABELS, [7, 8, 10]])
@pytest.mark.parametrize("unzipped", [False, True])
def test_everything_comes_back(tmp_path, labels, unzipped):
    corpus = corpus_of(labels)
    path = tmp_path / "words.zip"
    corpus.save(path)
    back = speech.read_folder(unzip(path, tmp_path / "out") if unzipped else path)
    assert (back.name, back.skipped) == ("mine", ())
    for column in ("labels", "speakers", "takes", "is_test"):
        assert getattr(back, column).tolist() == getattr(corpus, column).tolist()
    np.testing.assert_array_equal(back.waves, np.float32(corpus.waves))


def test_version_1_still_opens():
    """The fixture holds synthetic tones. Never write it again: add one for each new version."""
    corpus = speech.read_folder(Path(__file__).with_name("vocabulary_v1.zip"))
    assert corpus.labels.tolist() == ["نعم", "on/off", "007", "NA"]
    assert corpus.speakers.tolist() == ["ann", "ann", "李", "李"]
    assert corpus.takes.tolist() == [1, 2, 0, 12]
    assert corpus.is_test.tolist() == [False, True, False, False]
    assert corpus.files == ["a.m4a", "b.wav", "c.wav", "d.wav"]
    expected = [tone(hertz, 0.1) for hertz in (400, 500, 800, 1000)]
    np.testing.assert_allclose(corpus.waves, expected, atol=1e-7)


def test_no_file_is_lost(tmp_path):
    path = tmp_path / "words.zip"
    path.write_bytes(b"mine")
    corpus = corpus_of(["a", "b"])
    with pytest.raises(FileExistsError, match="overwrite=True"):
        corpus.save(path)
    with pytest.raises(ValueError, match="Clip 1 is silent"):
        replace(corpus, waves=[tone(), np.zeros(800)]).save(path, overwrite=True)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"mine"]
    corpus.save(path, overwrite=True)
    assert len(speech.read_folder(path)) == 2


def test_an_edited_copy_says_what_does_not_match(tmp_path):
    corpus_of(["a", "b"]).save(tmp_path / "words.zip")
    folder = unzip(tmp_path / "words.zip", tmp_path / "out")
    assert wavfile.read(folder / "002_b/00002.wav")[0] == 8000
    (folder / "002_b/00002.wav").rename(folder / "new.wav")
    with pytest.warns(speech.SkippedClipWarning, match=r"(?s)00002.wav is in.*new.wav is not in"):
        assert speech.read_folder(folder).labels.tolist() == ["a"]
    for listing, cause in [({"version": 2}, "upgrade"), ({"version": 1}, "lacks 'name'")]:
        (folder / "vocabulary.json").write_text(json.dumps(listing))
        with pytest.raises(ValueError, match=cause):
            speech.read_folder(folder)
