"""A user's table: its gaps, the methods' errors, and the answer for one row."""

import io
import os
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .. import datasets
from ..estimators.base import Explanation, LeftOutWarning, read_labels
from ..estimators.folds import deal_folds
from ..estimators.maxent.classifier import MaxEntClassifier
from ..estimators.sparse.classifier import SparseClassifier
from ..estimators.sparse.exemplars import choose_exemplars
from ..plots.text import shorten
from ..studies.comparison import compare
from ..tables.encoding import as_table, split_target
from ..tables.files.reading import read_table
from ..tables.removal import MECHANISMS, gaps_by_class, hide_cells
from . import controls
from .base import Explorer, Source
from .canvas import Canvas
from .layout import Tab
from .outputs import Picture
from .table_view import TableResult, draw, new_canvas

_MOST_COMPARED, _MOST_TARGET_CLASSES = 1500, 20


class _Models:
    """Both classifiers, fitted without the fifth of the rows that the explorer shows."""

    def __init__(self, frame: pd.DataFrame, target: Any) -> None:
        X, y = split_target(frame, target)
        if y.dtype.kind == "f" and (y.dropna() % 1 != 0).any():
            raise ValueError(
                f"{target!r} holds measurements. Pick a column of classes as the target."
            )
        labelled, classes, labels = read_labels(X, y)
        rng, X, y = np.random.default_rng(0), X[labelled], classes[labels]
        held_out = deal_folds(labels, 5, rng) == 0
        if len(classes) < 2 or not held_out.any():
            raise ValueError(f"{target!r} needs two classes or more, and a class with two rows.")
        self.rows, self.truths = X[held_out], y[held_out]
        with warnings.catch_warnings(
            action="ignore", category=LeftOutWarning
        ):  # the verdict says it
            self.maxent = MaxEntClassifier().fit(X[~held_out], y[~held_out])
            self.sparse = SparseClassifier().fit(X[~held_out], y[~held_out])
        self.gaps = gaps_by_class(frame, target)
        self.sample = frame[labelled].iloc[np.sort(choose_exemplars(labels, _MOST_COMPARED, rng))]
        left_out = [shorten(name) for name in self.maxent.left_out_][:5]
        if not labelled.all():
            left_out.append(f"{(~labelled).sum()} unlabelled rows")
        self.note = f" Left out: {', '.join(left_out)}." if left_out else ""


class TableExplorer(Explorer):
    """Controls: upload, target, mechanism, row, density, sparsity, hidden. `frame` is the table."""

    def __init__(self, frame: Any = None, target: Any = None, **values: Any) -> None:
        if isinstance(frame, str | os.PathLike):
            frame = read_table(frame)
        self.frame = datasets.load_penguins() if frame is None else pd.DataFrame(as_table(frame))
        target = "species" if frame is None and target is None else target
        if target is not None:
            split_target(self.frame, target)
        named = {
            "upload": controls.upload("Upload a table"),
            "target": controls.choice(
                "Target",
                self.frame.columns,
                _likely_target(self.frame) if target is None else target,
                "230px",
            ),
            "mechanism": controls.choice("Compare under", MECHANISMS, width="200px"),
            "row": controls.slider("Held-out row", 1, 1, max(len(self.frame), 1)),
            "sparsity": controls.sparsity_slider(0.1),
            "density": controls.density_slider(1.0),
            "hidden": controls.several("Hide", self.frame.columns, 5),
        }
        rest = controls.row(*list(named.values())[:-1])
        rest.layout.flex = "1 1 520px"
        self._version, self._reading = 0, ""
        self._given_sparsity = "sparsity" in values
        picture = Picture(new_canvas())
        tabs = [
            Tab("Result", lambda state: self._draw(self._compute(state), picture.canvas), [picture])
        ]
        super().__init__(
            named,
            [controls.row(rest, named["hidden"])],
            tabs,
            Source("Table", lambda: None),
            **values,
        )

    def _moved(self, name: str) -> None:
        if name == "upload" and (files := self.controls["upload"].value):
            file = io.BytesIO(files[0]["content"])
            file.name = files[0]["name"]
            self.frame = read_table(file, quiet=True)
            self._version, self._reading = (
                self._version + 1,
                " " + " ".join(self.frame.attrs["notes"][:4]),
            )
            for control in ("target", "hidden"):
                self.controls[control].options = controls.named(self.frame.columns)
            self.controls["target"].value = _likely_target(self.frame)
        elif name == "sparsity":
            self._given_sparsity = True
        elif name == "density":
            columns = [
                column for column in self.frame.columns if column != self.controls["target"].value
            ]
            hidden = np.random.default_rng(0).permutation(len(columns))[
                round(self.controls[name].value * len(columns)) :
            ]
            self.controls["hidden"].value = tuple(columns[place] for place in np.sort(hidden))

    def _fit(self, target: Any) -> _Models:
        self.status.wait_for("Fitting")
        models = _Models(self.frame, target)
        self.controls["row"].max = len(models.rows)
        if not self._given_sparsity:
            self.controls["sparsity"].value = models.sparse.sparsity_
        return models

    def _compute(self, state: Any) -> TableResult:
        table = self._version, state.target
        models = self.work.keep("models", table, lambda: self._fit(state.target))
        self._models = models
        place = self.controls["row"].value - 1

        def answer() -> tuple[pd.DataFrame, Explanation, pd.Series]:
            row = hide_cells(
                models.rows.iloc[[place]], models.rows.columns.isin(state.hidden)[None]
            )
            return row, models.maxent.explain(row), models.maxent.worth_collecting(row).iloc[0]

        row, maxent, bits = self.work.keep("answer", (table, place, state.hidden), answer)
        sparse = models.sparse.explain(row, sparsity=self.controls["sparsity"].value)
        comparison = self.work.request(
            "comparison",
            (table, state.mechanism),
            "Comparing",
            partial(_comparison, models.sample, state.target, state.mechanism),
        )
        return TableResult(row, models.truths[place], maxent, sparse, bits, models.gaps, comparison)

    def _draw(self, result: TableResult, canvas: Canvas) -> str:
        models = self._models
        return draw(result, models.sparse.exemplar_labels_, canvas) + models.note + self._reading


def explore(frame: Any = None, target: Any = None, **values: Any) -> TableExplorer:
    """The table explorer, on a DataFrame or a file; with neither, on the Palmer penguins.

    With no `target`, it takes the last column that looks like classes.
    """
    return TableExplorer(frame, target, **values)


def _likely_target(frame: pd.DataFrame) -> Any:
    named = [
        name
        for name in frame.columns
        if str(name).lower() in ("class", "target", "label", "outcome", "y")
    ]
    few = (
        name
        for name in frame.columns[::-1]
        if 2 <= frame[name].astype(str)[frame[name].notna()].nunique() <= _MOST_TARGET_CLASSES
    )
    return named[0] if named else next(few, frame.columns[-1])


def _comparison(frame: pd.DataFrame, target: Any, mechanism: str) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=LeftOutWarning):
        scores = compare(
            frame, target, rates=(0, 0.2, 0.4, 0.6, 0.8), mechanisms=mechanism, folds=3, cache=False
        )
    return scores
