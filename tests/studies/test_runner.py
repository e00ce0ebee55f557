import _thread
import os
import threading
import time

import joblib
import pytest

from sparse_missing.runtime.interrupts import Interrupted, stopped_by
from sparse_missing.runtime.progress import progress, progress_shown_on
from sparse_missing.studies import runner

CELLS = [(number,) for number in range(4)]


def run(work, shared=None, cells=CELLS, cache=False, **options):
    return runner.run_cells(work, shared, "data", cells, "Study", cache, **options)


def test_the_cache_serves_only_the_same_code(tmp_path, monkeypatch):
    def work(calls, number):
        calls.append(number)
        return number**2

    calls = []
    assert run(work, calls, cache=tmp_path) == run(work, calls, cache=tmp_path) == [0, 1, 4, 9]
    assert len(calls) == 4
    monkeypatch.setattr(runner, "code_fingerprint", lambda: "edited")
    run(work, calls, cache=tmp_path)
    assert len(calls) == 8


def test_an_interrupt_stops_the_run_and_keeps_finished_cells(tmp_path):
    started, release = [], threading.Event()
    both_busy = threading.Barrier(2, action=_thread.interrupt_main)

    def work(interrupt, cell):
        started.append(cell)
        if cell >= 4 and interrupt:
            both_busy.wait(20)
            release.wait(20)
            raise Interrupted
        return cell**2

    cells = [(i,) for i in range(50)]
    with pytest.raises(KeyboardInterrupt):
        run(work, True, cells, tmp_path, n_jobs=2)
    assert len(started) == 6  # it came back while cells 4 and 5 were still at work
    release.set()
    started.clear()
    assert run(work, False, cells, tmp_path) == [i**2 for i in range(50)]
    assert min(started) == 4


@pytest.mark.parametrize("context", [{"n_jobs": 1}, {"backend": "sequential"}])
def test_joblibs_context_can_keep_the_work_on_this_thread(context):
    with joblib.parallel_config(**context):
        threads = run(lambda *_: threading.get_ident(), isolate=True)
    assert set(threads) == {threading.get_ident()}


def test_workers_in_other_processes_give_results_and_errors_and_can_be_left(tmp_path):
    def wait_for(path, number):
        (path / str(number)).touch()
        for _ in range(400):
            if (path / "release").exists():
                return
            time.sleep(0.05)
        (path / "timed out").touch()

    stop = threading.Event()
    with joblib.parallel_config(backend="loky", n_jobs=2):
        assert os.getpid() not in run(lambda *_: os.getpid())
        threading.Timer(0.3, stop.set).start()
        with pytest.raises(Interrupted), stopped_by(stop):
            run(wait_for, tmp_path)
        assert {path.name for path in tmp_path.iterdir()} <= {"0", "1"}
        (tmp_path / "release").touch()
        assert run(lambda _, number: number**2) == [0, 1, 4, 9]
        with pytest.raises(ZeroDivisionError):
            run(lambda _, number: 1 / number)


def test_a_dask_cluster_does_the_work():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client, joblib.parallel_config(backend="dask"):
        results = run(lambda power, number: (number**power, os.getpid()), 2)
        (worker,) = client.run(os.getpid).values()
    assert results == [(number**2, worker) for number in range(4)]


def test_only_the_studys_own_bar_shows():
    class Bar:
        delay_seconds = 0

        def show(self, label, done, total):
            labels.add(label)

        def hide(self):
            labels.add("hidden")

    labels = set()
    with progress_shown_on(Bar()):
        run(lambda *_: list(progress(range(3), "Inner")), n_jobs=2)
    assert labels == {"Study", "hidden"}
