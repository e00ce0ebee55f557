import _thread
import threading

import joblib
import numpy as np
import pytest

from sparse_missing import sparse_encode
from sparse_missing.runtime.interrupts import Interrupted, check_interrupt, stopped_by
from sparse_missing.runtime.threads import count_threads, map_chunks, map_threads
from sparse_missing.solvers.lasso import batch, rounds


def test_joblibs_context_is_read_at_each_call(monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    with joblib.parallel_config(backend="sequential"):
        assert count_threads(None) == 1
    assert count_threads(None) == joblib.cpu_count()
    with joblib.parallel_config(n_jobs=1):
        assert count_threads(None) == 1
        assert count_threads(3) == 3
    with joblib.parallel_config(n_jobs=5):
        assert count_threads(None) == 5


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblibs_workers_share_the_cores(backend):
    parallel = joblib.Parallel(max(joblib.cpu_count(), 2), backend=backend)
    assert parallel(joblib.delayed(count_threads)(None) for _ in range(2)) == [1, 1]


def test_threads_start_no_more_threads():
    assert map_threads(count_threads, [4, None], 2, "") == [1, 1]


@pytest.mark.parametrize("n_rows", [0, 1, 7, 100])
def test_chunks_cover_the_rows_in_order(n_rows):
    chunks = map_chunks(lambda rows: list(range(n_rows)[rows]), n_rows, 8, 3, "")
    assert [row for chunk in chunks for row in chunk] == list(range(n_rows))
    assert max(map(len, chunks)) <= 8


def test_an_interrupt_reaches_the_threads():
    both_running = threading.Barrier(2, action=_thread.interrupt_main)
    stopped = threading.Semaphore(0)

    def work(_):
        both_running.wait()
        try:
            for _ in range(3000):
                threading.Event().wait(0.01)
                check_interrupt()
        except Interrupted:
            stopped.release()
            raise

    with pytest.raises(KeyboardInterrupt):
        map_threads(work, range(2), 2, "")
    assert stopped.acquire(timeout=20) and stopped.acquire(timeout=20)


def test_the_solver_stops_in_the_middle_of_a_round(monkeypatch):
    stop, rows_done = threading.Event(), []

    def run_rounds_then_stop(*given):
        rounds.run_rounds(*given)
        rows_done.extend(np.flatnonzero(given[3].statuses["n_active"]))
        stop.set()

    monkeypatch.setattr(batch, "_OPERATIONS_PER_CALL", 1)
    monkeypatch.setattr(batch, "run_rounds", run_rounds_then_stop)
    with stopped_by(stop), pytest.raises(Interrupted):
        sparse_encode(np.ones((9, 4)), np.eye(4), alpha=0.1, n_jobs=1)
    assert rows_done == [0]
