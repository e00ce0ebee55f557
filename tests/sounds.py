"""Audio files for tests, made with PyAV."""

import io

import av
import numpy as np
import soxr

from sparse_missing import datasets


class Pipe(io.RawIOBase):
    """A file that cannot seek, so that a muxer never learns the length, as in a browser."""

    def __init__(self, content=b""):
        self.buffer = io.BytesIO(content)

    def write(self, content):
        return self.buffer.write(content)

    def read(self, size=-1):
        return self.buffer.read(size)

    def writable(self):
        return True


def encode(wave, container="wav", codec="pcm_s16le", rate=8000, layout="mono", streamed=False):
    """The bytes of a file that holds this 8 kHz wave."""
    samples = soxr.resample(wave, 8000, rate).astype(np.float32)
    channels = np.tile(samples, (len(av.AudioLayout(layout).channels), 1))
    frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
    frame.rate = rate
    frame.pts = 0
    buffer = io.BytesIO()
    pipe = Pipe()
    with av.open(pipe if streamed else buffer, "w", format=container) as media:
        track = media.add_stream(codec, rate=rate, layout=layout)
        media.mux(track.encode(frame))
        media.mux(track.encode(None))
    return (pipe.buffer if streamed else buffer).getvalue()


def tone(hertz=440, seconds=0.2, rate=8000):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def spoken(digit, take=0):
    """A synthetic digit, in one voice."""
    digits = datasets.load_synthetic_digits()
    takes = np.flatnonzero((digits.speakers == "flite-awb") & (digits.labels == str(digit)))
    return digits.waves[takes[take % len(takes)]]
