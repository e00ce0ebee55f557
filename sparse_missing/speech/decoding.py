"""Audio files to samples, through PyAV, which is given the user's bytes and nothing else."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import av
import numpy as np

# Containers that hold their own sound. FFmpeg's others include playlists, which name further files.
_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,avr,caf,eac3,epaf,flac,flv,gsm,iff,ircam,matroska,mov,mp3,"
    "mpeg,mpegts,nistsphere,ogg,pvf,sds,sox,voc,w64,wav,wv,wve"
)
_OPTIONS = {
    "format_whitelist": _CONTAINERS,
    "protocol_whitelist": "none",
    "max_probe_packets": "1",  # or each WAV file is searched again and again for other codecs
}
_FORMATS = "WAV, FLAC, MP3, M4A, MP4, 3GP, WebM, Ogg, AIFF or SPHERE"
_MOST_LOST_SHARE = 0.1  # of the packets; a tag or a cut-off end spoils only one or two
_G721_TAG = "@\0\0\0"  # WAV format 0x0040
# By their tags in WAV and AU files. FFmpeg takes these for other codecs, and gives noise.
_MISREAD_CODECS = {"\x38\0\0\0": "NMS ADPCM", "\x1a\0\0\0": "40 kbit/s G.723"}


class Frame(NamedTuple):
    """Consecutive samples, (n_samples, n_channels), at `rate` Hz."""

    samples: np.ndarray
    rate: float


def is_file(source: Any) -> bool:
    """Whether this is a path, a file's bytes or an open file, and not an array of samples."""
    is_bytes = isinstance(source, bytes | bytearray | memoryview)
    return is_bytes or isinstance(source, str | os.PathLike) or hasattr(source, "read")


def decode(source: Any, name: str) -> Iterator[Frame]:
    """The frames of the file's first audio track. A lost packet is silence, so times stay true."""
    n_packets = 0
    n_lost = 0
    with _audio_track(source, name) as track:
        for packet in track.container.demux(track):
            n_packets += packet.size > 0
            if track.codec_context.codec_tag == _G721_TAG:
                _swap_nibbles(packet)
            try:
                yield from map(_as_frame, packet.decode())
            except av.FFmpegError:
                n_lost += 1
                seconds = (packet.duration or 0) * track.time_base
                yield Frame(np.zeros((round(seconds * track.rate), track.channels)), track.rate)
    if n_lost > _MOST_LOST_SHARE * n_packets:
        raise ValueError(f"{name} is damaged: {n_lost} of its {n_packets} packets cannot be read.")


def stated_seconds(source: Any, name: str) -> float | None:
    """The length that the file's header gives, which a streamed file lacks or gets wrong."""
    with _audio_track(source, name) as track:
        microseconds = track.container.duration
    return microseconds / av.time_base if microseconds else None


@contextmanager
def _audio_track(source: Any, name: str) -> Iterator[Any]:
    with _seekable_file(source, name) as file:
        if not file.read(1):
            raise ValueError(f"{name} is empty.")
        file.seek(0)
        try:
            with av.open(file, "r", container_options=_OPTIONS) as media:
                if not media.streams.audio or media.streams.audio[0].codec_context is None:
                    raise ValueError(f"{name} has no sound track that can be read.")
                track = media.streams.audio[0]
                if codec := _MISREAD_CODECS.get(track.codec_context.codec_tag):
                    raise ValueError(
                        f"{name} is in {codec}, which cannot be read. Save it as WAV with PCM."
                    )
                yield track
        except (av.FFmpegError, OSError):
            raise ValueError(
                f"{name} cannot be read as audio: it is damaged, or is not in a format such as "
                f"{_FORMATS}."
            ) from None


@contextmanager
def _seekable_file(source: Any, name: str) -> Iterator[IO[bytes]]:
    """The file at its start. MP4 keeps its index at the end, so a pipe is copied first."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if not path.is_file():
            raise FileNotFoundError(f"{name}: there is no such file.")
        with path.open("rb") as file:
            yield file
    elif not hasattr(source, "read"):
        yield io.BytesIO(source)
    elif isinstance(source, io.TextIOBase):
        raise ValueError(f'{name} is open as text. Open it with mode "rb".')
    elif hasattr(source, "seekable") and source.seekable():
        source.seek(0)
        yield source
    else:
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(source, copy)
            copy.seek(0)
            yield copy


def _as_frame(frame: av.AudioFrame) -> Frame:
    samples = frame.to_ndarray()
    if frame.format.is_planar:
        return Frame(samples.T, frame.rate)
    return Frame(samples.reshape(frame.samples, -1), frame.rate)


def _swap_nibbles(packet: av.Packet) -> None:
    """G.721 in WAV puts the earlier sample in a byte's low half; FFmpeg looks in the high half."""
    codes = np.frombuffer(bytes(packet), np.uint8)
    if len(codes):
        packet.update((codes << 4 | codes >> 4).tobytes())
