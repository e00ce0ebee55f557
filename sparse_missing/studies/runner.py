"""Runs a study's cells through joblib, keeping finished ones so that a run can resume."""

import contextlib
import hashlib
import os
import pickle
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import pooch

from ..runtime.progress import progress
from ..runtime.threads import one_blas_thread

Cache = bool | str | os.PathLike
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "librosa")


def _source_digest() -> str:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


# Taken on import: a later edit on disk does not change the code that is running.
_SOURCE = _source_digest()


@cache
def code_fingerprint() -> str:
    return joblib.hash([_SOURCE, *map(version, _LIBRARIES)])


def run_cells(
    work: Callable[..., Any],
    shared: Any,
    fingerprint: str,
    cells: Sequence[tuple[Any, ...]],
    label: str,
    cache: Cache = True,
    n_jobs: int | None = None,
) -> list[Any]:
    """`work(shared, *cell)` for each cell, in order. `fingerprint` must identify `shared`.

    Threads are the default; inside `joblib.parallel_config(backend="dask")` it runs on a cluster.
    `cache` is a folder, True for the user's cache folder, or False.
    """
    folder = _cache_folder(cache)
    names = [
        joblib.hash([code_fingerprint(), work.__name__, fingerprint, repr(cell)]) for cell in cells
    ]
    results: dict[int, Any] = {}
    for place, name in enumerate(names if folder else ()):
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            results[place] = pickle.loads(Path(folder or "", name).read_bytes())
    waiting = [place for place in range(len(cells)) if place not in results]
    parallel = joblib.Parallel(
        -1 if n_jobs is None else n_jobs,
        prefer="threads",
        return_as="generator_unordered",
        batch_size=1,
    )
    with one_blas_thread():
        tasks = (joblib.delayed(_run)(work, shared, place, cells[place]) for place in waiting)
        with contextlib.closing(parallel(tasks)) as finished:
            for place, result in progress(finished, label, len(waiting)):
                results[place] = result
                if folder:
                    _store(folder / names[place], result)
    return [results[place] for place in range(len(cells))]


def _run(
    work: Callable[..., Any], shared: Any, place: int, cell: tuple[Any, ...]
) -> tuple[int, Any]:
    return place, work(shared, *cell)


def _cache_folder(cache: Cache) -> Path | None:
    if isinstance(cache, bool):
        return pooch.os_cache("sparse_missing") / "studies" if cache else None
    return Path(cache).expanduser()


def _store(path: Path, result: Any) -> None:
    """Whole or not at all. A cache that cannot be written must not lose the result."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            pickle.dump(result, file)
        Path(file.name).replace(path)
