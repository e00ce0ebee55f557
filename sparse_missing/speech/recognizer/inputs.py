"""The clips and labels that the recogniser is given, in all the forms that they take."""

import os
from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...runtime.notices import warn
from ...runtime.progress import progress, progress_counter
from ..audio import (
    RATE,
    SilentClipError,
    clip_name,
    duration,
    is_file,
    read_audio,
    read_blocks,
    read_example,
)
from ..corpus import Corpus
from ..folders import SkippedClipWarning, read_folder
from .examples import Recording, prepare_recording
from .frames import FRAME_SECONDS, Frames
from .masking import masked_frames

LONGEST_WORD_SECONDS = 3  # a short phrase; the states of a template are too few for more
LONGEST_RECORDING_SECONDS = 12 * 3600  # a working day, which takes minutes to transcribe
MOST_WORDS = 200  # each adds to the time of every clip
MOST_EXAMPLES = 30_000  # all of them are held in memory
_MOST_CHANNELS = 8  # a 2-D array with no more columns than this is one clip
_MOST_NAMED = 20  # skipped clips, in a warning


class Source(NamedTuple):
    """A clip that has not been read yet."""

    clip: Any
    sr: float | None
    name: str


class LabelledClips(NamedTuple):
    waves: list[np.ndarray]
    recordings: list[Recording]
    labels: np.ndarray


def as_sources(waves: Any, sr: float | None) -> list[Source]:
    """From a `Corpus`, one clip, or a sequence of clips. The rows of a wide array are clips."""
    if isinstance(waves, Corpus):
        names = waves.files or [f"Clip {place}" for place in range(len(waves))]
        return [Source(wave, RATE, name) for wave, name in zip(waves.waves, names, strict=True)]
    if is_file(waves) or _is_one_array(waves):
        return [Source(waves, sr, clip_name(waves))]
    return [Source(clip, sr, clip_name(clip, f"Clip {place}")) for place, clip in enumerate(waves)]


def _is_one_array(waves: Any) -> bool:
    if not isinstance(waves, np.ndarray) or waves.dtype.kind not in "iuf":
        return False
    return waves.ndim == 1 or (waves.ndim == 2 and waves.shape[1] <= _MOST_CHANNELS)


def as_labels(waves: Any, labels: Any, n_clips: int) -> np.ndarray:
    """One label for each clip. A `Corpus` brings its own."""
    if labels is None and isinstance(waves, Corpus):
        labels = waves.labels
    if labels is None or np.size(labels) != n_clips or np.any(pd.isna(labels)):
        raise ValueError(f"Give one label for each of the {n_clips} clips.")
    return np.ravel(labels)


def read_labelled_clips(waves: Any, labels: Any, sr: float | None) -> LabelledClips:
    """The examples to learn from. Those of a corpus that are too long are skipped, by name."""
    if isinstance(waves, str | os.PathLike) and (labels is None or Path(waves).is_dir()):
        waves = read_folder(waves)
    sources = as_sources(waves, sr)
    labels = as_labels(waves, labels, len(sources))
    _check_size(labels)

    read, recordings, kept, skipped = [], [], [], []
    for place, source in enumerate(progress(sources, "Reading")):
        wave = read_example(source.clip, source.sr, name=source.name)
        recording = prepare_recording(wave)
        seconds = (recording.core.stop - recording.core.start) * FRAME_SECONDS
        if seconds > LONGEST_WORD_SECONDS:
            skipped.append(
                f"{source.name} sounds for {seconds:.1f} seconds. An example is one word or phrase "
                f"of at most {LONGEST_WORD_SECONDS} seconds."
            )
        else:
            read.append(wave)
            recordings.append(recording)
            kept.append(place)
    if skipped and not (kept and isinstance(waves, Corpus)):
        raise ValueError(skipped[0])
    if skipped:
        lines = [f"Skipped {len(skipped)} clip(s):", *skipped[:_MOST_NAMED]]
        warn("\n".join(lines), SkippedClipWarning)
    return LabelledClips(read, recordings, labels[kept])


def read_frames(source: Source) -> tuple[np.ndarray, Frames]:
    wave = read_audio(source.clip, source.sr, name=source.name)
    frames = masked_frames(wave)
    if not frames.is_present.any():
        raise SilentClipError(f"{source.name} holds only clicks.")
    return wave, frames


def read_recording(source: Any, sr: float | None) -> Iterator[np.ndarray]:
    """Its blocks, under a progress bar."""
    name = clip_name(source, "The recording")
    seconds = duration(source, sr)
    if seconds is not None and seconds > LONGEST_RECORDING_SECONDS:
        raise ValueError(
            f"{name} is too long: {seconds / 3600:.1f} hours, and the limit is "
            f"{LONGEST_RECORDING_SECONDS / 3600:g} hours."
        )
    with progress_counter("Transcribing", ceil(seconds * RATE) if seconds else None) as advance:
        for block in read_blocks(source, sr, name=name, longest=LONGEST_RECORDING_SECONDS):
            yield block
            advance(len(block))


def _check_size(labels: np.ndarray) -> None:
    if not len(labels):
        raise ValueError("There are no examples to learn from.")
    n_words = len(pd.unique(labels))
    if n_words > MOST_WORDS or len(labels) > MOST_EXAMPLES:
        raise ValueError(
            f"Got {len(labels):,} examples of {n_words:,} words; the limits are "
            f"{MOST_EXAMPLES:,} examples and {MOST_WORDS} words."
        )
