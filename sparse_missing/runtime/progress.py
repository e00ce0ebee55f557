"""One progress bar, for the outermost long loop, in the form that suits where it runs."""

import html
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from .interrupts import check_interrupt

Step = TypeVar("Step")
_REDRAW_SECONDS = 0.2  # each redraw is a message to the browser


class Bar(Protocol):
    """Somewhere to show progress. `total` is None if the number of steps is not known."""

    delay_seconds: float
    """Work that ends sooner shows nothing."""

    def show(self, label: str, done: int, total: int | None) -> None: ...

    def hide(self) -> None: ...


class _NoBar:
    delay_seconds = float("inf")

    def show(self, label: str, done: int, total: int | None) -> None:
        """A log gets no progress, and neither does an inner loop."""

    def hide(self) -> None:
        """Nothing was shown."""


class _TerminalBar:
    delay_seconds = 2.0

    def __init__(self) -> None:
        self._meter: Any = None

    def show(self, label: str, done: int, total: int | None) -> None:
        from tqdm import tqdm

        if self._meter is None:
            self._meter = tqdm(desc=label, total=total, initial=done, leave=False)
        self._meter.update(done - self._meter.n)

    def hide(self) -> None:
        self._meter.close()


class _NotebookBar:
    """The browser's own element: unlike a widget, it leaves nothing broken in a saved notebook."""

    delay_seconds = 2.0

    def __init__(self) -> None:
        self._output: Any = None

    def show(self, label: str, done: int, total: int | None) -> None:
        from IPython.display import display

        bundle = {"text/html": bar_html(label, done, total)}
        if self._output is None:
            self._output = display(bundle, raw=True, display_id=True)
        else:
            self._output.update(bundle, raw=True)

    def hide(self) -> None:
        self._output.update({"text/html": ""}, raw=True)


_chosen_bar: ContextVar[Bar | None] = ContextVar("chosen_bar", default=None)


def bar_html(label: str, done: int, total: int | None) -> str:
    """The label beside a <progress> element."""
    extent = f' value="{done}" max="{total}"' if total else ""
    return f"{html.escape(label)} <progress{extent}></progress>"


@contextmanager
def progress_shown_on(bar: Bar) -> Iterator[None]:
    """Send the progress of the work in here to `bar`, such as an explorer's status line."""
    token = _chosen_bar.set(bar)
    try:
        yield
    finally:
        _chosen_bar.reset(token)


def _default_bar() -> Bar:
    if os.environ.get("SPARSE_MISSING_QUIET"):
        return _NoBar()
    ipython = sys.modules.get("IPython")  # a notebook has imported it already
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return _NotebookBar()
    return _TerminalBar() if sys.stderr and sys.stderr.isatty() else _NoBar()


@contextmanager
def progress_counter(label: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Gives `advance(n_steps=1)`, which moves the bar and lets the work be interrupted."""
    bar = _chosen_bar.get() or _default_bar()
    next_redraw = time.monotonic() + bar.delay_seconds
    done = 0
    is_shown = False

    def advance(n_steps: int = 1) -> None:
        nonlocal done, next_redraw, is_shown
        check_interrupt()
        done += n_steps
        if time.monotonic() >= next_redraw:
            bar.show(label, done, total)
            is_shown = True
            next_redraw = time.monotonic() + _REDRAW_SECONDS

    try:
        with progress_shown_on(_NoBar()):
            yield advance
    finally:
        if is_shown:
            bar.hide()


def progress(steps: Iterable[Step], label: str, total: int | None = None) -> Iterator[Step]:
    """The steps, under a bar, for a `for` statement, which ends the bar however the loop ends.

    A comprehension or a variable would outlive an error in its traceback, and keep the bar from
    later work. For a list of results, use `threads.map_threads`.
    """
    if total is None and isinstance(steps, Sized):
        total = len(steps)
    with progress_counter(label, total) as advance:
        for step in steps:
            yield step
            advance()
