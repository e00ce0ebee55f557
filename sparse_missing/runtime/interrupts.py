"""Stopping work on other threads, which Python's own KeyboardInterrupt never reaches."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_stop_events: ContextVar[tuple[threading.Event, ...]] = ContextVar("stop_events", default=())


class Interrupted(BaseException):
    """Nobody waits for this work any more. As KeyboardInterrupt, it passes `except Exception`."""


@contextmanager
def stopped_by(event: threading.Event) -> Iterator[None]:
    """Work in here, and on the threads that it starts, ends soon after the event is set."""
    token = _stop_events.set((*_stop_events.get(), event))
    try:
        yield
    finally:
        _stop_events.reset(token)


def check_interrupt() -> None:
    """Long loops call this at least once a second. `progress` does so at every step."""
    if any(event.is_set() for event in _stop_events.get()):
        raise Interrupted
