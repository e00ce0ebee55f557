"""The tab that shows the whole model: which columns matter, and what each one does."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...plots import models
from ...runtime.notices import collected_warnings
from ...tables.removal import hide_cells
from .. import controls, markup
from ..base import State
from ..canvas import Canvas
from ..outputs import Html, Picture
from ..work import Work
from .study import Fitted, current_fit

_MOST_ROWS = 300  # held-out rows behind importances and effects: enough to rank the columns


class _Summary(NamedTuple):
    importances: pd.Series
    accuracy: float


class ModelView:
    title = "Whole model"

    def __init__(self) -> None:
        self.controls = {
            "column": controls.choice("Effect of", (), width="320px"),
            "effect_class": controls.choice("on", (), width="220px"),
        }
        self._importances = Html(flex="1 1 0")
        self._picture = Picture(Canvas(605, 335, {"effect": (142, 26, 245, 262)}))
        self._caption = Html(max_width="600px")
        choices = controls.row(*self.controls.values())
        effect = controls.column(choices, self._picture, self._caption, flex="none")
        self.parts = [controls.side_by_side(self._importances, effect)]

    def show(self, state: State, work: Work) -> str:
        fitted = current_fit(state, work)
        summary = work.require("summary", fitted, "Weighing the columns", lambda: _summary(fitted))
        if summary.importances.empty:
            raise ValueError("The model can use no column. “Data” says why.")
        column = summary.importances.index[0] if state.column is None else state.column
        classes = None if state.effect_class is None else [state.effect_class]
        label = "Working out the effect"
        effect, if_missing = work.require(
            "effect", (fitted, column), label, partial(_effect, fitted, column)
        )
        draw = partial(models.column_effect, effect=effect, classes=classes, if_missing=if_missing)
        self._picture.canvas.still("effect", draw, draw)
        self._caption.show(markup.quiet("Column: ", column))
        self._importances.show(markup.table(_importance_table(summary.importances), height=385))
        return (
            f"MaxEnt is right on {summary.accuracy:.0%} of {len(fitted.rows):,} held-out rows. "
            "Importance is how far a column moves a row's log-odds, on average. Its effect is the "
            "mean probability if every row had that value: it describes the model, not a cause."
        )


def _summary(fitted: Fitted) -> _Summary:
    model = fitted.maxent
    with collected_warnings():
        importances = model.importances(_sample(fitted)).drop(list(model.left_out_))
        return _Summary(importances, model.score(fitted.rows, fitted.truths))


def _effect(fitted: Fitted, column: object) -> tuple[pd.DataFrame, pd.Series]:
    """The mean probabilities with the column at each of its values, and with it missing."""
    sample = _sample(fitted)
    without = hide_cells(sample, np.tile(sample.columns.isin([column]), (len(sample), 1)))
    with collected_warnings():
        effect = fitted.maxent.column_effect(sample, column)
        if_missing = fitted.maxent.explain(without).probabilities.mean()
    if isinstance(dtype := sample[column].dtype, pd.CategoricalDtype):
        effect = effect.iloc[np.argsort(dtype.categories.get_indexer(effect.index), kind="stable")]
    return effect, if_missing


def _sample(fitted: Fitted) -> pd.DataFrame:
    return fitted.rows.sample(min(len(fitted.rows), _MOST_ROWS), random_state=0)


def _importance_table(importances: pd.Series) -> pd.DataFrame:
    largest = importances.max() or 1
    bars = [markup.bar(value / largest, f"{value:.2f}") for value in importances]
    return pd.DataFrame({"Importance": bars}, markup.names(importances.index, "Column"))
