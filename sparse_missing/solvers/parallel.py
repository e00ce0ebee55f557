"""Threads for kernels that release the GIL, and progress bars for long work."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Result = TypeVar("Result")
# Where bars are written instead of the terminal: an explorer points this at its status line.
progress_stream: ContextVar[Any] = ContextVar("progress_stream", default=None)


def progress(steps: Iterable[Any] | None, label: str, total: int | None = None) -> tqdm:
    """A bar that appears only once the work has taken two seconds, and then clears itself."""
    stream = progress_stream.get()
    return tqdm(
        steps,
        desc=label,
        total=total,
        leave=False,
        ncols=80,
        file=stream or sys.stderr,
        delay=0.3 if stream else 2,
        disable=bool(os.environ.get("SPARSE_MISSING_QUIET")),
    )


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller sees only libraries that are loaded)

    return ThreadpoolController()


_limits: list[Any] = []
_limits_lock = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Small products are slower on several threads, which then spin and starve our own.

    The limit is the whole process's, so the last thread to leave lifts what the first one set.
    """
    with _limits_lock:
        _limits.append(None if _limits else _thread_pools().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _limits_lock:
            if first := _limits.pop():
                first.restore_original_limits()


@cache
def count_threads(n_jobs: int | None) -> int:
    return effective_n_jobs(-1 if n_jobs is None else n_jobs)


def map_chunks(
    work: Callable[[slice], Result], n_rows: int, most_rows: int, n_jobs: int | None, label: str
) -> Iterator[Result]:
    """`work` on consecutive, even slices of at most `most_rows` rows, in order."""
    threads = count_threads(n_jobs)
    n_chunks = min(-(-n_rows // (most_rows * threads)) * threads, n_rows)
    chunks = [slice(i * n_rows // n_chunks, (i + 1) * n_rows // n_chunks) for i in range(n_chunks)]
    if n_chunks <= 1:
        yield work(slice(0, n_rows))
        return
    with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
        # On an interrupt, map() cancels the chunks that have not started.
        yield from progress(pool.map(work, chunks), label, n_chunks)
