"""Zip files of recordings, and the saved vocabulary: a zip that also lists its clips' labels.

docs/recordings.md describes the format. Every release must go on reading each of its versions.
"""

import io
import json
import os
import re
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..runtime.progress import progress
from .audio import RATE, read_audio
from .clips import Clip

LIST_NAME = "vocabulary.json"
FORMAT_VERSION = 1
MOST_FILES = 100_000
MOST_BYTES = 2 * 2**30  # unpacked, in all
MOST_FILE_BYTES = 128 * 2**20  # unpacked; over twice a 30-second take in studio quality
MOST_HOURS = 10  # of sound, which take 2.3 GB as waves

_FIELD_TYPES: dict[str, Any] = {
    "file": str,
    "label": str | int | float,
    "speaker": str | int | float,
    "take": int,
    "test": bool,
    "source": str,
}
_LONGEST_FOLDER_NAME = 40  # characters; at up to 4 bytes each, any file system takes it
_UTF8_FLAG = 0x800


@contextmanager
def zip_members(source: Any, name: str) -> Iterator[dict[str, Callable[[], bytes]]]:
    """For each file in the zip, a function that gives its bytes. Nothing is unpacked to disk."""
    is_bytes = isinstance(source, bytes | bytearray | memoryview)
    try:
        archive = zipfile.ZipFile(io.BytesIO(source) if is_bytes else source)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError):
        raise ValueError(f"{name} is neither a folder nor a whole zip file.") from None
    with archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        n_bytes = sum(member.file_size for member in members)
        if len(members) > MOST_FILES or n_bytes > MOST_BYTES:
            raise ValueError(
                f"{name} unpacks to {len(members):,} files and {n_bytes / 2**30:,.1f} GiB; the "
                f"limits are {MOST_FILES:,} files and {MOST_BYTES / 2**30:g} GiB."
            )
        yield {
            file: partial(_unpack, archive, member, file)
            for file, member in zip(_file_names(members), members, strict=True)
        }


def _file_names(members: list[zipfile.ZipInfo]) -> list[str]:
    """Names that lack the UTF-8 flag are in the code page of the computer that made the zip."""
    import chardet

    unflagged = {
        member.filename: member.filename.encode("cp437")
        for member in members
        if not member.flag_bits & _UTF8_FLAG and not member.filename.isascii()
    }
    encoding = unflagged and chardet.detect(b"\n".join(unflagged.values()))["encoding"]
    decoded = {name: raw.decode(encoding or "cp437", "replace") for name, raw in unflagged.items()}
    return [decoded.get(member.filename, member.filename).replace("\\", "/") for member in members]


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, file: str) -> bytes:
    if member.file_size > MOST_FILE_BYTES:
        raise ValueError(f"{file} is too large: the limit is {MOST_FILE_BYTES // 2**20} MiB.")
    # Python unpacks the other methods with no bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{file} is not packed by Deflate: unzip it, and give the folder.")
    try:
        with archive.open(member) as content:
            return content.read(member.file_size)
    except RuntimeError:
        raise ValueError(f"{file} needs a password: unzip it, and give the folder.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise ValueError(f"{file} is damaged in the zip.") from None


def check_hours(n_samples: int, name: str) -> None:
    if n_samples > MOST_HOURS * 3600 * RATE:
        raise ValueError(f"{name} has too much sound for a zip: the limit is {MOST_HOURS} hours.")


def read_list(content: bytes, file: str) -> tuple[str, list[dict[str, Any]]]:
    """The name and the entries of a saved vocabulary's list."""
    try:
        listing = json.loads(content)
        version = listing["version"]
        if version == FORMAT_VERSION:
            return listing["name"] or "recordings", [_checked(entry) for entry in listing["clips"]]
    except KeyError as error:
        raise ValueError(f"{file} is not a list of labels: it lacks {error}.") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"{file} is not a list of labels: {error}.") from None
    raise ValueError(f"{file} has the unknown version {version!r}: upgrade sparse-missing.")


def _checked(entry: dict[str, Any]) -> dict[str, Any]:
    for field, kind in _FIELD_TYPES.items():
        if not isinstance(entry[field], kind):
            raise ValueError(f"the {field} of {entry['file']} cannot be {entry[field]!r}")
    return entry


def write_vocabulary(
    path: str | os.PathLike, name: str, clips: Sequence[Clip], overwrite: bool
) -> None:
    """The zip appears whole or not at all, and only if it can be read back."""
    target = Path(path).expanduser()
    if target.exists() and not overwrite:
        raise FileExistsError(f"{target} exists. Give another name, or overwrite=True.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {target.parent}.")
    if not 0 < len(clips) < MOST_FILES:
        raise ValueError(f"A zip takes 1 to {MOST_FILES - 1:,} clips, not {len(clips):,}.")
    check_hours(sum(len(clip.wave) for clip in clips), name)
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with zipfile.ZipFile(draft, "x", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            _write_clips(archive, name, clips)
        target.touch(exist_ok=overwrite)  # another program may have made it meanwhile
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _write_clips(archive: zipfile.ZipFile, name: str, clips: Sequence[Clip]) -> None:
    from scipy.io import wavfile

    folders: dict[Any, str] = {}
    entries = []
    for number, clip in enumerate(progress(clips, "Saving clips"), 1):
        # The number keeps "Yes" apart from "yes", and "NUL" from a device.
        folder = folders.setdefault(clip.label, f"{len(folders) + 1:03}_{safe_name(clip.label)}")
        file = f"{folder}/{number:05}.wav"
        # Floating-point samples need no scaling, and hold 16 or 24 bits exactly.
        samples = read_audio(clip.wave, RATE, name=clip.file).astype(np.float32)
        content = io.BytesIO()
        wavfile.write(content, RATE, samples)
        archive.writestr(file, content.getvalue())
        entries.append(_checked(_entry(file, clip)))
    listing = {"version": FORMAT_VERSION, "name": name, "clips": entries}
    text = json.dumps(listing, ensure_ascii=False, indent=1)
    archive.writestr(LIST_NAME, text.encode(errors="backslashreplace"))


def _entry(file: str, clip: Clip) -> dict[str, Any]:
    return {
        "file": file,
        "label": clip.label,
        "speaker": clip.speaker,
        "take": int(clip.take),
        "test": bool(clip.is_test),
        "source": clip.file,
    }


def safe_name(label: Any) -> str:
    """The label as a folder's name, without what some file system forbids."""
    safe = re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*.\ud800-\udfff]', "_", str(label))
    return safe[:_LONGEST_FOLDER_NAME].strip()
