"""Decoded waves and features of the standard corpora, kept on disk. The files are disposable."""

import contextlib
import hashlib
import uuid
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pooch

Arrays = dict[str, np.ndarray]


def _hash_code() -> bytes:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


_CODE = _hash_code()  # on import: a later edit on disk does not change the code that is running


def cached_arrays(name: str, key: object, make: Callable[[], Arrays]) -> Arrays:
    """`make()`, unless the file `name` has its result for the same `key` and the same code."""
    path = pooch.os_cache("sparse_missing") / "speech" / f"{name}.npz"
    stamp = hashlib.sha256(_CODE + repr(key).encode()).hexdigest()
    unreadable = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile)
    with contextlib.suppress(*unreadable), np.load(path) as stored:
        if stored["stamp"] == stamp:
            return {field: stored[field] for field in stored.files if field != "stamp"}
    arrays = make()
    _store(path, {"stamp": np.array(stamp), **arrays})
    return arrays


def _store(path: Path, arrays: Arrays) -> None:
    """Whole or not at all. A cache that cannot be written costs only time."""
    draft = path.with_name(f"{uuid.uuid4().hex}.npz")
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            np.savez(draft, **arrays)  # type: ignore[arg-type]
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
