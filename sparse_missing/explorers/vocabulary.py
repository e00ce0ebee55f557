"""The recordings explorer's data: clips gathered from folders, zips, uploads and the microphone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from .. import datasets
from ..speech.archive import safe_name
from ..speech.audio import read_example, wav_bytes
from ..speech.clips import Clip, hold_out
from ..speech.corpus import Corpus
from ..speech.folders import read_clips, read_folder
from .base import Source
from .microphone import Recording

MOST_TESTS = 120  # clips; a few seconds of listening
TAKES_FOLDER = Path("recorded_takes")
UNLABELLED_ADVICE = "If the names do not give the word, use Upload takes, under Words."
Reader = Callable[[str | None], Corpus]
"""From a layout to the clips. Each is cached, so adding a take reads no folder again."""


@dataclass(frozen=True)
class Part:
    name: str
    read: Reader


def folder_part(name: str, source: object) -> Part:
    return Part(name, cache(partial(read_folder, source, name=name, quiet=True)))


@dataclass(frozen=True)
class Vocabulary:
    corpus: Corpus
    test: Corpus
    """At most `MOST_TESTS` clips, which cover the words evenly."""
    is_held_out: bool
    """False if there are no test clips, so that training clips stand in for them."""


@dataclass(frozen=True)
class Collection:
    """All that the user has given. With nothing, it stands for the synthetic digits."""

    typed: str = ""
    folders: tuple[Part, ...] = ()
    zips: tuple[Part, ...] = ()
    uploads: dict[str, bytes] = field(default_factory=dict)
    """Their names are read together, as one batch alone may not show the layout."""
    last_uploads: tuple[str, ...] = ()
    takes: tuple[Clip, ...] = ()

    def with_uploads(self, files: Sequence[Recording]) -> "Collection":
        """A file with the name of an earlier one replaces it."""
        zips = {part.name: part for part in self.zips}
        loose = {}
        for file in files:
            if file.name.lower().endswith(".zip"):
                zips[file.name] = folder_part(file.name, file.source)
            else:
                loose[file.name] = file.source
        uploads = self.uploads | loose
        return replace(self, zips=tuple(zips.values()), uploads=uploads, last_uploads=tuple(loose))

    def with_takes(self, word: str, waves: dict[str, np.ndarray]) -> "Collection":
        n_earlier = sum(take.label == word for take in self.takes)
        takes = [
            Clip(file, wave, word, take=number)
            for number, (file, wave) in enumerate(waves.items(), n_earlier + 1)
        ]
        return replace(self, takes=(*self.takes, *takes))

    @property
    def name(self) -> str:
        names = [part.name for part in (*self.folders, *self.zips)]
        if self.uploads:
            names.append(count(len(self.uploads), "upload"))
        if self.takes:
            names.append(count(len(self.takes), "take"))
        return " + ".join(names) or "synthetic digits"

    def read(self, layout: str | None) -> Vocabulary:
        corpora = [part.read(layout) for part in (*self.folders, *self.zips)]
        if self.uploads:
            corpora.append(self._read_uploads(layout))
        if self.takes:
            corpora.append(Corpus.from_clips("takes", hold_out(self.takes)))
        corpus = _join(corpora, self.name) if corpora else datasets.load_synthetic_digits()
        is_held_out = bool(corpus.is_test.any())
        return Vocabulary(corpus, _sample(corpus.test if is_held_out else corpus), is_held_out)

    def _read_uploads(self, layout: str | None) -> Corpus:
        try:
            corpus = read_clips(self.uploads.items(), "the uploads", layout, quiet=True)
        except ValueError as error:
            raise ValueError(f"{error} {UNLABELLED_ADVICE}") from None
        causes = [cause for cause in corpus.skipped if cause.startswith(self.last_uploads)]
        if self.last_uploads and len(causes) == len(self.last_uploads):
            raise ValueError(f"Nothing was added. {causes[0]} {UNLABELLED_ADVICE}")
        return corpus


class CollectionSource(Source):
    """It knows the collection before it, to undo a step and to leave a failed one out."""

    def __init__(
        self, collection: Collection, layout: str | None, earlier: Sequence[Collection] = ()
    ) -> None:
        self.collection = collection
        self.earlier = tuple(earlier)
        self.has_failed = False
        super().__init__(collection.name, partial(self._read, layout))

    def _read(self, layout: str | None) -> Vocabulary:
        try:
            return self.collection.read(layout)
        except (ValueError, OSError):
            self.has_failed = True
            raise

    @property
    def history(self) -> tuple[Collection, ...]:
        """The collections to build on, oldest first."""
        if self.has_failed:
            return self.earlier or (Collection(),)
        return (*self.earlier, self.collection)


def keep_take(word: str, content: bytes) -> tuple[str, np.ndarray]:
    """The path and wave of a take from the microphone, which is written to disk at once."""
    wave = read_example(content, name="The recording")
    path = TAKES_FOLDER / safe_name(word) / f"{datetime.now():%Y-%m-%dT%H%M%S.%f}s.wav"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(wav_bytes(wave))
    return str(path), wave


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _join(corpora: list[Corpus], name: str) -> Corpus:
    if len(corpora) == 1:
        return corpora[0]
    # The word 7 in one part and "7" in another are one word.
    clips = [clip._replace(label=str(clip.label)) for part in corpora for clip in part.clips()]
    return replace(
        Corpus.from_clips(name, clips),
        skipped=tuple(cause for part in corpora for cause in part.skipped),
        notes=tuple(note for part in corpora for note in part.notes),
    )


def _sample(corpus: Corpus) -> Corpus:
    """One clip of each word, then a second of each, and so on, in the corpus's own order."""
    shuffled = pd.Series(corpus.labels).sample(frac=1, random_state=0)
    turns = shuffled.groupby(shuffled).cumcount().sort_values(kind="stable")
    return corpus.subset(np.sort(turns.index[:MOST_TESTS]))
