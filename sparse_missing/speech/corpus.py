"""Labelled recordings of single words."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import soundfile

from ..runtime.progress import progress
from .audio import read_audio

# The last few cannot be read, and are listed so that they are named in the warning.
_SUFFIXES = {
    *map(str.lower, soundfile.available_formats()),
    "aif",
    "opus",
    "oga",
    "m4a",
    "aac",
    "wma",
    "webm",
}


class SkippedClipWarning(UserWarning):
    """A file among the recordings could not be used."""


@dataclass(frozen=True)
class Corpus:
    """Waves at 8 kHz. `is_test` marks the corpus's own test words."""

    name: str
    waves: Sequence[np.ndarray]
    labels: np.ndarray
    speakers: np.ndarray
    takes: np.ndarray
    is_test: np.ndarray
    skipped: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.waves)

    def __repr__(self) -> str:
        words, speakers = len(set(self.labels)), len(set(self.speakers))
        return f"<Corpus {self.name}: {len(self):,} clips, {words} words, {speakers} speakers>"

    def subset(self, chosen: Any) -> "Corpus":
        """The clips at these positions, or where this mask is true."""
        rows = np.arange(len(self))[chosen]
        columns = (
            column[rows] for column in (self.labels, self.speakers, self.takes, self.is_test)
        )
        return Corpus(self.name, [self.waves[row] for row in rows], *columns)

    @property
    def train(self) -> "Corpus":
        return self.subset(~self.is_test)

    @property
    def test(self) -> "Corpus":
        return self.subset(self.is_test)


def read_folder(folder: str | os.PathLike) -> Corpus:
    """Recordings laid out as `label/clip.wav`, or named `label_speaker_take.wav`.

    A file that cannot be used is skipped, with a warning that names it and the cause.
    """
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise FileNotFoundError(f"There is no folder {root}.")
    found = [(path.relative_to(root), path) for path in sorted(root.rglob("*")) if path.is_file()]
    clips = [
        (name, path)
        for name, path in found
        if name.suffix[1:].lower() in _SUFFIXES and not any(part[0] == "." for part in name.parts)
    ]
    return read_clips(clips, root.name)


def read_clips(clips: Iterable[tuple[str | PurePath, Any]], name: str = "recordings") -> Corpus:
    """A corpus from (relative file name, path or bytes) pairs. Every fourth of a word tests."""
    named = [(PurePath(file), source) for file, source in clips]
    by_folder = _labels_are_folders([file for file, _ in named])
    rows, skipped = [], []
    for file, source in progress(named, "Reading clips"):
        try:
            rows.append((read_audio(source, name=str(file)), *_describe(file, by_folder)))
        except ValueError as error:
            skipped.append(str(error))
    if not rows:
        layouts = "Lay clips out as label/clip.wav, or name them label_speaker_take.wav."
        raise ValueError(" ".join([f"No usable recordings in {name}.", *skipped[:3], layouts]))
    if skipped:
        message = "\n".join([f"Skipped {len(skipped)} file(s):", *skipped[:20]])
        warnings.warn(message, SkippedClipWarning, stacklevel=3)
    waves, *columns = zip(*rows, strict=True)
    labels, speakers, takes = map(np.array, columns)
    is_test = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        is_test[np.flatnonzero(labels == label)[1::4]] = True
    return Corpus(name, waves, labels, speakers, takes, is_test, tuple(skipped))


def _labels_are_folders(files: list[PurePath]) -> bool:
    """Unless the folders are speakers or splits: then the same few words start names in each."""
    if len({file.parent for file in files}) < 2:
        return False
    parts = [file.stem.rsplit("_", 2) for file in files]
    if not all(len(part) == 3 and part[2].isdigit() for part in parts):
        return True
    folders = [file.parent.name for file in files]
    of_speakers = all(part[1] == folder for part, folder in zip(parts, folders, strict=True))
    return not of_speakers and not set(folders) <= {"train", "test", "dev", "val", "validation"}


def _describe(file: PurePath, by_folder: bool) -> tuple[str, str, int]:
    """The label, speaker and take."""
    parts = file.stem.rsplit("_", 2)
    speaker = parts[1] if len(parts) == 3 else "unknown"
    take = int(parts[-1]) if parts[-1].isdecimal() and len(parts[-1]) < 18 else 0
    if by_folder and file.parent.name:
        return file.parent.name, speaker, take
    if len(parts) < 2 or by_folder:
        raise ValueError(f"{file} has no label: move it to label/, or name it label_speaker_take.")
    return parts[0], speaker, take
