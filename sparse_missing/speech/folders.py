"""A corpus from a folder, a zip file or uploads."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath, PurePosixPath
from typing import Any

import numpy as np

from ..runtime.interrupts import check_interrupt
from ..runtime.notices import warn
from ..runtime.progress import progress
from .archive import LIST_NAME, check_hours, read_list, zip_members
from .audio import clip_name, read_example
from .clips import Clip, hold_out
from .corpus import Corpus
from .layouts import read_names

# What lies beside recordings and is plainly none. Any other file is read, or named as skipped.
_OTHER_SUFFIXES = {
    *(".txt", ".md", ".pdf", ".docx", ".html", ".csv", ".tsv", ".xlsx", ".json", ".xml", ".yaml"),
    *(".jpg", ".jpeg", ".png", ".py", ".ipynb", ".ini", ".db", ".zip", ".textgrid", ".lab"),
}
_OTHER_NAMES = {"__MACOSX", "LICENSE", "README"}
_MOST_LISTED = 20  # skipped files in a warning; `Corpus.skipped` has them all
_MOST_CAUSES = 3  # in an error


class SkippedClipWarning(UserWarning):
    """A file among the recordings could not be used."""


def read_folder(
    folder: Any, layout: str | None = None, *, name: str | None = None, quiet: bool = False
) -> Corpus:
    """Recordings laid out as `word/clip.wav`, or named `word_speaker_take.wav`.

    It prints the words and speakers found. A file that cannot be used is skipped, with a warning
    that names it and the cause. Test clips are those under test/, or else every fourth of a word.

    Parameters
    ----------
    folder
        A folder, or a zip file as a path, bytes or an open file; `Corpus.save` writes one.
    layout
        Where names leave a doubt, a pattern such as "{word}/{speaker}/*" or
        "{speaker}_{word}_{take}". `*` is any text within a name, and `**` spans folders too.
    name
        What to call the corpus; by default, the name of the folder or file.
    quiet
        Neither print nor warn; the corpus keeps `skipped` and `notes`.
    """
    name = name or Path(clip_name(folder, "recordings")).expanduser().resolve().name
    with _files_in(folder, name) as files:
        corpus = _read_corpus(files, name, layout)
    if not quiet:
        _report(corpus)
    return corpus


def read_clips(
    clips: Iterable[tuple[str | PurePath, Any]],
    name: str = "recordings",
    layout: str | None = None,
    *,
    quiet: bool = False,
) -> Corpus:
    """As `read_folder`, from (relative file name, path or bytes) pairs."""
    files = {PurePath(file).as_posix(): source for file, source in clips}
    corpus = _read_corpus(files, name, layout)
    if not quiet:
        _report(corpus)
    return corpus


def _read_waves(files: Mapping[str, Any], name: str) -> tuple[dict[str, np.ndarray], list[str]]:
    """The usable files' waves, and why each other file is not. A source may be a zip's member."""
    waves = {}
    skipped = []
    n_unpacked = 0
    for file, source in progress(files.items(), "Reading clips"):
        try:
            waves[file] = read_example(source() if callable(source) else source, name=file)
        except ValueError as error:
            skipped.append(str(error))
        except OSError as error:
            skipped.append(f"{file} cannot be opened: {error.strerror or 'there is no such file'}.")
        if callable(source) and file in waves:
            n_unpacked += len(waves[file])
            check_hours(n_unpacked, name)
    return waves, skipped


@contextmanager
def _files_in(source: Any, name: str) -> Iterator[Mapping[str, Any]]:
    if isinstance(source, str | os.PathLike):
        source = Path(source).expanduser()
        if not source.exists():
            raise FileNotFoundError(f"There is no folder or zip file {source}.")
        if source.is_dir():
            yield dict(_walk(source))
            return
    with zip_members(source, name) as members:
        # Zipping a folder puts that folder, of the zip's own name, around the files.
        outer = f"{Path(name).stem}/"
        inner = {file.removeprefix(outer): read for file, read in members.items()}
        is_wrapped = all(file.startswith(outer) for file in members if not _is_hidden(file))
        has_labels = any("/" in file or "_" in file for file in inner if not _is_hidden(file))
        yield inner if is_wrapped and has_labels else members


def _walk(root: Path) -> Iterator[tuple[str, Path]]:
    """Links to folders are followed, each folder once."""
    visited = set()
    for parent, folders, files in os.walk(root, followlinks=True):
        check_interrupt()
        here = Path(parent)
        visited.add(here.resolve())
        unvisited = [folder for folder in folders if (here / folder).resolve() not in visited]
        folders[:] = [folder for folder in unvisited if not _is_hidden(folder)]
        for file in files:
            yield (here / file).relative_to(root).as_posix(), here / file


def _is_hidden(file: str) -> bool:
    return any(part[0] == "." or part in _OTHER_NAMES for part in PurePosixPath(file).parts)


def _read_corpus(files: Mapping[str, Any], name: str, layout: str | None) -> Corpus:
    # macOS stores an accent apart from its letter, which would make one word two.
    ordered = sorted(files, key=_composed)
    visible = {_composed(file): files[file] for file in ordered if not _is_hidden(file)}
    lists = [file for file in visible if PurePosixPath(file).name == LIST_NAME]
    recordings = {
        file: source
        for file, source in visible.items()
        if PurePosixPath(file).suffix.lower() not in _OTHER_SUFFIXES
    }
    waves, skipped = _read_waves(recordings, name)
    if not waves:
        raise _nothing_usable(name, skipped)
    if lists:
        corpus = _label_by_list(waves, lists[0], visible)
    else:
        corpus = _label_by_names(waves, name, layout)
    if not len(corpus):
        raise _nothing_usable(name, corpus.skipped)
    return replace(corpus, skipped=(*skipped, *corpus.skipped))


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _label_by_names(waves: dict[str, np.ndarray], name: str, layout: str | None) -> Corpus:
    reading = read_names(list(waves), layout)
    clips = [
        Clip(file, waves[file], *label, is_test=file in reading.test_files)
        for file, label in reading.labels.items()
    ]
    cause = f'does not fit the layout "{layout}"' if layout else "has no label in its name"
    skipped = tuple(f"{file} {cause}." for file in waves if file not in reading.labels)
    corpus = Corpus.from_clips(name, clips if reading.test_files else hold_out(clips))
    return replace(corpus, skipped=skipped, notes=reading.notes)


def _label_by_list(waves: dict[str, np.ndarray], listing: str, files: Mapping[str, Any]) -> Corpus:
    source = files[listing]
    if callable(source):
        source = source()
    is_path = isinstance(source, str | os.PathLike)
    name, entries = read_list(Path(source).read_bytes() if is_path else bytes(source), listing)
    folder = listing.removesuffix(LIST_NAME)
    listed = {folder + _composed(entry["file"]): entry for entry in entries}
    clips = [
        Clip(row["source"], waves[file], row["label"], row["speaker"], row["take"], row["test"])
        for file, row in listed.items()
        if file in waves
    ]
    absent = [f"{file} is in {listing}, but not there." for file in listed if file not in files]
    unlisted = [f"{file} is not in {listing}." for file in waves if file not in listed]
    return replace(Corpus.from_clips(name, clips), skipped=(*absent, *unlisted))


def _nothing_usable(name: str, skipped: Iterable[str]) -> ValueError:
    causes = list(skipped)[:_MOST_CAUSES]
    advice = "Lay clips out as word/clip.wav, or name them word_speaker_take.wav."
    return ValueError(" ".join([f"No usable recordings in {name}.", *causes, advice]))


def _report(corpus: Corpus) -> None:
    print(f"{corpus.name}: {corpus.summary()}", *corpus.notes, sep="\n")
    if corpus.skipped:
        lines = [f"Skipped {len(corpus.skipped)} file(s):", *corpus.skipped[:_MOST_LISTED]]
        warn("\n".join(lines), SkippedClipWarning)
