"""Warnings that a caller can collect. Python's own filters are shared by every thread."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_collected: ContextVar[list[Warning] | None] = ContextVar("collected", default=None)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called into the package, unless warnings are being collected."""
    if (found := _collected.get()) is not None:
        found.append(category(message))
        return
    stacklevel = 1
    frame = inspect.currentframe()
    while frame is not None and Path(frame.f_code.co_filename).is_relative_to(_PACKAGE):
        frame = frame.f_back
        stacklevel += 1
    warnings.warn(message, category, stacklevel=stacklevel)


@contextmanager
def collected_warnings() -> Iterator[list[Warning]]:
    """The package's warnings in here, and on the threads that it starts, go to a list."""
    found: list[Warning] = []
    token = _collected.set(found)
    try:
        yield found
    finally:
        _collected.reset(token)
