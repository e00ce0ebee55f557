"""Which word and speaker each file holds, from the names of the files and their folders."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from statistics import fmean
from typing import NamedTuple

from .clips import UNKNOWN_SPEAKER

_TEST_FOLDERS = {"test", "testing", "tests", "dev", "val", "valid", "validation", "eval"}
_SPLIT_FOLDERS = {"train", "training", *_TEST_FOLDERS}
_FIELDS = {
    "{word}": "(?P<word>[^/]+)",
    "{speaker}": "(?P<speaker>[^/]+?)",
    "{take}": r"(?P<take>\d{1,18})",
    "**": ".*",
    "*": "[^/]*",
}
_NUMBERED = re.compile(r"(?P<rest>.*?)[ _(-]*(?<!\d)(?P<take>\d{1,18})\)?")
_TIME = re.compile(r"\d{6}|\d{8}")  # as recorders put in names: 101500, 20240105
_MOST_ENDINGS = 4  # that phrases share, as in fan_on and fan_off; more are surely speakers
_MOST_EXAMPLES = 3  # of words, in a message


class LayoutError(ValueError):
    """The names can be read in more than one way. `layouts` settle it, one for each way."""

    def __init__(self, message: str, layouts: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.layouts = tuple(layouts)


class Label(NamedTuple):
    word: str
    speaker: str
    take: int


@dataclass
class Reading:
    """`labels` lacks the files that have none."""

    labels: dict[str, Label]
    notes: tuple[str, ...] = ()
    test_files: set[str] = field(default_factory=set)


@dataclass
class _Name:
    """A file's folders, the parts of its name between underscores, and the number at its end."""

    file: str
    folders: tuple[str, ...]
    parts: list[str]
    take: int | None

    @property
    def phrase(self) -> str:
        return "_".join(self.parts)

    @property
    def word(self) -> str:
        """As word_speaker_take reads it."""
        return "_".join(self.parts[:-1]) or self.phrase

    @property
    def has_speaker(self) -> bool:
        return len(self.parts) > 1


def read_names(files: Sequence[str], layout: str | None = None) -> Reading:
    """By the `layout` given, or else by the one that the names leave no doubt about."""
    names = [_parse(file) for file in files]
    test_files = _drop_split_folders(names)
    reading = _by_pattern(files, layout) if layout else _infer(names)
    reading.test_files = test_files
    return reading


def _parse(file: str) -> _Name:
    path = PurePosixPath(file)
    stem = path.stem.replace("_nohash_", "_")  # Speech Commands puts this after the speaker
    numbered = _NUMBERED.fullmatch(stem)
    rest = numbered["rest"] if numbered else stem
    take = int(numbered["take"]) if numbered else None
    return _Name(file, path.parent.parts, rest.split("_") if rest else [], take)


def _drop_split_folders(names: list[_Name]) -> set[str]:
    """Remove a level of folders such as train/ and test/, and give the files under the latter."""
    for level in range(min(len(name.folders) for name in names)):
        folders = {name.folders[level].casefold() for name in names}
        has_other_labels = all(len(name.folders) > 1 or name.parts for name in names)
        if len(folders) > 1 and folders <= _SPLIT_FOLDERS and has_other_labels:
            tests = {name.file for name in names if name.folders[level].casefold() in _TEST_FOLDERS}
            _drop_level(names, level)
            return tests
    return set()


def _by_pattern(files: Sequence[str], layout: str) -> Reading:
    pieces = re.split(r"(\{[^{}]*\}|\*\*|\*)", layout)
    fields = [piece for piece in pieces if piece.startswith("{")]
    if "{word}" not in fields or len(set(fields) & set(_FIELDS)) < len(fields):
        raise ValueError(
            "A layout has {word}, and may have {speaker} and {take}, each once, and * for any "
            f'other text, as in "{{word}}/{{speaker}}/*". It cannot be "{layout}".'
        )
    outer_folders = "(?:.*?/)??"
    body = "".join(_FIELDS.get(piece) or re.escape(piece) for piece in pieces)
    pattern = re.compile(outer_folders + body)
    labels = {}
    for file in files:
        bare = str(PurePosixPath(file).with_suffix(""))
        if match := pattern.fullmatch(bare) or pattern.fullmatch(file):
            found = match.groupdict()
            take = int(found.get("take") or _parse(file).take or 0)
            labels[file] = Label(found["word"], found.get("speaker", UNKNOWN_SPEAKER), take)
    return Reading(labels)


def _infer(names: list[_Name]) -> Reading:
    _drop_shared_folders(names)
    filed = [name for name in names if name.folders]
    if not filed:
        return _by_file_name(names)
    _check_one_level(filed)
    folders = {name.folders[0] for name in filed}
    if all(map(_begins_with_folder, filed)):
        return _by_folder(filed)
    has_all_fields = _is_most(map(_is_word_speaker_take, names))
    if len(folders) == 1 and has_all_fields:
        return _by_file_name(names)
    return _folders_against_names(filed, has_all_fields)


def _folders_against_names(filed: list[_Name], has_all_fields: bool) -> Reading:
    """The folders are the words, unless the files' names have as good a claim."""
    folders = {name.folders[0] for name in filed}
    words = {name.word for name in filed if name.take is not None and name.parts}
    pairs = {(name.folders[0], name.word) for name in filed}
    is_same_grouping = len(pairs) == len(folders) == len(words)
    is_series = all(_NUMBERED.fullmatch(folder) and not folder.isdecimal() for folder in folders)
    name_layout = "{word}_{speaker}_{take}" if has_all_fields else "{word}_{take}"
    if len(words) > 1:
        is_doubtful = len(folders) == 1 or is_series or (has_all_fields and not is_same_grouping)
    else:
        is_doubtful = is_series and has_all_fields
    if is_doubtful:
        raise _doubt(filed[0], {"{word}/*": folders, name_layout: words})
    reading = _by_folder(filed)
    if len(words) > 1 and not is_same_grouping:
        reading.notes = (_alternative(name_layout, words),)
    return reading


def _is_most(truths: Iterable[bool]) -> bool:
    """A few stray files must not change how the rest are read."""
    return fmean(truths) > 0.5


def _drop_shared_folders(names: list[_Name]) -> None:
    """A folder that every file is in tells no words apart, but the last may name the only word."""
    level = 0
    while level < min(len(name.folders) for name in names):
        is_shared = len({name.folders[level] for name in names}) == 1
        if is_shared and _is_most(len(name.folders) > 1 for name in names):
            _drop_level(names, level)
        else:
            level += 1


def _drop_level(names: list[_Name], level: int) -> None:
    for name in names:
        name.folders = name.folders[:level] + name.folders[level + 1 :]


def _check_one_level(filed: list[_Name]) -> None:
    """Inner folders are harmless only beside clips that lie directly in their words' folders."""
    nested = [name for name in filed if len(name.folders) > 1]
    direct = {name.folders[0] for name in filed if len(name.folders) == 1}
    inner = {name.folders[-1] for name in nested}
    if nested and (not direct or direct & inner):
        outer = {name.folders[0] for name in filed}
        if all(len(name.folders) == 2 for name in filed):
            raise _doubt(nested[0], {"{word}/{speaker}/*": outer, "{speaker}/{word}/*": inner})
        raise _doubt(nested[0], {"{word}/**": outer, "{word}/*": direct | inner})


def _begins_with_folder(name: _Name) -> bool:
    return f"{name.phrase}_".casefold().startswith(f"{name.folders[0]}_".casefold())


def _is_word_speaker_take(name: _Name) -> bool:
    return name.has_speaker and name.take is not None and not _TIME.fullmatch(name.parts[-1])


def _by_folder(filed: list[_Name]) -> Reading:
    """What is left of a numbered name, less the word, is its speaker, unless all have the same."""
    rests = {}
    for name in filed:
        word_parts = name.folders[0].casefold().split("_")
        rest = [part for part in name.parts if part.casefold() not in word_parts]
        has_take_field = PurePosixPath(name.file).stem.rpartition("_")[2].isdecimal()
        rests[name.file] = rest[-1] if rest and has_take_field else UNKNOWN_SPEAKER
    is_filler = len(set(rests.values())) == 1 and not any(name.has_speaker for name in filed)
    labels = {}
    for name in filed:
        speaker = UNKNOWN_SPEAKER if is_filler else rests[name.file]
        labels[name.file] = Label(name.folders[0], speaker, name.take or 0)
    return Reading(labels)


def _by_file_name(names: list[_Name]) -> Reading:
    """word_speaker_take, or word_take, where a word may have underscores of its own."""
    marked = {name.phrase for name in names if name.take is not None or name.has_speaker}
    names = [name for name in names if name.parts and name.phrase in marked]
    long_names = [name for name in names if name.has_speaker]
    words = {name.word for name in long_names}
    phrases = {name.phrase for name in long_names}
    has_speakers = _ends_with_speaker(names, words)
    labels = {}
    for name in names:
        if has_speakers and name.has_speaker:
            labels[name.file] = Label(name.word, name.parts[-1], name.take or 0)
        else:
            labels[name.file] = Label(name.phrase, UNKNOWN_SPEAKER, name.take or 0)
    endings = {name.parts[-1] for name in long_names}
    if not endings or (has_speakers and len(endings) > _MOST_ENDINGS):
        return Reading(labels)
    if has_speakers:
        return Reading(labels, (_alternative("{word}_{take}", phrases),))
    return Reading(labels, (_alternative("{word}_{speaker}_{take}", words),))


def _ends_with_speaker(names: list[_Name], words: set[str]) -> bool:
    """Speakers say several words each, where the end of a phrase belongs to that phrase."""
    long_names = [name for name in names if name.has_speaker]
    phrases = {name.phrase for name in long_names}
    endings = {name.parts[-1] for name in long_names}
    words_without_speaker = {name.phrase for name in names if not name.has_speaker} - words
    are_endings_shared = len(endings) < len(phrases)
    if are_endings_shared and words_without_speaker and len(phrases) > len(words):
        readings = {"{word}_{speaker}_{take}": words, "{word}_{take}": phrases}
        raise _doubt(long_names[0], readings)
    if are_endings_shared or all(word.isdecimal() for word in words):
        return True
    return len(phrases) == len(words) and not words_without_speaker


def _doubt(example: _Name, readings: dict[str, set[str]]) -> LayoutError:
    ways = [f'layout="{way}" if they are {_examples(words)}' for way, words in readings.items()]
    return LayoutError(
        f"Names such as {example.file} leave in doubt which are the words. Give "
        f"{'; or '.join(ways)}.",
        list(readings),
    )


def _alternative(layout: str, words: Iterable[str]) -> str:
    return f'If the words are {_examples(words)}, give layout="{layout}".'


def _examples(words: Iterable[str]) -> str:
    ordered = sorted(words)
    return ", ".join(ordered[:_MOST_EXAMPLES]) + ", …" * (len(ordered) > _MOST_EXAMPLES)
