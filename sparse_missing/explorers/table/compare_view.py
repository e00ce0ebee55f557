"""The tab that cross-validates our classifiers and their peers."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...plots import models, studies
from ...plots.style import MARKERS, class_colors, legend
from ...runtime.notices import collected_warnings
from ...studies.comparison import out_of_fold
from ...tables.removal import MECHANISMS
from .. import controls, markup
from ..base import State
from ..canvas import Canvas
from ..outputs import Html, Picture
from ..work import Work
from .study import Study, current_study

_MOST_ROWS = 1500  # errors to within about two points, in seconds rather than minutes
_N_FOLDS = 3
_RATES = (0, 0.2, 0.4, 0.6, 0.8)
_PANELS = {
    "key": (0, 2, 930, 22),
    "errors": (55, 48, 250, 170),
    "roc": (365, 48, 245, 170),
    "calibration": (672, 48, 245, 170),
}
_MEASURES = {
    "error": ("Error, %", "{:.1f}"),
    "log_loss": ("Log-loss", "{:.2f}"),
    "auc": ("AUC", "{:.3f}"),
    "average_precision": ("Average precision", "{:.3f}"),
}


class Comparison(NamedTuple):
    predictions: Any
    """From `out_of_fold`."""
    scores: pd.DataFrame


class CompareView:
    title = "Compare"

    def __init__(self) -> None:
        removed = controls.choice("Cells removed", (), width="190px")
        removed.options = [(f"{rate:.0%}", rate) for rate in _RATES]
        removed.value = 0
        self.controls = {
            "mechanism": controls.choice("Compare under", MECHANISMS, width="210px"),
            "removed": removed,
            "curve_class": controls.choice("Curves for", (), width="330px"),
        }
        self._picture = Picture(Canvas(930, 262, _PANELS))
        self._scores = Html()
        self.parts = [controls.row(*self.controls.values()), self._picture, self._scores]

    def show(self, state: State, work: Work) -> str:
        predictions, scores = current_comparison(state, work)
        methods = scores["method"].unique()
        probabilities = {
            method: predictions.probabilities(method, state.removed) for method in methods
        }
        target = state.curve_class
        if target is None:
            target = models.usual_class(predictions.truth)
        canvas = self._picture.canvas
        canvas.still("key", scores, partial(_draw_key, methods))
        canvas.still("errors", scores, partial(_draw_errors, scores))
        for name, plot in (("roc", models.roc), ("calibration", models.calibration)):
            draw = partial(_draw_bare, plot, predictions.truth, probabilities, target)
            canvas.still(name, probabilities, draw)
        at_rate = scores[scores["removed"] == state.removed]
        caption = markup.quiet("ROC and calibration are of “", target, "” against the rest.")
        self._scores.show(markup.table(_score_table(at_rate), index=False), caption)
        return _verdict(at_rate, current_study(state, work), state)


def current_comparison(state: State, work: Work) -> Comparison:
    study = current_study(state, work)
    compare = partial(_compare, study, state.mechanism)
    return work.require("comparison", (study, state.mechanism), "Cross-validating", compare)


def _compare(study: Study, mechanism: str) -> Comparison:
    study.read_classes()
    chosen = np.sort(np.random.default_rng(0).permutation(len(study.X))[:_MOST_ROWS])
    with collected_warnings():  # they repeat the study's notes
        predictions = out_of_fold(
            study.frame.iloc[chosen],
            study.target,
            groups=None if study.groups is None else study.groups[chosen],
            rates=_RATES,
            mechanisms=mechanism,
            folds=_N_FOLDS,
            cache=False,
        )
        return Comparison(predictions, predictions.scores())


def _draw_key(methods: np.ndarray, ax: Axes) -> None:
    """One legend for the three panels, where it covers no line."""
    styles = zip(class_colors(len(methods)), MARKERS, strict=False)
    marks = [{"color": color, "marker": marker, "ms": 4} for color, marker in styles]
    legend(ax, list(methods), marks, loc="center", ncols=len(methods), columnspacing=1.2)
    ax.set_axis_off()


def _draw_errors(scores: pd.DataFrame, ax: Axes) -> None:
    in_percent = scores.assign(removed=100 * scores["removed"])
    labels: dict[str, Any] = {"xlabel": "cells removed from test rows (%)", "ylabel": "error (%)"}
    studies.curves(ax, in_percent, "removed", "error", title="Error as cells go missing", **labels)
    ax.set_ylim(bottom=0)
    _remove_legend(ax)


def _draw_bare(plot: Any, truth: pd.Series, probabilities: Any, target: Any, ax: Axes) -> None:
    plot(ax, truth, probabilities, target=target)
    _remove_legend(ax)


def _remove_legend(ax: Axes) -> None:
    if drawn := ax.get_legend():
        drawn.remove()


def _score_table(scores: pd.DataFrame) -> pd.DataFrame:
    table = {"Method": list(map(markup.swatch, class_colors(len(scores)), scores["method"]))}
    for measure, (heading, form) in _MEASURES.items():
        figures = scores[[measure, f"{measure}_low", f"{measure}_high"]].map(form.format)
        table[heading] = [
            markup.join(value, " ", markup.quiet(f"({low} to {high})"))
            for value, low, high in figures.to_numpy()
        ]
    return pd.DataFrame(table)


def _verdict(scores: pd.DataFrame, study: Study, state: State) -> str:
    best = scores.loc[scores["error"].idxmin()]
    winners = ", ".join(scores.loc[scores["error"] == best["error"], "method"])
    n_close = (scores["error"] <= best["error_high"]).sum()
    rows = f"{best['rows']:,} rows"
    if len(study.X) > _MOST_ROWS:
        rows = f"a sample of {rows}"
    if study.groups is not None:
        rows += f", keeping each “{state.groups}” in one fold"
    return (
        f"Cross-validated on {rows}. With {state.removed:.0%} of the cells removed, "
        f"the least error is {best['error']:.1f}% ({winners}), and {n_close} of the "
        f"{len(scores)} methods are within its 95% interval. Bands and brackets are such intervals."
    )
