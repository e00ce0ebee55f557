"""Recordings, from files or arrays, as mono waves at the one rate that the package works in."""

import io
import os
from typing import Any

import numpy as np
import soundfile
import soxr

RATE = 8000
SHORTEST_SECONDS, LONGEST_SECONDS = 0.06, 30


def read_audio(
    source: Any,
    sr: float | None = None,
    *,
    name: str | None = None,
    longest: float = LONGEST_SECONDS,
) -> np.ndarray:
    """A mono wave at 8 kHz, from a path, a file's bytes or an array sampled at `sr`.

    Files are anything that libsndfile reads, such as WAV, FLAC, OGG and MP3. An array may be of
    integers, and stereo in either layout. Errors begin with `name`, or the file's path.
    """
    is_path = isinstance(source, str | os.PathLike)
    name = name or (os.fspath(source) if is_path else "The clip")
    if is_path and not os.path.isfile(source):  # noqa: PTH113
        raise FileNotFoundError(f"{name}: there is no such file.")
    if is_path or isinstance(source, bytes | memoryview):
        try:
            with soundfile.SoundFile(source if is_path else io.BytesIO(source)) as file:
                _check_length(file.frames / file.samplerate, name, longest)
                channels, sr = file.read(always_2d=True), file.samplerate
        except soundfile.LibsndfileError as error:
            raise ValueError(f"{name} cannot be read as audio: {error.error_string}") from None
    else:
        if sr is None or not sr >= 1000:
            raise ValueError(f"{name} is an array, so give its sample rate in Hz as sr, not {sr}.")
        channels = _as_channels(np.asarray(source), name)
        _check_length(len(channels) / sr, name, longest)
    if not np.isfinite(channels).all():
        raise ValueError(f"{name} holds NaN or infinite samples.")
    wave = _mix_down(channels)
    if not len(wave) or wave.min() == wave.max():
        raise ValueError(f"{name} is silent.")
    sounding = np.flatnonzero(wave)
    _check_length((sounding[-1] + 1 - sounding[0]) / sr, name, longest)
    peak = abs(wave).max()
    return wave if sr == RATE else soxr.resample(wave / peak, sr, RATE) * peak


def wav_bytes(wave: np.ndarray) -> bytes:
    """A WAV file of the wave, scaled to just under full volume."""
    buffer = io.BytesIO()
    soundfile.write(buffer, 0.9 * wave / (abs(wave).max() or 1), RATE, format="WAV")
    return buffer.getvalue()


def _as_channels(array: np.ndarray, name: str) -> np.ndarray:
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise ValueError(
            f"{name} must be a path or a 1-D or 2-D array of samples, not {array.dtype} of shape "
            f"{array.shape}."
        )
    if array.ndim == 1:
        return array[:, None]
    return array if len(array) > array.shape[1] else array.T


def _mix_down(channels: np.ndarray) -> np.ndarray:
    wave = channels.astype(float)
    if channels.dtype.kind in "iu":
        limits = np.iinfo(channels.dtype)
        half = (limits.max - limits.min + 1) / 2
        wave = (wave - limits.min - half) / half if channels.dtype.kind == "u" else wave / half
    if wave.shape[1] == 1:
        return wave[:, 0]
    # A channel wired the wrong way round would cancel the others.
    loudest = wave[:, np.einsum("ij,ij->j", wave, wave).argmax()]
    return wave @ np.where(loudest @ wave < 0, -1.0, 1.0) / wave.shape[1]


def _check_length(seconds: float, name: str, longest: float) -> None:
    if seconds == 0:
        raise ValueError(f"{name} is empty.")
    if seconds < SHORTEST_SECONDS:
        raise ValueError(
            f"{name} is too short: {1000 * seconds:.0f} ms of sound, and a word takes at least "
            f"{1000 * SHORTEST_SECONDS:.0f} ms."
        )
    if seconds > longest:
        raise ValueError(
            f"{name} is too long: {seconds:,.0f} seconds, and the limit is {longest:g} seconds. "
            "Cut it into one clip for each word."
        )
