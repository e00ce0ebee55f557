"""Runs a study's cells where joblib's context says, and keeps them so that a run can resume."""

import contextlib
import hashlib
import os
import pickle
import queue
import tempfile
import threading
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path
from typing import Any

import joblib
from joblib.parallel import get_active_backend

from ..runtime.progress import progress_counter
from ..runtime.threads import count_threads, map_threads

Cache = bool | str | os.PathLike
Cell = tuple[Any, ...]
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
_POLL_SECONDS = 0.2  # how often the caller looks for an interrupt while workers are busy
# A backend serves one run at a time, and an interrupted run may still be finishing its cells.
_workers_in_use = threading.Lock()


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
    cells: Sequence[Cell],
    label: str,
    cache: Cache = True,
    n_jobs: int | None = None,
    isolate: bool = False,
) -> list[Any]:
    """`work(shared, *cell)` for each cell, in order. `fingerprint` must identify `shared`.

    `cache` is a folder, True for the user's cache folder, or False. Cells run on threads, unless
    `joblib.parallel_config` names another backend. `isolate` is for work that touches global
    state: it then runs in worker processes, unless it has the main thread to itself.
    """
    folder = _cache_folder(cache)
    paths = {}
    if folder:
        study = [code_fingerprint(), work.__name__, fingerprint]
        paths = {at: folder / joblib.hash([*study, repr(cell)]) for at, cell in enumerate(cells)}
    results = _load(paths)
    waiting = {place: cell for place, cell in enumerate(cells) if place not in results}

    def keep(place: int, result: Any) -> None:
        results[place] = result
        if folder:
            _store(paths[place], result)

    backend, _ = get_active_backend(prefer="processes" if isolate else "threads")
    n_workers = backend.effective_n_jobs(count_threads(n_jobs))
    is_alone = n_workers == 1 and threading.current_thread() is threading.main_thread()
    if getattr(backend, "supports_sharedmem", False) or is_alone:
        map_threads(lambda at: keep(at, work(shared, *cells[at])), waiting, n_jobs, label)
    elif waiting:
        # Given one job, joblib would run it here. It has two, and no more cells than n_workers.
        parallel = joblib.Parallel(
            max(n_workers, 2),
            backend,
            return_as="generator_unordered",
            pre_dispatch=n_workers,
            batch_size=1,
        )
        _run_elsewhere(parallel, work, shared, waiting, keep, label)
    return [results[place] for place in range(len(cells))]


def _run_elsewhere(
    parallel: joblib.Parallel,
    work: Callable[..., Any],
    shared: Any,
    waiting: dict[int, Cell],
    keep: Callable[[int, Any], None],
    label: str,
) -> None:
    """A thread waits for the workers, so that the caller can stop at any time.

    Cells that are under way then still finish and are kept, and no more are started.
    """
    stop = threading.Event()
    outcomes: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

    def collect() -> None:
        places = takewhile(lambda _: not stop.is_set(), waiting)
        tasks = (joblib.delayed(_run)(work, shared, at, waiting[at]) for at in places)
        try:
            with _workers_in_use:
                for place, result in parallel(tasks):
                    keep(place, result)
                    outcomes.put(None)
        except BaseException as error:  # raised again in the caller
            outcomes.put(error)

    threading.Thread(target=collect, daemon=True).start()
    try:
        with progress_counter(label, len(waiting)) as advance:
            for _ in waiting:
                if error := _next_outcome(outcomes, advance):
                    raise error
                advance()
    finally:
        stop.set()


def _next_outcome(
    outcomes: queue.SimpleQueue[BaseException | None], advance: Callable[..., None]
) -> BaseException | None:
    while True:
        try:
            return outcomes.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            advance(0)


def _run(work: Callable[..., Any], shared: Any, place: int, cell: Cell) -> tuple[int, Any]:
    return place, work(shared, *cell)


def _cache_folder(cache: Cache) -> Path | None:
    if cache is True:
        import pooch

        return pooch.os_cache("sparse_missing") / "studies"
    return Path(cache).expanduser() if cache else None


def _load(paths: dict[int, Path]) -> dict[int, Any]:
    results = {}
    for place, path in paths.items():
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            results[place] = pickle.loads(path.read_bytes())
    return results


def _store(path: Path, result: Any) -> None:
    """Whole or not at all. A cache that cannot be written must not lose the result."""
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            pickle.dump(result, file)
        Path(file.name).replace(path)
