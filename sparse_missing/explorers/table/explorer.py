"""A user's table, from its file to the predictions for a second one."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import pandas as pd

from ... import datasets
from ...estimators.explanation import Explanation
from ...estimators.labels import MOST_CLASSES
from ...estimators.sparse.classifier import SparseExplanation
from ...tables.gaps import gaps_by_class
from .. import controls
from ..base import Explorer, State
from ..canvas import Canvas
from ..layout import Tab
from ..target import likely_target
from ..work import Pending
from . import new_rows_view
from .compare_view import CompareView, current_comparison
from .data_view import DataView
from .files import Table, TableSource, file_name, given_file, is_file
from .gaps_view import GapsView
from .model_view import ModelView
from .new_rows_view import NewRows, NewRowsView
from .options import chosen_options, clear_options
from .row_figure import draw_row
from .row_view import Outlook, RowView, current_answer, current_outlook, current_sparse
from .study import Study, current_fit, current_study, predictors
from .view import View

_COLUMN_CHOICES = ("target", "groups", "leave_out")


@dataclass
class TableResult:
    row: pd.DataFrame
    """The held-out row, with the hidden cells missing."""
    truth: Any
    maxent: Explanation
    sparse: SparseExplanation
    worth_collecting: pd.Series
    gaps: pd.DataFrame
    comparison: pd.DataFrame
    """As from `compare`."""
    predictions: pd.DataFrame | None
    """The new rows with their answers, if there are any."""


class TableExplorer(Explorer):
    """`frame` is the table on show. docs/explorers.md lists the controls."""

    def __init__(self, frame: Any = None, target: Any = None, **values: Any) -> None:
        self._data_view = DataView()
        self._row_view = RowView()
        self._new_rows_view = NewRowsView()
        views: list[View] = [
            self._data_view,
            GapsView(),
            CompareView(),
            ModelView(),
            self._row_view,
            self._new_rows_view,
        ]
        named = {
            "upload": controls.upload("Upload a table"),
            "path": controls.path_box("or path", "CSV, Excel, ARFF, Parquet…", width="260px"),
            "target": controls.choice("Target", (), width="255px"),
            "groups": controls.choice("Groups", (), width="210px"),
        }
        above = [controls.row(*named.values())]
        for view in views:
            named |= view.controls
        tabs = [Tab(view.title, partial(self._show, view), view.parts) for view in views]
        super().__init__(named, above, tabs, self._first_source(frame, values))
        self.on_click(self._new_rows_view.save_button, TableExplorer._save)
        self.source.read()  # here, so that a bad table is an error at the caller's line
        if frame is None:
            self._assign({"target": "species"})
        chosen = {} if target is None else {"target": target}
        self._assign({"tab": RowView.title} | chosen | values)

    def _first_source(self, frame: Any, values: dict[str, Any]) -> TableSource:
        """Takes the reader's options out of `values`."""
        if frame is None:
            return TableSource(datasets.load_penguins(), {}, "Palmer penguins")
        if is_file(frame):
            for name in self._data_view.options.keys() & values.keys():
                self._data_view.options[name].value = values.pop(name)
        return TableSource(frame, chosen_options(self._data_view.options))

    @property
    def frame(self) -> pd.DataFrame:
        return self._wait_for(lambda state: state.data.frame)

    @property
    def study(self) -> Study:
        """Its `X`, `y` and `groups` are the labelled rows, as the controls choose them."""
        return self._wait_for(lambda state: current_study(state, self.work))

    def _moved(self, name: str) -> None:
        if name in ("upload", "path"):
            self._open(given_file(self.controls[name]))
        elif name in self._data_view.options:
            self._read_again()
        elif name in _COLUMN_CHOICES:
            self._offer_choices(self.data.frame)
        elif name == "density":
            self._row_view.hide_to_density()
        elif name == "hidden":
            self._row_view.match_density()
        elif name in ("new_upload", "new_path"):
            file = given_file(self.controls[name])
            self.controls["new_rows"].value = None if file is None else NewRows(file)
        elif name == "new_rows":
            self._new_rows_view.wrap_given_rows()

    def _open(self, file: Any) -> None:
        if file is None:
            return
        if file_name(file) != self.source.name:
            clear_options(self._data_view.options)
            self.controls["new_rows"].value = None
        self.load(TableSource(file, chosen_options(self._data_view.options)))
        controls.set_visible(self._data_view.option_row, True)
        self.controls["tab"].value = DataView.title

    def _take_over(self, earlier: Self, source: TableSource) -> None:
        clear_options(self._data_view.options)
        for name, value in source.options.items():
            self._data_view.options[name].value = value
        self.load(source)
        self._assign({name: earlier.controls[name].value for name in _COLUMN_CHOICES})

    def _read_again(self) -> None:
        assert isinstance(self.source, TableSource)
        if not is_file(self.source.file):
            raise ValueError("The reader's options apply to a file, not to a table in memory.")
        self.load(TableSource(self.source.file, chosen_options(self._data_view.options)))

    def _adopt(self, data: Table) -> None:
        """Choices of columns stay if the new table has them too. Its first row shows whole."""
        assert isinstance(self.source, TableSource)
        columns = data.frame.columns
        is_target_kept = self.controls["target"].value in list(columns)
        controls.offer(self.controls["target"], columns)
        if not is_target_kept:
            self.controls["target"].value = likely_target(data.frame)
        controls.offer(self.controls["groups"], columns, none="none")
        controls.offer(self.controls["leave_out"], columns)
        self.controls["hidden"].value = ()
        self._offer_choices(data.frame)
        self.controls["row"].value = 1
        self._data_view.options["sheet"].box.options = [repr(name) for name in data.sheets]
        controls.set_visible(self._data_view.option_row, is_file(self.source.file))

    def _offer_choices(self, frame: pd.DataFrame) -> None:
        """Fill the lists that depend on the target, the groups and what is left out."""
        target = self.controls["target"].value
        unused = self.controls["groups"].value, self.controls["leave_out"].value
        columns = predictors(frame, target, *unused)
        classes = sorted(frame[target].value_counts().index[:MOST_CLASSES], key=str)
        controls.offer(self.controls["hidden"], columns)
        controls.offer(self.controls["column"], columns, none="the most important column")
        controls.offer(
            self.controls["curve_class"], classes, none="the rarer of two, or the commonest"
        )
        controls.offer(self.controls["effect_class"], classes, none="the classes most affected")
        self.controls["row"].max = len(frame)  # until the fit says how many are held out
        self._row_view.match_density()

    def _show(self, view: View, state: State) -> str:
        verdict = view.show(state, self.work)
        study = current_study(state, self.work)
        if view is not self._data_view and study.groups is None and study.encoder.repeated_ids:
            repeated = study.encoder.repeated_ids[0]
            verdict += f" “{repeated}” repeats like an ID: if it is one, choose it under Groups."
        return verdict

    def _compute(self, state: State) -> TableResult:
        answer = current_answer(state, self.work)
        study = current_study(state, self.work)
        comparison = current_comparison(state, self.work)
        predicted = self._new_rows_view.current_predictions(state, self.work)
        outlook = self._outlook(state)
        return TableResult(
            row=answer.row,
            truth=answer.truth,
            maxent=answer.maxent,
            sparse=current_sparse(state, self.work),
            worth_collecting=outlook.bits,
            gaps=gaps_by_class(study.frame, study.target),
            comparison=comparison.scores,
            predictions=None if predicted is None else predicted.frame,
        )

    def _outlook(self, state: State) -> Outlook:
        if outlook := current_outlook(state, self.work):
            return outlook
        raise Pending

    def _canvas_for_figure(self, state: State) -> Canvas:
        if state.tab in (CompareView.title, ModelView.title):
            return self.picture.canvas
        answer = current_answer(state, self.work)
        labels = current_fit(state, self.work).sparse.exemplar_labels_
        return draw_row(answer, current_sparse(state, self.work), self._outlook(state), labels)

    def _save(self) -> str:
        try:
            state = self._state()
            predicted = self._new_rows_view.current_predictions(state, self.work)
        except Pending:
            raise ValueError("Nothing was saved: the predictions are not ready yet.") from None
        return new_rows_view.save(predicted, state.save_as)


def explore(frame: Any = None, target: Any = None, **values: Any) -> TableExplorer:
    """The table explorer, on a DataFrame or a file; with neither, on the Palmer penguins.

    With no `target`, it takes the last column that looks like classes. Other arguments set its
    controls, among them `groups`, `leave_out` and the options of `read_table`.
    """
    return TableExplorer(frame, target, **values)
