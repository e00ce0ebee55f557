import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sparse_missing import datasets, speech

SOUND = speech.wav_bytes(datasets.load_synthetic_digits().waves[0])
RECORDINGS = {"0_ann_0.wav": SOUND, "1_ann_7.wav": SOUND}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server with a two-word stand-in for the archive."""
    with tarfile.open(tmp_path / "served.tar.gz", "w:gz") as archive:
        for name, content in RECORDINGS.items():
            member = tarfile.TarInfo(f"top/recordings/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        monkeypatch.delenv("SPARSE_MISSING_DATA", raising=False)
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "default cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(
            datasets, "FSDD_URL", f"http://127.0.0.1:{http.server_port}/served.tar.gz"
        )
        monkeypatch.setattr(datasets, "FSDD_DIGEST", datasets.digest(RECORDINGS))
        yield http
        http.shutdown()


@pytest.mark.parametrize("quiet", ["", "1"])
def test_the_download_is_kept(server, tmp_path, monkeypatch, quiet):
    monkeypatch.setenv("SPARSE_MISSING_QUIET", quiet)
    assert datasets.load_fsdd(tmp_path / "cache").is_test.tolist() == [True, False]
    (tmp_path / "served.tar.gz").unlink()
    assert datasets.load_fsdd(tmp_path / "cache").labels.tolist() == ["0", "1"]


def test_other_recordings_are_refused_and_not_kept(server, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "FSDD_DIGEST", hashlib.sha256().hexdigest())
    with pytest.raises(ValueError, match="does not hold the 3,000 recordings"):
        datasets.load_fsdd(tmp_path / "cache")
    assert not list((tmp_path / "cache").iterdir())


def test_offline_it_says_what_to_do(server, tmp_path):
    server.shutdown()
    server.server_close()
    with pytest.raises(ConnectionError, match="set SPARSE_MISSING_DATA"):
        datasets.load_fsdd(tmp_path / "cache")


def test_the_real_archive_verifies(reference_data):
    corpus = datasets.load_fsdd()
    assert (len(corpus.train), len(corpus.test), len(set(corpus.speakers))) == (2700, 300, 6)


def test_mushroom_has_ucis_shape_and_gaps():
    frame = datasets.load_mushroom()
    assert frame.shape == (8124, 23)
    assert frame.isna().sum().sum() == frame["stalk-root"].isna().sum() == 2480
