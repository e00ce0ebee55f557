"""Every line on what users do in notebooks."""

import gc
import io
import json
from datetime import datetime
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from ipywidgets.widgets.widget import _instances as open_widgets
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from sparse_missing import cli, datasets, explore, explorers, plots, speech
from sparse_missing.explorers import base

NOTEBOOKS = sorted(
    (path for path in files("sparse_missing.notebooks").iterdir() if path.name.endswith(".ipynb")),
    key=str,
)


def pixels(explorer):
    return np.asarray(Image.open(io.BytesIO(explorer.picture.value)), int)


def uploaded(name, content):
    return {
        "name": name,
        "type": "",
        "size": len(content),
        "content": memoryview(content),
        "last_modified": datetime.now(),
    }


@pytest.fixture(scope="module")
def digits():
    return explorers.DigitsExplorer().set()


def test_fifty_changes_end_on_the_last_value_in_one_figure(digits):
    figure, before = digits.figure, pixels(digits.set(snr_db=-5))
    n_artists = len(figure.findobj())
    for snr_db in [*range(30, -15, -1), *range(-9, -4)]:
        digits.controls["snr_db"].value = snr_db
    assert digits.figure is figure
    assert len(figure.findobj()) == n_artists
    np.testing.assert_array_equal(pixels(digits), before)


def test_the_quick_picture_equals_a_full_redraw(digits):
    quick = pixels(digits.set(snr_db=3))
    digits.figure.canvas.draw()
    full = np.asarray(digits.figure.canvas.buffer_rgba())[..., :3]
    assert np.mean(abs(quick - full) > 40) < 0.01  # data covers the axes' frames in the quick one


@pytest.mark.parametrize("mask", [*speech.MASKS, "no oracle"])
def test_density_moves_every_mask(digits, mask):
    assert np.mean(
        digits.set(mask=mask, density=0.3).result.observation.mask > 0.5
    ) == pytest.approx(0.3, abs=0.01)
    assert "No answer" in digits.set(mask="oracle", density=0).verdict
    digits.set(density="auto")


def test_an_error_in_a_callback_is_shown_and_passes(digits, monkeypatch, tmp_path):
    (tmp_path / datasets.FSDD_FILE).write_bytes(b"damaged")
    monkeypatch.setenv("SPARSE_MISSING_DATA", str(tmp_path))
    digits.controls["corpus"].value = "FSDD"
    assert "does not hold the 3,000 recordings" in digits.verdict
    digits.controls["corpus"].value = "synthetic"
    assert digits.verdict.startswith("Heard")


def test_the_first_run_says_that_it_is_compiling(monkeypatch):
    monkeypatch.setattr(base, "solver_is_loaded", lambda: False)
    explorer, said = explorers.RecoveryExplorer(), []
    explorer.status.wait_line.observe(lambda change: said.append(change.new), "value")
    explorer.set()
    assert "compiling now, once, for about 10 seconds" in said[0]
    assert "compiling" not in said[-1]


def test_running_a_cell_again_and_again_leaves_one_explorer():
    def census():
        gc.collect()  # closes the widgets of dropped explorers
        gc.collect()  # frees their figures
        return len(open_widgets), sum(issubclass(type(thing), Figure) for thing in gc.get_objects())

    shell, counts = InteractiveShell.instance(), []
    try:
        for run in range(6):
            cell = (
                "from sparse_missing import explorers\nshown = explorers.RecoveryExplorer()\nshown"
            )
            shell.run_cell(cell, store_history=True).raise_error()
            counts += [census()] if run in (1, 5) else []
    finally:
        InteractiveShell.clear_instance()
    assert counts[0] == counts[1]


def test_an_explorer_that_is_dropped_closes_its_widgets():
    gc.collect()
    before = len(open_widgets)
    explorers.RecoveryExplorer().set()
    gc.collect()
    assert len(open_widgets) == before


def test_users_text_is_shown_as_typed():
    odd = ["$x^$", "<b>no</b>", "_hidden"]
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(45, 3)) + np.arange(45)[:, None] % 3, columns=odd)
    explorer = explore(frame.assign(**{"$y$": odd * 15}), "$y$", row=2, hidden=odd[:1])
    texts = [
        text
        for text in explorer.figure.findobj(Text)
        if any(name in text.get_text() for name in [*odd, "$y$"])
    ]
    assert set(odd) <= {text.get_text() for text in texts}
    assert not any(text.get_parse_math() for text in texts)
    assert "<b>no</b>" in explorer.verdict
    assert "<b>" not in explorer.status.verdict_line.value
    ax = Figure().subplots()
    plots.curves(
        ax, pd.DataFrame({"method": odd, "x": 1, "y": 2}), "x", "y", xlabel="$", ylabel="$a^$"
    )
    ax.figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == odd


def test_the_table_explorer_follows_uploads_and_hidden_cells():
    explorer = explore()
    explorer.controls["upload"].value = (uploaded("bad.csv", b"a,b\n"),)
    assert "bad.csv" in explorer.verdict
    text = "size;kind\n" + "1,5;small\n9,5;big\n2,5;small\n" * 10
    explorer.controls["upload"].value = (uploaded("mine.csv", text.encode()),)
    assert explorer.result.maxent.prediction.iloc[0] == explorer.result.truth
    result = explorer.set(hidden=["size"]).result
    assert result.maxent.probabilities["small"].iloc[0] == pytest.approx(2 / 3)
    assert "Collect size next" in explorer.verdict
    assert result.comparison["rows"].iloc[0] == 30


def test_the_recordings_explorer_learns_uploaded_clips():
    corpus = datasets.load_synthetic_digits()
    clips = [
        uploaded(f"{'yes' if i % 10 else 'no'}_me_{i}.wav", speech.wav_bytes(corpus.waves[i]))
        for i in (0, 10, 20, 30, 6, 16, 26, 36)
    ]
    explorer = explorers.RecordingsExplorer(
        upload=(*clips, uploaded("no_me_99.wav", b"?")), snr_db=20
    )
    assert explorer.result.answers["heard"].tolist() == explorer.result.answers["spoken"].tolist()
    assert "no_me_99.wav cannot be read" in explorer.verdict


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.name)
def test_saved_notebooks_show_pictures_without_a_kernel(path):
    notebook = json.loads(text := path.read_text("utf-8"))
    code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    assert all(cell["execution_count"] for cell in code)
    assert "image/png" in code[0]["outputs"][0]["data"]
    assert "jupyter.widget" not in text


def test_the_lab_command_never_overwrites(tmp_path):
    (tmp_path / NOTEBOOKS[0].name).write_text("mine")
    cli.main(["lab", str(tmp_path), "--copy-only"])
    assert (tmp_path / NOTEBOOKS[0].name).read_text() == "mine"
    assert len(list(tmp_path.iterdir())) == 6
