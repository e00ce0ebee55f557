"""A file's bytes: loading and unpacking them, naming their format, and reading them as text."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np
import pyarrow as pa

from ...runtime.interrupts import check_interrupt
from ..doubts import UnclearError
from ..wording import listed
from .limits import MOST_BYTES, check_bytes

FORMATS = (
    "The formats are delimited text (CSV, TSV, .data), Excel, OpenDocument, ARFF, Parquet, JSON "
    "records, Stata, SPSS and SAS, each also as .gz, .bz2, .xz or .zip."
)
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_ZIP = b"PK\x03\x04"
_WORKBOOK_MEMBER = re.compile(r"(?i)xl[/\\]workbook\.(xml|bin)|content\.xml")
_SIGNATURES = {
    "parquet": rb"PAR1",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "sav": rb"\$FL[23]",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
_NOT_TABLES = {
    "a PDF": rb"%PDF-",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*",
    "a web page or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|table|\?xml)\b",
    "a rich text document": rb"\{\\rtf",
}
# Unicode and the Windows code pages. With every encoding allowed, short files are misread.
_ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256",
    "cp932", "gb18030", "cp949",
]  # fmt: skip
_SAMPLE_BYTES = 2**16  # shown to the detector of encodings, and searched for a format's marks
_LEAD_BYTES = 256  # of that sample, before the first letter that is not ASCII
_BLOCK_BYTES = 2**24  # read between two looks for an interrupt


def name_of(source: Any) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    if hasattr(source, "read") or isinstance(source, bytes | bytearray | memoryview):
        return str(getattr(source, "name", "the file"))
    raise TypeError(f"Give a path, an open file or bytes, not a {type(source).__name__}.")


def load(source: Any) -> bytes:
    """The bytes as they are stored."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        check_bytes(path.stat().st_size)
        return path.read_bytes()
    return _read_bounded(source if hasattr(source, "read") else io.BytesIO(source))


def _read_bounded(file: Any) -> bytes:
    content = io.BytesIO()
    while content.tell() <= MOST_BYTES and (block := file.read(_BLOCK_BYTES)):
        content.write(block.encode() if isinstance(block, str) else block)
        check_interrupt()
    check_bytes(content.tell())
    return content.getvalue()


def unpack(content: bytes) -> bytes:
    """The one file inside a compressed file; any other content as it is."""
    for signature, unpacker in _UNPACKERS.items():
        if re.match(signature, content):
            return _read_bounded(unpacker(io.BytesIO(content)))
    if not content.startswith(_ZIP):
        return content
    archive = zipfile.ZipFile(io.BytesIO(content))
    check_bytes(sum(member.file_size for member in archive.infolist()))
    if any(map(_WORKBOOK_MEMBER.fullmatch, archive.namelist())):
        return content
    names = [member.filename for member in archive.infolist() if not member.is_dir()]
    names = [name for name in names if not PurePath(name).name.startswith(".")]
    if len(names) != 1:
        raise ValueError(f"it is an archive of {listed(names)}, not of one table. {FORMATS}")
    return _read_bounded(archive.open(names[0]))


def recognise_binary(content: bytes) -> str | None:
    """The name of the format, or None for what may be text."""
    for kind, signature in _NOT_TABLES.items():
        if re.match(signature, content):
            raise ValueError(f"it is {kind}. {FORMATS}")
    return next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, content)), None)


def recognise_text(name: str, text: bytes) -> str:
    head = text[:_SAMPLE_BYTES]
    if name.lower().endswith(".arff") or re.match(rb"(?i)(\s*%.*\n)*\s*@relation\s", head):
        return "arff"
    is_named_json = name.lower().endswith((".json", ".jsonl", ".ndjson"))
    return "json" if is_named_json or re.match(rb'\s*(\[\s*)?\{\s*"', head) else "delimited"


def to_utf8(content: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """The text in UTF-8, with no byte-order mark, and with each line ending in a line feed."""
    if encoding is None:
        encoding = _detect_encoding(content)
        if not encoding.lower().startswith(("ascii", "utf")):
            notes.append(f"Encoding: {encoding} (override with encoding=).")
    try:
        if codecs.lookup(encoding).name in ("ascii", "utf-8", "utf-8-sig"):
            as_one_cell(content).validate(full=True)
        else:
            content = content.decode(encoding).encode()
    except (UnicodeError, pa.ArrowInvalid, LookupError):
        message = f"it is not all {encoding} text. Give its encoding=, such as 'cp1252'."
        raise UnclearError(message, "encoding") from None
    text = content.removeprefix(codecs.BOM_UTF8)
    if b"\r" in text:
        text = re.sub(rb"\r(?!\n)", b"\n", text).replace(b"\r", b"")
    return text if text.endswith(b"\n") else text + b"\n"


def _detect_encoding(content: bytes) -> str:
    import chardet

    first_letter = 0 if content.isascii() else np.argmax(np.frombuffer(content, np.uint8) > 127)
    start = max(int(first_letter) // _LEAD_BYTES - 1, 0) * _LEAD_BYTES
    sample = content[start : start + 2 * _SAMPLE_BYTES]
    found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise UnclearError(f"it is not text in a common encoding. {FORMATS}", "encoding")
    return found["encoding"]


def as_one_cell(text: bytes | memoryview) -> pa.Array:
    """All of the text as one Arrow string, without a copy."""
    offsets = pa.py_buffer(np.array([0, len(text)], np.int64))
    return pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(text)])
