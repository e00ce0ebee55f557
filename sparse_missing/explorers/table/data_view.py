"""The tab that shows how the file was read, and which columns are used."""

from typing import Any

import pandas as pd

from ...plots.text import shorten
from .. import controls, markup
from ..base import State
from ..outputs import Html
from ..work import Work
from .options import option_boxes
from .study import Study, current_study

_N_EXAMPLES = 3
_EXAMPLE_ROWS = 200  # searched for examples, so that a long table costs no more than a short one


class DataView:
    title = "Data"

    def __init__(self) -> None:
        self.options = option_boxes()
        leave_out = controls.list_box("Leave out (Ctrl-click for several)", rows=12)
        self.controls = {**self.options, "leave_out": leave_out}
        self.option_row = controls.row(*self.options.values(), gap=6)
        self._notes = Html(max_height="175px", overflow="auto")
        self._columns = Html(flex="1 1 0")
        self.parts = [self.option_row, self._notes, controls.side_by_side(self._columns, leave_out)]

    def show(self, state: State, work: Work) -> str:
        study = current_study(state, work)
        self._notes.show(markup.notes([*study.notes, *state.data.notes]))
        self._columns.show(markup.table(_describe_columns(study, state), height=260))
        n_rows, n_columns = state.data.frame.shape
        return (
            f"{n_rows:,} rows and {n_columns} columns. “{shorten(study.target, 60)}” has "
            f"{study.y.astype(str).nunique():,} values, to be predicted from "
            f"{len(study.encoder.used)} columns."
        )


def _describe_columns(study: Study, state: State) -> pd.DataFrame:
    frame = study.table.frame
    uses: dict[Any, Any] = {column.name: column.kind for column in study.encoder.columns}
    uses |= {name: markup.quiet(f"no: {why}") for name, why in study.encoder.left_out.items()}
    uses |= {name: markup.quiet("no: left out") for name in state.leave_out}
    uses |= {state.groups: markup.tag("b", "groups"), state.target: markup.tag("b", "target")}
    described = {
        "Used as": [uses[name] for name in frame.columns],
        "Gaps": [markup.bar(share, markup.percent(share)) for share in frame.isna().mean()],
        "Some values": [_examples(values) for _, values in frame.items()],
    }
    return pd.DataFrame(described, markup.names(frame.columns, "Column"))


def _examples(values: pd.Series) -> str:
    known = values.dropna()
    texts = map(markup.write, known.iloc[:: len(known) // _EXAMPLE_ROWS + 1])
    distinct = list(dict.fromkeys(texts))
    return " · ".join(shorten(text, 24) for text in distinct[:_N_EXAMPLES])
