"""Threads for kernels that release the GIL."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import pairwise
from math import ceil
from typing import Any, TypeVar

import joblib
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from .interrupts import check_interrupt, stopped_by
from .progress import progress, progress_counter

Item = TypeVar("Item")
Result = TypeVar("Result")
_POLL_SECONDS = 0.2  # how often a waiting thread looks for an interrupt and redraws the bar
_is_worker: ContextVar[bool] = ContextVar("is_worker", default=False)


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller sees only libraries that are loaded)

    return ThreadpoolController()


_blas_limits: list[Any] = []
_blas_lock = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Small products are slower on several threads, which then spin and starve our own.

    The limit is the whole process's, so the last thread to leave lifts what the first one set.
    """
    with _blas_lock:
        is_first = not _blas_limits
        _blas_limits.append(_thread_pools().limit(limits=1, user_api="blas") if is_first else None)
    try:
        yield
    finally:
        with _blas_lock:
            if limit := _blas_limits.pop():
                limit.restore_original_limits()


@cache
def _count_cores() -> int:
    return joblib.cpu_count()


def count_threads(n_jobs: int | None) -> int:
    """`n_jobs` as joblib reads it. None takes joblib's context, or else this process's cores."""
    backend, configured = get_active_backend()
    if n_jobs is None:
        n_jobs = configured
    if n_jobs == 0:
        raise ValueError("n_jobs cannot be 0. Give a number of threads, or None for every core.")
    if _is_worker.get():
        return 1
    if n_jobs is not None:
        return n_jobs if n_jobs > 0 else max(_count_cores() + 1 + n_jobs, 1)
    if isinstance(backend, joblib.parallel.SequentialBackend):
        return 1
    # joblib tells each worker process its share of the cores through this variable.
    if share := os.environ.get("NUMBA_NUM_THREADS"):
        return min(int(share), _count_cores())
    is_joblib_thread = bool(backend.nesting_level)
    return 1 if is_joblib_thread else _count_cores()


def map_threads(
    work: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None, label: str
) -> list[Result]:
    """`work` on each item, in order, under one bar. An interrupt or an error stops all threads."""
    items = list(items)
    n_threads = min(count_threads(n_jobs), len(items))
    if len(items) == 1:
        return [work(items[0])]  # one step makes no bar, so leave it to the loops inside
    results = []
    if n_threads <= 1:
        with one_blas_thread():
            for item in progress(items, label):
                results.append(work(item))
        return results

    stop = threading.Event()

    def run(item: Item) -> Result:
        _is_worker.set(True)
        with stopped_by(stop):
            check_interrupt()
            return work(item)

    with one_blas_thread(), progress_counter(label, len(items)) as advance:
        pool = ThreadPoolExecutor(n_threads)
        try:
            for future in [pool.submit(copy_context().run, run, item) for item in items]:
                while not wait([future], _POLL_SECONDS).done:
                    advance(0)
                results.append(future.result())
                advance()
        finally:
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)
    return results


def map_chunks(
    work: Callable[[slice], Result], n_rows: int, most_rows: int, n_jobs: int | None, label: str
) -> list[Result]:
    """`work` on consecutive, even slices of at most `most_rows` rows, as many for each thread."""
    n_threads = count_threads(n_jobs)
    chunks_per_thread = ceil(n_rows / (most_rows * n_threads))
    n_chunks = max(min(chunks_per_thread * n_threads, n_rows), 1)
    edges = [chunk * n_rows // n_chunks for chunk in range(n_chunks + 1)]
    return map_threads(work, [slice(*ends) for ends in pairwise(edges)], n_jobs, label)
