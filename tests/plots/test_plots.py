import io
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from sparse_missing import plots
from sparse_missing.plots.text import shorten_apart

ODD = ["$x^$", "<b>no</b>", "_hidden"]


@pytest.fixture
def ax():
    return Figure().subplots()


def texts(ax):
    """What is drawn, once it has been drawn without an error."""
    ax.figure.savefig(io.BytesIO())
    return [text.get_text() for text in ax.figure.findobj(Text)]


def test_users_text_is_shown_as_typed(ax):
    results = pd.DataFrame({"method": ODD, "x": 1, "y": 2})
    plots.curves(ax, results, "x", "y", xlabel="$", ylabel="$a^$")
    assert {*ODD, "$a^$"} <= set(texts(ax))


def test_names_in_other_scripts_have_their_letters(ax):
    if not {"Noto Sans Thai", "Noto Sans CJK JP"} <= set(font_manager.get_font_names()):
        pytest.skip("the Noto fonts are not installed")
    names = ["नमस्ते", "สวัสดี", "こんにちは", "안녕", "نعم"]
    plots.class_bars(ax, pd.Series(0.2, names), winner=names[0], unit="", title=names[1])
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each missing glyph
        assert set(names) <= set(texts(ax))


@pytest.mark.parametrize("seed", range(20))
def test_names_that_differ_are_never_cut_alike(seed):
    rng = np.random.default_rng(seed)
    words = ["How satisfied are you with", "the", "pay", "your_manager_at_work", "x" * 30]
    names = list({" ".join(rng.choice(words, rng.integers(1, 5))) for _ in range(30)})
    most = rng.integers(12, 30)
    short = shorten_apart(names, most)
    assert max(map(len, short)) <= most
    assert len(set(short)) == len(names)


def test_long_questions_keep_their_start_and_what_differs():
    questions = [f"How satisfied are you with {topic}?" for topic in ("the pay", "your boss")]
    assert shorten_apart(questions, 21) == ["How sat…with the pay?", "How sat…th your boss?"]


def test_roc_of_a_worked_example(ax):
    chances = np.array([0.1, 0.4, 0.35, 0.8, 0.2, 0.9])
    probabilities = pd.DataFrame({"ill": chances, "well": 1 - chances})
    plots.roc(ax, ["well", "well", "ill", "ill", "well", None], {"mine": probabilities})
    assert {"0.833 mine", "ROC for “ill”"} <= set(texts(ax))  # 5 of the 6 pairs are in order
    with pytest.raises(ValueError, match="column named 'ill'"):
        plots.roc(ax, ["well", "ill"], np.eye(2), target="ill")


def test_calibration_shows_overconfidence(ax):
    chances = np.repeat([0.01, 0.99], 100)
    truth = np.repeat([True, False, True, False], [30, 70, 70, 30])
    plots.calibration(ax, truth, pd.DataFrame({False: 1 - chances, True: chances}), target=True)
    np.testing.assert_allclose(ax.lines[0].get_xydata(), [[0.01, 0.3], [0.99, 0.7]])


@pytest.mark.parametrize("values", [[1, 2, 3], ODD, pd.date_range("2024", periods=3)])
def test_an_effect_shows_the_classes_that_move_most(ax, values):
    effect = pd.DataFrame(np.outer([0, 1, 2], range(30)) / 100, pd.Index(values, name="$dose^$"))
    plots.column_effect(ax, effect)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list(
        map(str, range(25, 30))
    )
    assert "Effect of $dose^$: 5 of 30 classes" in texts(ax)


def test_the_gap_pattern_counts_rows_and_joins_columns_that_go_together(ax):
    frame = pd.DataFrame(1.0, range(10), ["height", "weight", "age"]).assign(kind=[*"aaabbbbbbb"])
    frame.loc[:2, ["height", "weight"]] = np.nan
    frame.loc[9, "age"] = np.nan
    plots.gap_pattern(ax, frame, "kind")
    assert [text.get_text() for text in ax.texts] == ["6", "3", "1"]
    assert {"height and 1 more", "age", "a", "b"} <= set(texts(ax))


def test_the_gap_pattern_of_a_complete_table(ax):
    plots.gap_pattern(ax, pd.DataFrame({"a": [1, 2]}))
    assert "1 of 1 patterns" in texts(ax)
