"""Work that is too slow for a slider, done on a thread and dropped once it is out of date."""

import threading
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from ..runtime.progress import progress_shown_on

_DEBOUNCE_SECONDS = 0.15


class Job:
    """Runs `steps`, keeping the last one that is not None as `value` and reporting each."""

    def __init__(
        self,
        key: Hashable,
        steps: Callable[[], Iterable[Any]],
        report: Callable[[], None],
        stream: Any,
        lock: Any,
    ) -> None:
        self.key = key
        self.value: Any = None
        self.error: Exception | None = None
        self.cancelled = threading.Event()
        self._thread = threading.Thread(
            target=self._run, args=(steps, report, stream, lock), daemon=True
        )
        self._thread.start()

    def _run(
        self, steps: Callable[[], Iterable[Any]], report: Callable[[], None], stream: Any, lock: Any
    ) -> None:
        if self.cancelled.wait(_DEBOUNCE_SECONDS):
            return
        try:
            with progress_shown_on(stream):
                for step in steps():
                    with lock:  # also makes the job give way to a slider
                        if self.cancelled.is_set():
                            return
                        if step is not None:
                            self.value = step
                            report()
        except Exception as error:
            self.error = error
            report()

    def wait(self) -> None:
        try:
            while self._thread.is_alive():
                self._thread.join(0.1)
        except KeyboardInterrupt:
            self.cancelled.set()
            raise
