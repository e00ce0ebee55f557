"""Files and arrays, as people save them, give the same wave."""

import io
import struct
import threading
import tracemalloc
from http.server import BaseHTTPRequestHandler, HTTPServer

import av
import numpy as np
import pytest
import soundfile
import soxr
from scipy import signal
from sounds import Pipe, encode, tone

from sparse_missing import datasets, speech
from sparse_missing.speech.audio import duration, read_example

WORD = datasets.load_synthetic_digits().waves[4]
WAVE = np.pad(0.5 * WORD / abs(WORD).max(), 3000)


def likeness(wave):
    """The correlation with WAVE, at the best delay."""
    return signal.correlate(wave, WAVE).max() / np.linalg.norm(wave) / np.linalg.norm(WAVE)


def riff(tag, data, block, bits):
    header = struct.pack("<HHIIHH", tag, 1, 8000, 1000 * bits, block, bits)
    body = b"WAVEfmt " + struct.pack("<I", 16) + header + b"data" + struct.pack("<I", len(data))
    return b"RIFF" + struct.pack("<I", len(body) + len(data)) + body + data


@pytest.mark.parametrize(
    ("container", "codec", "rate", "layout", "streamed"),
    [
        ("wav", "pcm_u8", 11_025, "mono", False),
        ("wav", "pcm_s24le", 96_000, "5.1", False),
        ("wav", "pcm_mulaw", 8000, "mono", False),
        ("wav", "pcm_s16le", 44_100, "stereo", True),
        ("flac", "flac", 16_000, "mono", True),
        ("mp3", "libmp3lame", 44_100, "stereo", True),
        ("ipod", "aac", 44_100, "mono", False),
        ("mp4", "aac", 48_000, "stereo", False),
        ("3gp", "aac", 16_000, "mono", False),
        ("webm", "libopus", 48_000, "mono", True),
        ("ogg", "libopus", 48_000, "stereo", False),
        ("aiff", "pcm_s16le", 22_050, "mono", False),
    ],
)
def test_every_format_is_read_whole(container, codec, rate, layout, streamed):
    wave = speech.read_audio(encode(WAVE, container, codec, rate, layout, streamed))
    assert len(WAVE) - 80 < len(wave) < len(WAVE) + 800
    assert likeness(wave) > 0.95


def test_sphere():
    fields = "sample_rate -i 8000\nchannel_count -i 1\nsample_n_bytes -i 2\n"
    header = f"NIST_1A\n   1024\n{fields}sample_byte_format -s2 01\nend_head\n".encode()
    wave = speech.read_audio(header.ljust(1024) + (WAVE * 2**15).astype("<i2").tobytes())
    np.testing.assert_allclose(wave, WAVE, atol=2**-15)


def test_g721_has_its_earlier_sample_in_the_low_half_of_a_byte():
    encoder = av.CodecContext.create("g726le", "w")
    encoder.sample_rate, encoder.layout, encoder.format = 8000, "mono", "s16"
    encoder.bit_rate = 32_000
    frame = av.AudioFrame.from_ndarray((WAVE * 2**15).astype("i2")[None], layout="mono")
    frame.rate = 8000
    data = b"".join(map(bytes, [*encoder.encode(frame), *encoder.encode(None)]))
    assert likeness(speech.read_audio(riff(0x40, data, 64, 4))) > 0.97


@pytest.mark.parametrize(("container", "codec"), [("WAV", "NMS_ADPCM_24"), ("AU", "G723_40")])
def test_a_codec_that_would_be_misread_is_refused(container, codec):
    file = io.BytesIO()
    soundfile.write(file, WAVE, 8000, codec, format=container)
    with pytest.raises(
        ValueError, match=r"is in (NMS ADPCM|40 kbit/s G\.723), which cannot be read"
    ):
        speech.read_audio(file.getvalue())


def test_a_path_bytes_and_open_files_are_alike(tmp_path):
    content = encode(WAVE, "ipod", "aac", 44_100)
    path = tmp_path / "wrongly named.wav"
    path.write_bytes(content)
    expected = speech.read_audio(content)
    at_its_end = io.BytesIO(content)
    at_its_end.read()
    with path.open("rb") as file:
        for source in (path, str(path), file, memoryview(content), at_its_end, Pipe(content)):
            np.testing.assert_array_equal(speech.read_audio(source), expected)
        assert not file.closed


def test_joined_files_may_change_their_rate():
    parts = [encode(WAVE, "adts", "aac", rate) for rate in (44_100, 16_000)]
    assert len(speech.read_audio(b"".join(parts))) == pytest.approx(2 * len(WAVE), rel=0.1)


def test_a_playlist_is_never_followed(tmp_path, monkeypatch):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    (tmp_path / "other.wav").write_bytes(encode(WAVE))
    monkeypatch.chdir(tmp_path)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/other.wav"
        playlists = {
            "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n",
            "b.wav": "ffconcat version 1.0\nfile other.wav\n",
        }
        for name, text in playlists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(ValueError, match=f"{name} cannot be read as audio"):
                speech.read_audio(name)
        for name in (address, "concat:other.wav"):
            with pytest.raises(FileNotFoundError):
                speech.read_audio(name)
        server.shutdown()
    assert not requests


def test_blocks_join_into_the_resampled_wave():
    long = np.random.default_rng(0).normal(size=25 * 16_000)
    blocks = list(speech.read_blocks(np.column_stack([long, -long]), 16_000))
    assert len(blocks) > 2
    expected = soxr.resample(long, 16_000, 8000, "VHQ")
    np.testing.assert_allclose(np.concatenate(blocks), expected, atol=1e-9)


def test_a_long_file_takes_bounded_memory(tmp_path):
    path = tmp_path / "long.wav"
    path.write_bytes(encode(tone(seconds=600)))
    assert duration(path) == 600
    tracemalloc.start()
    n_samples = sum(map(len, speech.read_blocks(path)))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert n_samples == 600 * 8000
    assert peak_bytes < 8 * n_samples / 5
    with pytest.raises(ValueError, match="over 30 seconds, and the limit is 30"):
        speech.read_audio(path)


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_scale_does_not_matter(scale):
    expected = speech.read_audio(WAVE, 16_000)
    np.testing.assert_allclose(speech.read_audio(scale * WAVE, 16_000) / scale, expected, atol=1e-9)


@pytest.mark.parametrize("rate", [8000, 44_100])
@pytest.mark.parametrize("offset", [0, 0.1])
def test_silence_has_its_own_error(rate, offset):
    with pytest.raises(speech.SilentClipError, match="is silent"):
        speech.read_audio(np.full(rate, offset), rate)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "is empty"),
        (riff(1, b"", 2, 16), "is empty"),
        (b"%PDF-1.7 " * 99, "cannot be read as audio"),
        (io.StringIO("RIFF"), "is open as text"),
        (tone()[:40], "is too short: 5 ms"),
        (np.full(8000, np.inf), "holds NaN or infinite"),
    ],
)
def test_bad_input_is_named_with_its_cause(source, cause):
    with pytest.raises(ValueError, match=f"Mine {cause}"):
        speech.read_audio(source, 8000, name="Mine")


def test_an_example_must_sound_below_4_khz():
    whistle = tone(6000, rate=44_100)
    with pytest.raises(ValueError, match="above 4 kHz"):
        read_example(whistle, 44_100)
    assert len(read_example(whistle + tone(500, rate=44_100) / 3, 44_100)) == 1600
