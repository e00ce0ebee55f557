import io
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from sparse_missing.runtime import progress as module
from sparse_missing.runtime.progress import progress, progress_shown_on
from sparse_missing.runtime.threads import map_threads


class RecordedBar:
    delay_seconds = 0

    def __init__(self):
        self.events = []

    def show(self, label, done, total):
        self.events.append((label, done, total))

    def hide(self):
        self.events.append("hidden")


@pytest.fixture(autouse=True)
def no_delay(monkeypatch):
    monkeypatch.delenv("SPARSE_MISSING_QUIET")
    monkeypatch.setattr(module, "_REDRAW_SECONDS", 0)
    monkeypatch.setattr(module._TerminalBar, "delay_seconds", 0)
    monkeypatch.setattr(module._NotebookBar, "delay_seconds", 0)


def inner_loop(_=None):
    return sum(progress(range(3), "<inner>"))


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_only_the_outermost_loop_shows(n_jobs):
    with progress_shown_on(bar := RecordedBar()):
        assert map_threads(inner_loop, "ab", n_jobs, "outer") == [3, 3]
    assert bar.events[-2:] == [("outer", 2, 2), "hidden"]
    assert {event[0] for event in bar.events[:-1]} == {"outer"}


def test_a_loop_that_fails_gives_up_the_bar():
    with progress_shown_on(bar := RecordedBar()):
        with pytest.raises(ZeroDivisionError):
            for step in progress([1, 0], "failing"):
                _ = 1 / step
        inner_loop()
    assert bar.events[:3] == [("failing", 1, 2), "hidden", ("<inner>", 1, 3)]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_terminal_gets_text_and_a_log_nothing(monkeypatch, is_terminal):
    stream = io.StringIO()
    monkeypatch.setattr(stream, "isatty", lambda: is_terminal)
    monkeypatch.setattr(sys, "stderr", stream)
    inner_loop()
    assert "<inner>" in stream.getvalue() if is_terminal else not stream.getvalue()


def test_a_notebook_gets_one_native_bar_that_clears_itself():
    InteractiveShell.instance().kernel = object()
    try:
        with capture_output() as captured:
            inner_loop()
    finally:
        InteractiveShell.clear_instance()
    assert not captured.stderr
    assert [output.update for output in captured.outputs] == [False, True, True, True]
    shown = [output.data["text/html"] for output in captured.outputs]
    assert shown[0] == '&lt;inner&gt; <progress value="1" max="3"></progress>'
    assert shown[-1] == ""


def test_an_error_that_is_kept_does_not_keep_the_bar():
    with progress_shown_on(bar := RecordedBar()):
        with pytest.raises(ZeroDivisionError) as kept:
            map_threads(lambda step: 1 / step, [1, 0], 1, "failing")
        inner_loop()
    assert kept.tb is not None
    assert ("<inner>", 1, 3) in bar.events
