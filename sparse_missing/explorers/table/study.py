"""A table with a target, and the models that the tabs share."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ...estimators.folds import deal_table
from ...estimators.labels import looks_measured, read_labels
from ...estimators.maxent.classifier import MaxEntClassifier
from ...estimators.sparse.classifier import SparseClassifier
from ...runtime.notices import collected_warnings
from ...tables.fitting import fit_encoder
from ...tables.identifiers import IDENTIFIER, REPEATED_ID
from ..base import State
from ..work import Work
from .files import Table

_N_FOLDS = 5  # one of them is held out


def predictors(
    frame: pd.DataFrame, target: Any, groups: Any, leave_out: Sequence[Any]
) -> list[Any]:
    unused = {target, groups, *leave_out}
    return [name for name in frame.columns if name not in unused]


class Study:
    """The labelled rows, as `X`, `y` and `groups`, and what is known of them before any fit."""

    def __init__(self, table: Table, target: Any, groups: Any, leave_out: Sequence[Any]) -> None:
        frame = table.frame
        self.table = table
        self.target = target
        self.columns = predictors(frame, target, groups, leave_out)
        if groups == target:
            raise ValueError(f"{target!r} cannot be both the target and the groups.")
        if frame.shape[1] == 1:
            raise ValueError("The table has only one column. If its file has more, give sep=.")
        if not self.columns:
            raise ValueError("No column is left to predict from.")
        self.is_labelled = frame[target].notna().to_numpy()
        if not self.is_labelled.any():
            raise ValueError(f"{target!r} is empty. Pick a column of classes as the target.")
        self.X = frame.loc[self.is_labelled, self.columns]
        self.y = frame.loc[self.is_labelled, target]
        self.groups = None if groups is None else frame.loc[self.is_labelled, groups].to_numpy()
        self.encoder, _ = fit_encoder(self.X, groups=self.groups)
        self.notes = [*self.encoder.notices]
        if n_unlabelled := (~self.is_labelled).sum():
            self.notes.append(f"Rows with no target: {n_unlabelled:,}. “New rows” predicts them.")

    @property
    def frame(self) -> pd.DataFrame:
        """`X` and `y` in one table."""
        return self.table.frame.loc[self.is_labelled, [*self.columns, self.target]]

    def read_classes(self) -> tuple[np.ndarray, np.ndarray]:
        """The classes and each row's place among them, if the target can be learnt."""
        advice = "Pick a column of classes as the target."
        measured = ValueError(f"{self.target!r} holds measurements. {advice}")
        if self.y.dtype.kind == "f" and (self.y % 1 != 0).any():
            raise measured
        _, classes, labels = read_labels(self.X, self.y)
        if looks_measured(classes, labels):
            raise measured
        if len(classes) < 2 or np.bincount(labels).max() < 2:
            raise ValueError(
                f"{self.target!r} needs two classes or more, and a class with two rows. {advice}"
            )
        return classes, labels

    def place_of(self, label: Hashable) -> str:
        """Where the user finds the row with this index label: its line, if it has one."""
        index = self.table.frame.index
        if self.table.lines is None or not index.is_unique:
            return f"row {label}"
        line = f"line {self.table.lines[index.get_loc(label)]}"
        return line if isinstance(index, pd.RangeIndex) else f"{line} ({label})"

    @property
    def id_column(self) -> Any:
        reasons = self.encoder.left_out.items()
        return next((name for name, why in reasons if why in (IDENTIFIER, REPEATED_ID)), None)


@dataclass(frozen=True, eq=False)
class Fitted:
    """Both classifiers, fitted without the held-out `rows`."""

    maxent: MaxEntClassifier
    sparse: SparseClassifier
    rows: pd.DataFrame
    truths: np.ndarray

    @cached_property
    def plain_rows(self) -> pd.DataFrame:
        """The rows with all text and ticks in one block, which pandas masks in one step."""
        text = self.rows.select_dtypes(["string", "category", "object", "bool"]).columns
        return self.rows.astype(dict.fromkeys(text, object)).copy()


def _fit(study: Study) -> Fitted:
    classes, labels = study.read_classes()
    folds = deal_table(study.X, labels, _N_FOLDS, np.random.default_rng(0), study.groups)
    is_held_out = folds == 0
    if not is_held_out.any():
        raise ValueError("No row can be held out: each class lies in a single group, or row.")
    is_training = ~is_held_out
    X = study.X[is_training]
    y = classes[labels[is_training]]
    groups = None if study.groups is None else study.groups[is_training]
    with collected_warnings():  # they repeat the study's notes
        maxent = MaxEntClassifier().fit(X, y, groups=groups)
        sparse = SparseClassifier().fit(X, y, groups=groups)
    return Fitted(maxent, sparse, study.X[is_held_out], classes[labels[is_held_out]])


def current_study(state: State, work: Work) -> Study:
    choices = state.target, state.groups, state.leave_out
    make = partial(Study, state.data, *choices)
    return work.require("study", choices, "Looking at the columns", make)


def current_fit(state: State, work: Work) -> Fitted:
    study = current_study(state, work)
    return work.require("fit", study, "Fitting the models", partial(_fit, study))
