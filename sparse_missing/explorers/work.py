"""Values that an explorer keeps between pictures, and the threads that work out the slow ones."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

from ..runtime.interrupts import Interrupted, stopped_by
from ..runtime.progress import Bar, progress_shown_on
from ..runtime.threads import one_blas_thread

Value = TypeVar("Value")
DRAWING = threading.RLock()
"""Held while any explorer changes. matplotlib's caches are shared, so one draws at a time."""
_DEBOUNCE_SECONDS = 0.15  # longer than the time between two steps of a dragged slider
_POLL_SECONDS = 0.1  # a join with no timeout cannot be interrupted on Windows


class Pending(Exception):
    """The tab on show needs a value that a thread is still working out."""


class _Cancellation(threading.Event):
    def is_set(self) -> bool:
        """Long loops ask often, so waiting for the lock makes them give way to a slider."""
        with DRAWING:
            return super().is_set()


class Job:
    """`compute()` on a thread. Unless it is cancelled, it ends by calling `on_done`."""

    def __init__(
        self,
        key: Hashable,
        label: str,
        compute: Callable[[], Any],
        delay_seconds: float,
        bar: Bar,
        on_done: Callable[[], None],
    ) -> None:
        self.key = key
        self.label = label
        self.value: Any = None
        self.error: Exception | None = None
        self.is_done = False
        self._cancellation = _Cancellation()
        arguments = compute, delay_seconds, bar, on_done
        self._thread = threading.Thread(target=self._run, args=arguments, daemon=True)
        self._thread.start()

    def _run(
        self,
        compute: Callable[[], Any],
        delay_seconds: float,
        bar: Bar,
        on_done: Callable[[], None],
    ) -> None:
        if self._cancellation.wait(delay_seconds):
            return
        try:
            with stopped_by(self._cancellation), progress_shown_on(bar), one_blas_thread():
                self.value = compute()
        except Interrupted:
            return
        except Exception as error:
            self.error = error
        with DRAWING:
            if not self._cancellation.is_set():
                self.is_done = True
                on_done()

    def cancel(self) -> None:
        self._cancellation.set()

    def wait(self) -> None:
        while self._thread.is_alive() and not self._cancellation.is_set():
            self._thread.join(_POLL_SECONDS)


class _Kept(NamedTuple):
    key: Hashable
    value: Any


class Work:
    """The latest value under each name. It is worked out again only when its `key` changes."""

    def __init__(self, bar: Bar, on_done: Callable[[], None]) -> None:
        self._bar = bar
        self._on_done = on_done
        self._kept: dict[str, _Kept] = {}
        self._jobs: dict[str, Job] = {}
        self._wanted: set[str] = set()

    def keep(self, name: str, key: Hashable, compute: Callable[[], Value]) -> Value:
        """For work that is quick enough for a slider."""
        if name not in self._kept or self._kept[name].key != key:
            self._kept[name] = _Kept(key, compute())
        return self._kept[name].value

    def require(self, name: str, key: Hashable, label: str, compute: Callable[[], Value]) -> Value:
        """For slow work that the tab cannot do without. Raises `Pending` until it is done."""
        job = self._job(name, key, label, compute, delay_seconds=0)
        if not job.is_done:
            raise Pending
        return job.value

    def request(
        self, name: str, key: Hashable, label: str, compute: Callable[[], Value]
    ) -> Value | None:
        """For slow work that the tab can be drawn without. Gives None until it is done."""
        job = self._job(name, key, label, compute, _DEBOUNCE_SECONDS)
        return job.value if job.is_done else None

    def _job(
        self, name: str, key: Hashable, label: str, compute: Callable[[], Any], delay_seconds: float
    ) -> Job:
        self._wanted.add(name)
        if name in self._jobs and self._jobs[name].key != key:
            self._jobs.pop(name).cancel()
        if name not in self._jobs:
            self._jobs[name] = Job(key, label, compute, delay_seconds, self._bar, self._on_done)
        job = self._jobs[name]
        if job.is_done and job.error:
            raise job.error
        return job

    @property
    def running(self) -> list[Job]:
        with DRAWING:
            return [job for job in self._jobs.values() if not job.is_done]

    def start_round(self) -> None:
        """From here on, note which jobs are asked for."""
        self._wanted.clear()

    def cancel_unwanted(self) -> None:
        """Stop the jobs that have not been asked for in this round."""
        for name, job in list(self._jobs.items()):
            if name not in self._wanted and not job.is_done:
                self._jobs.pop(name).cancel()

    def cancel_all(self) -> None:
        self.start_round()
        self.cancel_unwanted()

    def clear(self) -> None:
        self.cancel_all()
        self._kept.clear()
        self._jobs.clear()
