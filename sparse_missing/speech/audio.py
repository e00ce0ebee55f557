"""Recordings, from files or arrays, as mono waves at the one rate that the package works in."""

import io
import os
import wave as wav
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import soxr

from ..runtime.interrupts import check_interrupt
from .decoding import Frame, decode, stated_seconds
from .decoding import is_file as is_file

RATE = 8000  # Hz
SHORTEST_SECONDS = 0.06  # the briefest of words
LONGEST_SECONDS = 30  # for a clip of one word; longer recordings are read in blocks
_BLOCK_SECONDS = 10  # 8 MB of stereo at 48 kHz
_LOWEST_RATE = 1000  # Hz; a smaller number is a mistake, such as a rate in kHz
_LEAST_KEPT_SHARE = 0.01  # of an example's energy, below 4 kHz; even "six" keeps far more
_PLAYBACK_PEAK = 0.9  # of full scale, as a player's own resampling overshoots


class SilentClipError(ValueError):
    """The clip was read, and holds nothing to hear."""


class _Block(NamedTuple):
    wave: np.ndarray
    source_energy: float
    """Variance times seconds, before resampling removed what lies above 4 kHz."""


def read_audio(
    source: Any,
    sr: float | None = None,
    *,
    name: str | None = None,
    longest: float = LONGEST_SECONDS,
) -> np.ndarray:
    """A mono wave at 8 kHz, from a path, a file's bytes, an open file or an array sampled at `sr`.

    Files may be WAV, FLAC, MP3, M4A, WebM, Ogg and the like. An array may be of integers, and
    stereo in either layout. Errors begin with `name`, or the file's path. A clip with nothing to
    hear raises `SilentClipError`.
    """
    return _read_whole(source, sr, name or clip_name(source), longest).wave


def read_example(source: Any, sr: float | None = None, *, name: str | None = None) -> np.ndarray:
    """As `read_audio`, for a clip to learn from: its sound must survive resampling to 8 kHz."""
    name = name or clip_name(source)
    wave, source_energy = _read_whole(source, sr, name, LONGEST_SECONDS)
    if _energy(wave, RATE) < _LEAST_KEPT_SHARE * source_energy:
        raise ValueError(
            f"{name} has nearly all of its sound above 4 kHz, and only what lies below is heard."
        )
    return wave


def read_blocks(
    source: Any, sr: float | None = None, *, name: str | None = None, longest: float = np.inf
) -> Iterator[np.ndarray]:
    """The wave of `read_audio`, about ten seconds at a time. Silence is no error here."""
    for block in _blocks(source, sr, name or clip_name(source), longest):
        if len(block.wave):
            yield block.wave


def duration(source: Any, sr: float | None = None, *, name: str | None = None) -> float | None:
    """Seconds, without decoding: None if a file's header does not say, or for an unseekable one."""
    name = name or clip_name(source)
    if not is_file(source):
        frame = _array_frame(source, sr, name)
        return len(frame.samples) / frame.rate
    is_read_once = hasattr(source, "read") and not getattr(source, "seekable", bool)()
    return None if is_read_once else stated_seconds(source, name)


def clip_name(source: Any, default: str = "The clip") -> str:
    """What messages call a clip: its path, if it has one."""
    path = getattr(source, "name", None) if hasattr(source, "read") else source
    return os.fspath(path) if isinstance(path, str | os.PathLike) else default


def wav_bytes(wave: np.ndarray) -> bytes:
    """A 16-bit WAV file of the wave, scaled to just under full volume."""
    gain = _PLAYBACK_PEAK * np.iinfo(np.int16).max / (abs(wave).max() or 1)
    buffer = io.BytesIO()
    with wav.open(buffer, "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(RATE)
        file.writeframes(np.rint(gain * wave).astype(np.int16).tobytes())
    return buffer.getvalue()


def _read_whole(source: Any, sr: float | None, name: str, longest: float) -> _Block:
    blocks = list(_blocks(source, sr, name, longest))
    wave = np.concatenate([block.wave for block in blocks])
    source_energy = sum(block.source_energy for block in blocks)
    if len(wave) < SHORTEST_SECONDS * RATE:
        raise ValueError(_too_short(name, len(wave)))
    if not source_energy or not wave.any():
        raise SilentClipError(f"{name} is silent.")
    sounding = np.flatnonzero(wave)
    n_sounding = sounding[-1] + 1 - sounding[0]
    if n_sounding < SHORTEST_SECONDS * RATE:
        raise SilentClipError(_too_short(name, n_sounding))
    return _Block(wave, source_energy)


def _too_short(name: str, n_samples: int) -> str:
    return (
        f"{name} is too short: {1000 * n_samples / RATE:.0f} ms of sound, and a word takes at "
        f"least {1000 * SHORTEST_SECONDS:.0f} ms."
    )


def _too_long(name: str, seconds: str, longest: float) -> str:
    return (
        f"{name} is too long: {seconds} seconds, and the limit is {longest:,g} seconds. Cut it "
        "into shorter recordings."
    )


def _blocks(source: Any, sr: float | None, name: str, longest: float) -> Iterator[_Block]:
    frames = decode(source, name) if is_file(source) else _split(source, sr, name, longest)
    seconds = 0.0
    # Files that were joined end to end may change their rate or channels on the way.
    for (rate, _), run in groupby(frames, lambda frame: (frame.rate, frame.samples.shape[1])):
        if rate < _LOWEST_RATE:
            raise ValueError(f"{name} is sampled at {rate} Hz, which is too slow for speech.")
        resampler = _resampler(rate)
        for wave in _mix_down(_gather(run, name)):
            check_interrupt()
            seconds += len(wave) / rate
            if seconds > longest:
                raise ValueError(_too_long(name, f"over {longest:,g}", longest))
            resampled = resampler.resample_chunk(wave) if resampler else wave
            yield _Block(resampled, _energy(wave, rate))
        if resampler:
            yield _Block(resampler.resample_chunk(np.empty(0), last=True), 0.0)
    if not seconds:
        raise ValueError(f"{name} is empty.")


def _resampler(rate: float) -> soxr.ResampleStream | None:
    if rate == RATE:
        return None
    # Only this quality computes in double precision, which very faint or loud arrays need.
    return soxr.ResampleStream(rate, RATE, 1, dtype="float64", quality="VHQ")


def _energy(wave: np.ndarray, rate: float) -> float:
    # Measured from the first sample, a constant has exactly none.
    return float(np.var(wave - wave[0])) * len(wave) / rate


def _array_frame(source: Any, sr: float | None, name: str) -> Frame:
    array = np.asarray(source)
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise ValueError(
            f"{name} must be a file or a 1-D or 2-D array of samples, not {array.dtype} of shape "
            f"{array.shape}."
        )
    if sr is None or not _LOWEST_RATE <= sr < np.inf:
        raise ValueError(f"{name} is an array, so give its sample rate in Hz as sr, not {sr}.")
    if not array.size:
        raise ValueError(f"{name} is empty.")
    if array.ndim == 1:
        return Frame(array[:, None], sr)
    return Frame(array if len(array) > array.shape[1] else array.T, sr)


def _split(array: Any, sr: float | None, name: str, longest: float) -> Iterator[Frame]:
    frame = _array_frame(array, sr, name)
    seconds = len(frame.samples) / frame.rate
    if seconds > longest:
        raise ValueError(_too_long(name, f"{seconds:,.0f}", longest))
    step = round(_BLOCK_SECONDS * frame.rate)
    for start in range(0, len(frame.samples), step):
        yield Frame(frame.samples[start : start + step], frame.rate)


def _gather(frames: Iterable[Frame], name: str) -> Iterator[np.ndarray]:
    """A codec's short frames as blocks of floats, (n_samples, n_channels)."""
    parts = []
    n_samples = 0
    for frame in frames:
        parts.append(_as_floats(frame.samples, name))
        n_samples += len(frame.samples)
        if n_samples >= _BLOCK_SECONDS * frame.rate:
            yield np.concatenate(parts)
            parts = []
            n_samples = 0
    if n_samples:
        yield np.concatenate(parts)


def _as_floats(samples: np.ndarray, name: str) -> np.ndarray:
    """Integers span −1 to 1."""
    if samples.dtype.kind == "f":
        if not np.isfinite(samples).all():
            raise ValueError(f"{name} holds NaN or infinite samples.")
        return samples.astype(float)
    full_scale = 2.0 ** (8 * samples.dtype.itemsize - 1)
    midpoint = full_scale if samples.dtype.kind == "u" else 0.0
    return (samples.astype(float) - midpoint) / full_scale


def _mix_down(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The channels' mean. One wired the wrong way round is inverted, or it would cancel another."""
    products: Any = 0.0
    for channels in blocks:
        products = products + channels.T @ channels
        loudest = products.diagonal().argmax()
        signs = np.where(products[loudest] < 0, -1.0, 1.0)
        # The first channel keeps its sign, whichever is the loudest so far.
        yield channels @ (signs * signs[0] / len(signs))
