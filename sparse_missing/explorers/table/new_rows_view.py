"""The tab that predicts the rows of a second file, and saves them."""

from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...estimators.maxent.classifier import MaxEntClassifier
from ...plots.text import shorten_apart
from ...runtime.notices import collected_warnings
from ...tables.files.options import as_list
from ...tables.files.writing import write_table
from .. import controls, markup
from ..base import State
from ..outputs import Html
from ..work import Work
from . import files
from .options import chosen_options, option_boxes
from .study import Study, current_study

_N_SHOWN = 50  # rows; the saved file has them all
_HEADING_LETTERS = 60  # four lines of a narrow column
_DECIMALS = 4  # of a saved probability: more than any model here can vouch for


@dataclass(frozen=True, eq=False)
class NewRows:
    """A second file. Each time that one is given counts as another, so that it is read again."""

    file: Any


@dataclass(frozen=True, eq=False)
class Predicted:
    name: str
    rows: pd.DataFrame
    answers: pd.DataFrame
    notes: list[str]

    @property
    def frame(self) -> pd.DataFrame:
        """The rows as they were given, and then the answers."""
        return pd.concat([self.rows, self.answers], axis=1)


class NewRowsView:
    title = "New rows"

    def __init__(self) -> None:
        self.options = option_boxes()
        self.save_button = controls.button("Save")
        self.controls = {
            "new_upload": controls.upload("Upload new rows"),
            "new_path": controls.path_box("or new rows' path", "new.csv", width="290px"),
            "new_rows": controls.held_value(),
            **{f"new_{name}": box for name, box in self.options.items()},
            "save_as": controls.text_box("Save as", value="predictions.xlsx", width="260px"),
        }
        self._output = Html()
        choosers = (self.controls[name] for name in ("new_upload", "new_path", "save_as"))
        self.parts = [
            controls.row(*choosers, self.save_button, self.controls["new_rows"]),
            controls.folded(
                "Options for reading this file", controls.row(*self.options.values(), gap=6)
            ),
            self._output,
        ]

    def wrap_given_rows(self) -> None:
        """Code may give a path or a DataFrame as it is."""
        control = self.controls["new_rows"]
        if control.value is not None and not isinstance(control.value, NewRows):
            control.value = NewRows(control.value)

    def show(self, state: State, work: Work) -> str:
        predicted = self.current_predictions(state, work)
        if predicted is None:
            self._output.show()
            return "Give a file with the same columns. A model of the whole table will predict it."
        shown = pd.concat([predicted.answers, predicted.rows], axis=1).head(_N_SHOWN)
        shown.columns = shorten_apart(shown.columns, _HEADING_LETTERS)
        self._output.show(
            markup.notes(predicted.notes), markup.table(shown, index=False, is_wide=True)
        )
        return (
            f"Predicted {len(predicted.rows):,} rows of {predicted.name}, and showing the first "
            f"{len(shown)}. “low” and “high” are a 90% range for the probability, once the row's "
            "gaps are known."
        )

    def current_predictions(self, state: State, work: Work) -> Predicted | None:
        """Of the second file, or else of the table's own rows that have no target."""
        study = current_study(state, work)
        if state.new_rows is None and study.is_labelled.all():
            return None
        model = work.require("whole fit", study, "Fitting on every row", partial(_fit, study))
        options = chosen_options(self.options)
        predict = partial(_predict_file, model, study, state.new_rows, options)
        key = study, state.new_rows, repr(options)
        return work.require("predictions", key, "Predicting the new rows", predict)


def _fit(study: Study) -> MaxEntClassifier:
    study.read_classes()
    with collected_warnings():  # they repeat the study's notes
        return MaxEntClassifier().fit(study.X, study.y, groups=study.groups)


def _predict_file(
    model: MaxEntClassifier, study: Study, new: NewRows | None, options: dict[str, Any]
) -> Predicted:
    if new is None:
        name = "this table that have no target"
        table = files.Table(study.table.frame[~study.is_labelled])
    else:
        name = files.file_name(new.file)
        table = files.read(new.file, _shared_options(study) | options)
    rows = table.frame
    if absent := [column for column in model.encoder_.used_names if column not in rows.columns]:
        raise ValueError(
            f"{name} lacks the columns {absent}. Add them, even empty, or leave them out in “Data”."
        )
    with collected_warnings() as warnings:
        answers = _answers(model, rows.reindex(columns=study.columns))
    while answers.columns.isin(rows.columns).any():
        answers = answers.add_prefix("new ")
    notes = [*table.notes, *dict.fromkeys(map(str, warnings))]
    return Predicted(name, rows, answers, notes)


def _shared_options(study: Study) -> dict[str, Any]:
    """What cells mean is as in the first file. The second may lack columns such as the target."""
    options = dict(study.table.value_options)
    for name, option in options.items():
        if isinstance(option, dict):
            options[name] = {key: value for key, value in option.items() if key in study.columns}
        elif name in ("categorical", "numeric"):
            options[name] = [column for column in as_list(option) if column in study.columns]
    return options


def _answers(model: MaxEntClassifier, X: pd.DataFrame) -> pd.DataFrame:
    probabilities = model.predict_proba(X)
    low, high = model.predict_range(X)
    best = probabilities.argmax(axis=1)
    winners = np.arange(len(X)), best
    answers = {
        "prediction": model.classes_[best],
        "probability": probabilities[winners].round(_DECIMALS),
        "low": low[winners].round(_DECIMALS),
        "high": high[winners].round(_DECIMALS),
        "collect next": model.next_cell(X).to_numpy(),
    }
    return pd.DataFrame(answers, X.index)


def save(predicted: Predicted | None, name: str) -> str:
    """Write a new file, under a numbered name if this one is taken. Returns what was done."""
    if predicted is None:
        raise ValueError("There is nothing to save yet. Give a file of new rows first.")
    if not name.strip():
        raise ValueError("Give a name to save as, such as predictions.xlsx.")
    wanted = Path(name.strip()).expanduser()
    path = wanted
    numbers = count(2)
    while path.exists():
        path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
    write_table(predicted.frame, path)
    kept = "" if path == wanted else f" {wanted.name} was there already, and is unchanged."
    return f"Saved {len(predicted.rows):,} rows to {path.resolve()}.{kept}"
