"""Folders and zips, in the layouts that people use."""

import io
import unicodedata
import zipfile

import numpy as np
import pytest
from sounds import encode, tone, write_files

from sparse_missing import speech
from sparse_missing.speech import archive

SOUND = encode(tone())


def read(names, layout=None):
    return speech.read_clips([(f"{name}.wav", SOUND) for name in names.split()], layout=layout)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as target:
        for name, content in files.items():
            target.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("names", "words", "speakers"),
    [
        ("no/a yes/b", "no yes", "unknown"),
        ("no/Memo-1 yes/Recording(2)", "no yes", "unknown"),
        ("no/take_1 yes/take_1", "no yes", "unknown"),
        ("no/ann_1 no/bob_1 yes/ann_1 yes/bob_1", "no yes", "ann bob"),
        ("no/1 no/extra/1 yes/1", "no yes", "unknown"),
        ("all/no/wav/1 all/yes/wav/1", "no yes", "unknown"),
        ("no/0a_nohash_0 yes/0a_nohash_0 yes/9f_nohash_0", "no yes", "0a 9f"),
        ("no/20240105_101500_1 no/20240106_091500_1 yes/20240105_101600_1", "no yes", None),
        ("one/1_ann_0 two/2_ann_0", "one two", "ann"),
        ("go_on/go_on_ann_1 stop/stop_bob_1", "go_on stop", "ann bob"),
        ("train/1 test/1", "test train", "unknown"),
        ("train/a_1 car/a_1", "car train", "unknown"),
        ("hey_robot/example-0 hey_robot/example-1", "hey_robot", "unknown"),
        ("Train/no_a_1 Train/yes_a_1 Test/yes_b_1", "no yes", "a b"),
        ("Train/no/1 Train/yes/1 Test/yes/1", "no yes", "unknown"),
        ("day1/no_a_1 day1/yes_a_1", "no yes", "a"),
        ("no_ann_1 yes_ann_1 yes_bob_1", "no yes", "ann bob"),
        ("no_ann_1 yes_bob_1", "no yes", "ann bob"),
        ("7_ann_1 7_bob_1", "7", "ann bob"),
        ("lights_on_1 lights_off_1", "lights_off lights_on", "unknown"),
        ("door_open_1 door_shut_1 stop_1", "door_open door_shut stop", "unknown"),
        ("lights_on_ann_1 lights_off_ann_1", "lights_off lights_on", "ann"),
        ("no1 no-2 yes yes(2)", "no yes", "unknown"),
    ],
)
def test_layouts_that_leave_no_doubt(names, words, speakers):
    corpus = read(names)
    assert len(corpus) == len(names.split())
    assert sorted(set(corpus.labels)) == words.split()
    assert speakers is None or sorted(set(corpus.speakers)) == speakers.split()


@pytest.mark.parametrize(
    ("names", "layout"),
    [
        ("yes/ann_yes_1 yes/bob_yes_1 no/ann_no_1 no/bob_no_1", "{word}/*"),
        ("ann/yes_ann_1 ann/no_ann_1 bob/yes_bob_1", "{word}_{speaker}_{take}"),
        ("yes/ann/1 yes/bob/1 no/ann/1", "{word}/{speaker}/*"),
        ("ann/yes/1 ann/no/1 bob/yes/1", "{speaker}/{word}/*"),
        ("day1/yes_a_1 day1/no_a_1 day2/yes_a_1", "{word}_{speaker}_{take}"),
        ("day1/yes_1 day2/no_1", "{word}_{take}"),
        ("yes/1 no/1 more/yes/1", "{word}/*"),
        ("clips/yes_1 clips/no_1", "{word}_{take}"),
    ],
)
def test_a_doubt_offers_a_layout_that_settles_it(names, layout):
    with pytest.raises(speech.LayoutError, match="doubt") as raised:
        read(names)
    assert f'layout="{layout}" if they are no, yes' in str(raised.value)
    assert layout in raised.value.layouts
    assert set(read(names, layout).labels) == {"yes", "no"}


def test_numbered_sessions_of_one_word_are_not_taken_for_words():
    with pytest.raises(speech.LayoutError, match="day1, day2"):
        read("day1/hey_ann_1 day2/hey_ann_1")


def test_a_layout_of_ones_own():
    corpus = read("x/ann-go_on-3", "{speaker}-{word}-{take}")
    assert corpus.clips()[0][2:5] == ("go_on", "ann", 3)
    with pytest.raises(ValueError, match="A layout has"):
        read("a/b", "{label}/*")


def test_test_clips_come_from_a_test_folder_or_are_every_fourth():
    assert read("TEST/no/1 train/no/1 train/yes/1").is_test.tolist() == [True, False, False]
    assert np.flatnonzero(read("a/1 a/2 a/3 a/4 a/5 a/6 b/1").is_test).tolist() == [1, 5]


@pytest.mark.parametrize("as_zip", [False, True])
def test_what_was_found_is_shown_and_what_was_skipped_is_named(tmp_path, capsys, as_zip):
    files = {
        "sí/ann_1.wav": SOUND,
        unicodedata.normalize("NFD", "sí/bob_1.m4a"): encode(tone(), "ipod", "aac", 44_100),
        "no/ann_1.WAV": SOUND,
        "no/ann_2.raw": bytes(range(256)),
        "no/ann_3.wav": encode(np.zeros(800)),
        "no/._ann_1.wav": b"resource fork",
        "notes.txt": b"",
        "stray.wav": SOUND,
    }
    source = write_files(tmp_path / "words", files)
    if as_zip:
        source = tmp_path / "words.zip"
        source.write_bytes(zipped({f"words/{name}": content for name, content in files.items()}))
    causes = r"(?s)3 file.*ann_2.raw cannot be read.*ann_3.wav is silent.*stray.wav has no label"
    with pytest.warns(speech.SkippedClipWarning, match=causes):
        corpus = speech.read_folder(source)
    shown = capsys.readouterr().out
    assert "3 clips; 2 words: no (1), sí (2); 2 speakers: ann (2), bob (1)" in shown
    assert corpus.subset([2, 0]).files == ["sí/bob_1.m4a", "no/ann_1.WAV"]
    assert corpus.counts().loc["sí"].tolist() == [1, 1]


def test_a_zip_whose_names_are_in_utf8_without_saying_so():
    content = zipped({"aaaaaa/1.wav": SOUND, "bbbbbb/1.wav": SOUND})
    content = content.replace(b"aaaaaa", "はい".encode()).replace(b"bbbbbb", "نعم".encode())
    assert set(speech.read_folder(content).labels) == {"はい", "نعم"}


@pytest.mark.parametrize(
    ("limit", "value"), [("MOST_FILES", 1), ("MOST_BYTES", 4000), ("MOST_HOURS", 0.3 / 3600)]
)
def test_a_zip_past_a_limit_is_refused(monkeypatch, limit, value):
    monkeypatch.setattr(archive, limit, value)
    with pytest.raises(ValueError, match="the limit"):
        speech.read_folder(zipped({"a/1.wav": SOUND, "b/1.wav": SOUND}))


def test_a_cut_zip_and_an_empty_folder(tmp_path):
    with pytest.raises(ValueError, match="neither a folder nor a whole zip"):
        speech.read_folder(zipped({"a/1.wav": SOUND})[:-30])
    with pytest.raises(ValueError, match="No usable recordings"):
        speech.read_folder(tmp_path)
