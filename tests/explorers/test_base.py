"""What every explorer promises, on one that adds numbers."""

import gc
import io
import threading
import time

import matplotlib
import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from ipywidgets.widgets.widget import _instances as open_widgets
from matplotlib.figure import Figure
from PIL import Image
from uploads import uploaded

from sparse_missing.explorers import RecoveryExplorer, base, controls, markup
from sparse_missing.explorers.canvas import Canvas
from sparse_missing.explorers.layout import Tab
from sparse_missing.explorers.outputs import Html, Picture
from sparse_missing.plots.style import label
from sparse_missing.runtime.interrupts import Interrupted, check_interrupt
from sparse_missing.runtime.progress import progress_counter


class Adder(base.Explorer):
    """Its slow tab runs until `may_finish` is set."""

    _needs_solver = False

    def __init__(self, **values):
        self.may_finish = threading.Event()
        self.was_cancelled = threading.Event()
        self.reads = []
        self.plot = Picture(Canvas(200, 100, {"sum": (30, 20, 150, 60)}))
        named = {
            "upload": controls.upload("Upload"),
            "path": controls.path_box("Path", ""),
            "extra": controls.slider("Extra", 0, 0, 9),
        }
        tabs = [Tab("Quick", self._show_sum, [self.plot]), Tab("Slow", self._show_slow, [Html()])]
        super().__init__(named, list(named.values()), tabs, base.Source("one", lambda: 1), **values)

    def _moved(self, name):
        if name == "upload":
            file = self.controls[name].value[0]
            self.load(base.Source(file["name"], lambda: self._read(bytes(file["content"]))))
        elif name == "path":
            self.load(base.Source("typed", lambda: self._read(self.controls["path"].value)))

    def _read(self, text):
        self.reads.append(text)
        return int(text)

    def _compute(self, state):
        return state.data + state.extra

    def _show_sum(self, state):
        label(self.plot.canvas.live("sum"), title=str(self._compute(state)))
        return f"Sum {self._compute(state)}"

    def _show_slow(self, state):
        return self.work.require("slow", state.extra, "Thinking hard", self._think)

    def _think(self):
        try:
            with progress_counter("Steps", 7) as advance:
                while not self.may_finish.wait(0.01):
                    advance(0)
            check_interrupt()
        except Interrupted:
            self.was_cancelled.set()
            raise
        return "Thought"


def is_stale(explorer):
    return "sm-stale" in explorer.widget._dom_classes


def pixels(explorer):
    return np.asarray(Image.open(io.BytesIO(explorer.picture.value)), int)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_bad_file_stays_an_error_over_the_named_old_data_until_it_is_mended():
    explorer = Adder().set(upload=[uploaded("five.txt", b"5")])
    explorer.controls["upload"].value = (uploaded("bad.txt", b"x"),)
    assert "invalid literal" in explorer.verdict
    explorer.controls["extra"].value = 3
    assert "invalid literal" in explorer.status.error_line.value
    assert "five.txt" in explorer.status.verdict_line.value
    assert is_stale(explorer)
    with pytest.raises(ValueError, match="invalid literal"):
        _ = explorer.result

    explorer.controls["upload"].value = (uploaded("bad.txt", b"6"),)
    assert explorer.verdict == "Sum 9"
    assert not explorer.status.error_line.value
    assert not is_stale(explorer)


def test_go_back_restores_the_data_and_the_controls_that_were_drawn():
    explorer = Adder().set(path="4", extra=2)
    explorer.controls["path"].value = "x"
    explorer.controls["extra"].value = 7
    assert "invalid literal" in explorer.verdict
    explorer.status.back_button.click()
    assert explorer.verdict == "Sum 6"
    assert explorer.controls["path"].value == "4"


def test_the_same_upload_or_path_is_read_again():
    explorer = Adder().set(path="4")
    explorer.controls["path"]._handle_custom_msg({"event": "submit"}, [])
    explorer.set()
    file = uploaded("five.txt", b"5")
    for _ in range(2):
        explorer.controls["upload"].value = (file,)
        explorer.set()
    assert explorer.reads == ["4", "4", b"5", b"5"]


def test_a_wait_is_named_has_a_bar_and_ends_by_itself():
    explorer = Adder().set()
    explorer.controls["tab"].value = "Slow"
    assert is_stale(explorer)
    assert "Thinking hard" in explorer.status.wait_line.value
    wait_until(lambda: '<progress value="0" max="7">' in explorer.status.wait_line.value)
    explorer.may_finish.set()
    wait_until(lambda: not is_stale(explorer))
    assert explorer.verdict == "Thought"
    assert not explorer.status.wait_line.value


@pytest.mark.parametrize("way", ["another value", "another tab", "stop", "close"])
def test_work_that_nobody_waits_for_is_interrupted(way):
    explorer = Adder().set()
    explorer.controls["tab"].value = "Slow"
    if way == "another value":
        explorer.controls["extra"].value = 1
    elif way == "another tab":
        explorer.set(tab="Quick")
    elif way == "stop":
        explorer.status.stop_button.click()
        assert "Stopped" in explorer.status.error_line.value
        assert is_stale(explorer)
    else:
        explorer.close()
    assert explorer.was_cancelled.wait(60)
    explorer.close()


def test_the_picture_is_an_image_from_the_start_and_the_figure_shows_in_a_notebook():
    explorer = Adder()
    assert Image.open(io.BytesIO(explorer.picture.value)).size == (200, 100)
    shown, _ = DisplayFormatter().format(explorer.figure)
    assert "image/png" in shown


def test_drawing_neither_follows_nor_changes_matplotlibs_settings(monkeypatch):
    plain = pixels(RecoveryExplorer().set())
    dark = {"text.color": "w", "axes.facecolor": "k", "xtick.color": "w", "font.size": 20}
    with matplotlib.rc_context(dark | {"axes.labelcolor": "w", "axes.grid": True}):
        monkeypatch.setattr(matplotlib, "rc_context", None)
        np.testing.assert_array_equal(pixels(RecoveryExplorer().set()), plain)


@pytest.mark.parametrize(
    ("typed", "value", "shown"),
    [
        ("50", 0.5, "50%"),
        (" 12,5% ", 0.125, "12.5%"),
        ("250", 1, "100%"),
        ("Auto", "auto", "auto"),
        ("half", 0.3, "30%"),
        ("nan", 0.3, "30%"),
    ],
)
def test_a_typed_density_is_in_per_cent(typed, value, shown):
    density = controls.density_slider()
    density.value = 0.3
    density.box.value = typed
    assert (density.value, density.box.value) == (value, shown)


def test_a_table_escapes_names_and_values():
    frame = pd.DataFrame({"<b>": ["<i>", markup.bar(0.5, "<u>")]}, ["<s>", None])
    html = str(markup.table(frame))
    for name in "bius":
        assert f"<{name}>" not in html
        assert f"&lt;{name}&gt;" in html


def test_fifty_changes_end_on_the_last_value_and_equal_a_full_redraw():
    explorer = RecoveryExplorer().set(n_active=9)
    figure = explorer.figure
    before = pixels(explorer)
    n_artists = len(figure.findobj())
    for n_active in [*range(1, 30), *range(29, 8, -1)]:
        explorer.controls["n_active"].value = n_active
    assert explorer.figure is figure
    assert len(figure.findobj()) == n_artists
    np.testing.assert_array_equal(pixels(explorer), before)
    figure.canvas.draw()
    full = np.asarray(figure.canvas.buffer_rgba())[..., :3]
    assert np.mean(abs(before - full) > 40) < 0.01  # data covers the axes' frames in the quick one


def test_the_first_run_says_that_it_is_compiling(monkeypatch):
    monkeypatch.setattr(base, "solver_is_loaded", lambda: False)
    explorer = RecoveryExplorer()
    said = []
    explorer.status.wait_line.observe(lambda change: said.append(change.new), "value")
    explorer.set()
    assert "compiling now, once" in said[0]
    assert said[-1] == ""


def census():
    gc.collect()  # closes the widgets of dropped explorers
    gc.collect()  # frees their figures
    return len(open_widgets), sum(issubclass(type(thing), Figure) for thing in gc.get_objects())


def test_running_a_cell_again_and_again_leaves_one_explorer():
    shell = InteractiveShell.instance(user_ns={"Adder": Adder})
    counts = []
    try:
        for n_runs in (1, 5):
            for _ in range(n_runs):
                shell.run_cell("shown = Adder()\nshown", store_history=True).raise_error()
            counts.append(census())
    finally:
        InteractiveShell.clear_instance()
    assert counts[0] == counts[1]


def test_an_explorer_that_is_dropped_closes_its_widgets():
    before = census()
    Adder().set()
    assert census() == before
