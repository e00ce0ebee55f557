"""Labelled recordings of single words."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .archive import write_vocabulary
from .clips import Clip

_MOST_NAMED = 12  # words or speakers in a summary, which then fits a line or two


@dataclass(frozen=True)
class Corpus:
    """Waves at 8 kHz, and for each its word, speaker and take. `is_test` marks the test words."""

    name: str
    waves: Sequence[np.ndarray]
    labels: np.ndarray
    speakers: np.ndarray
    takes: np.ndarray
    is_test: np.ndarray
    skipped: tuple[str, ...] = ()
    """Each file that could not be used, with the cause."""
    files: Sequence[str] = ()
    """The name of each clip's file. Empty if the clips came from none."""
    notes: tuple[str, ...] = ()
    """How else the files' names could be read."""

    @classmethod
    def from_clips(cls, name: str, clips: Sequence[Clip]) -> "Corpus":
        return cls(
            name,
            waves=[clip.wave for clip in clips],
            labels=_column([clip.label for clip in clips]),
            speakers=_column([clip.speaker for clip in clips]),
            takes=np.array([clip.take for clip in clips]),
            is_test=np.array([clip.is_test for clip in clips], bool),
            files=[clip.file for clip in clips],
        )

    def __len__(self) -> int:
        return len(self.waves)

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {self.summary()}>"

    def summary(self) -> str:
        """The words and speakers, each with its number of clips."""
        words = _tally(self.labels, "word")
        speakers = _tally(self.speakers, "speaker")
        return f"{len(self):,} clip{'s' * (len(self) != 1)}; {words}; {speakers}"

    def counts(self) -> pd.DataFrame:
        """The number of clips of each word (rows) by each speaker (columns)."""
        return pd.crosstab(self.labels, self.speakers, rownames=["word"], colnames=["speaker"])

    def clips(self) -> list[Clip]:
        columns = [self.labels, self.speakers, self.takes, self.is_test]
        rows = zip(*(np.asarray(column).tolist() for column in columns), strict=True)
        files = self.files or [f"Clip {place}" for place in range(len(self))]
        return [
            Clip(file, wave, *row) for file, wave, row in zip(files, self.waves, rows, strict=True)
        ]

    def subset(self, chosen: Any) -> "Corpus":
        """The clips at these positions, or where this mask is true."""
        rows = np.arange(len(self))[chosen]
        return Corpus(
            self.name,
            waves=[self.waves[row] for row in rows],
            labels=self.labels[rows],
            speakers=self.speakers[rows],
            takes=self.takes[rows],
            is_test=self.is_test[rows],
            files=[self.files[row] for row in rows] if self.files else (),
        )

    @property
    def train(self) -> "Corpus":
        return self.subset(~self.is_test)

    @property
    def test(self) -> "Corpus":
        return self.subset(self.is_test)

    def save(self, path: str | os.PathLike, *, overwrite: bool = False) -> None:
        """Write a zip of WAV files and a list of their labels, which `read_folder` reads back.

        Every later release opens it. An existing file raises FileExistsError, unless `overwrite`.
        """
        write_vocabulary(path, self.name, self.clips(), overwrite)


def _column(values: list[Any]) -> np.ndarray:
    """NumPy would turn the numbers of a mixed list into text."""
    is_mixed = len(set(map(type, values))) > 1
    return np.array(values, object if is_mixed else None)


def _tally(values: np.ndarray, noun: str) -> str:
    counts = Counter(np.asarray(values).tolist())
    named = [f"{value} ({count:,})" for value, count in counts.items()]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED:] = ["…"]
    return f"{len(counts):,} {noun}{'s' * (len(counts) != 1)}: {', '.join(named)}"
