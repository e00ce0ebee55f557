"""The tab that shows one held-out row: its answer, the reasons, and what to collect next."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...estimators.explanation import Explanation
from ...estimators.sparse.classifier import SparseExplanation
from ...plots import coding
from ...plots.style import BLUE, RED, class_colors
from ...plots.text import shorten
from ...runtime.notices import collected_warnings
from .. import controls, markup
from ..base import State
from ..canvas import Canvas
from ..outputs import Html, Picture
from ..work import Work
from .study import Fitted, Study, current_fit, current_study

_LEAST_BITS = 0.01  # a gap that tells less is not worth advising
_LEAST_LOG_ODDS = 0.5  # fills a bar at the least, so that trifles get short ones
_SHORTEST_BITS = 0.25  # likewise
_N_NEAREST = 3


@dataclass(frozen=True, eq=False)
class Answer:
    """What is quick enough to follow a slider."""

    whole_row: pd.Series
    row: pd.DataFrame
    truth: Any
    maxent: Explanation


@dataclass(frozen=True, eq=False)
class Outlook:
    """What takes many calls of the model, and so comes a moment later."""

    contributions: pd.Series
    bits: pd.Series
    low: np.ndarray
    high: np.ndarray


class RowView:
    title = "One row"

    def __init__(self) -> None:
        self.controls = {
            "row": controls.slider("Held-out row", 1, 1, 1, width="275px"),
            "density": controls.density_slider(1.0),
            "sparsity": controls.sparsity_slider("auto"),
            "hidden": controls.list_box("Hide (Ctrl-click for several)", rows=12),
        }
        self._classes = Html(flex="1 1 0")
        self._cells = Html(flex="1 1 0")
        self._picture = Picture(Canvas(370, 160, {"x": (56, 22, 306, 92)}))
        sliders = (self.controls[name] for name in ("row", "density", "sparsity"))
        self._cells_box = controls.side_by_side(self._cells, self.controls["hidden"])
        self.parts = [
            controls.row(*sliders, gap=0),
            controls.side_by_side(self._classes, self._picture),
            self._cells_box,
        ]

    def hide_to_density(self) -> None:
        """Hide columns in one fixed order, so that a lower density only hides more."""
        columns = controls.option_values(self.controls["hidden"])
        n_kept = round(self.controls["density"].value * len(columns))
        hidden = np.random.default_rng(0).permutation(len(columns))[n_kept:]
        self.controls["hidden"].value = tuple(columns[place] for place in np.sort(hidden))

    def match_density(self) -> None:
        hidden = self.controls["hidden"]
        self.controls["density"].value = 1 - len(hidden.value) / max(len(hidden.options), 1)

    def show(self, state: State, work: Work) -> str:
        study = current_study(state, work)
        fitted = current_fit(state, work)
        self.controls["row"].max = len(fitted.rows)
        answer = current_answer(state, work)
        sparse = current_sparse(state, work)
        outlook = current_outlook(state, work)
        x = sparse.coef.toarray()[0]
        labels = fitted.sparse.exemplar_labels_
        coding.coefficients(self._picture.canvas.live("x"), x, labels, title="Sparse x")
        classes = _class_table(answer, sparse, outlook)
        self._classes.show(markup.table(classes, index=False, height=155))
        controls.mark_stale(self._cells_box, outlook is None)
        if outlook:
            self._cells.show(markup.table(_cell_table(answer, outlook, fitted), height=260))
        return _verdict(study, answer, sparse) + (_advice(answer, outlook) if outlook else "")


def current_answer(state: State, work: Work) -> Answer:
    fitted = current_fit(state, work)
    place = min(state.row, len(fitted.rows)) - 1
    key = fitted, place, state.hidden
    return work.keep("answer", key, partial(_answer, fitted, place, state.hidden))


def _answer(fitted: Fitted, place: int, hidden: tuple[Any, ...]) -> Answer:
    whole_row = fitted.plain_rows.iloc[[place]]
    row = whole_row.mask(whole_row.columns.isin(hidden)[None])
    with collected_warnings():
        explanation = fitted.maxent.explain(row)
    return Answer(whole_row.astype(object).iloc[0], row, fitted.truths[place], explanation)


def current_sparse(state: State, work: Work) -> SparseExplanation:
    answer = current_answer(state, work)
    sparsity = None if state.sparsity == "auto" else state.sparsity
    explain = partial(current_fit(state, work).sparse.explain, answer.row, sparsity=sparsity)
    with collected_warnings():
        return work.keep("sparse", (answer, sparsity), explain)


def current_outlook(state: State, work: Work) -> Outlook | None:
    answer = current_answer(state, work)
    explain = partial(_outlook, current_fit(state, work), answer)
    return work.request("outlook", answer, "Explaining the row", explain)


def _outlook(fitted: Fitted, answer: Answer) -> Outlook:
    with collected_warnings():
        low, high = fitted.maxent.predict_range(answer.row)
        bits = fitted.maxent.worth_collecting(answer.row).iloc[0]
    return Outlook(answer.maxent.contributions.iloc[0], bits, low[0], high[0])


def _class_table(answer: Answer, sparse: Explanation, outlook: Outlook | None) -> pd.DataFrame:
    probabilities = answer.maxent.probabilities.iloc[0]
    colors = class_colors(len(probabilities))
    lines = []
    for place in np.argsort(-probabilities.to_numpy(), kind="stable"):
        name = probabilities.index[place]
        chance = probabilities.iloc[place]
        mark = markup.tag("b", " ✓ true") if name == answer.truth else ""
        later = markup.span(0, 0, "…")
        if outlook:
            low = outlook.low[place]
            high = outlook.high[place]
            later = markup.span(low, high, f"{low:.0%} to {high:.0%}", colors[place])
        lines.append(
            {
                "Class": markup.join(markup.swatch(colors[place], name), mark),
                "MaxEnt": markup.bar(chance, f"{chance:.0%}", colors[place]),
                "Once gaps are known (90%)": later,
                "Sparse": f"{sparse.probabilities.iloc[0, place]:.0%}",
            }
        )
    return pd.DataFrame(lines)


def _cell_table(answer: Answer, outlook: Outlook, fitted: Fitted) -> pd.DataFrame:
    """The gap to collect next comes first, then the cells that move the answer most."""
    shares = outlook.contributions
    most_bits = max(outlook.bits.fillna(0).max(), _LEAST_BITS)
    order = np.lexsort((-shares.abs(), outlook.bits != most_bits))
    longest = max(shares.abs().max(), _LEAST_LOG_ODDS)
    reasons = [
        markup.quiet("not used")
        if name in fitted.maxent.left_out_
        else markup.bar(abs(share) / longest, f"{share:+z.2f}", RED if share < 0 else BLUE)
        for name, share in shares.items()
    ]
    worth = [
        None if pd.isna(bits) else markup.bar(bits / max(most_bits, _SHORTEST_BITS), f"{bits:.2f}")
        for bits in outlook.bits
    ]
    winner = shorten(markup.write(answer.maxent.prediction.iloc[0]), 24)
    cells = {
        "Value": list(map(_describe_cell, answer.whole_row, answer.row.isna().iloc[0])),
        f"Log-odds added to “{winner}”": reasons,
        "Worth collecting (bits)": worth,
    }
    return pd.DataFrame(cells, markup.names(shares.index, "Column")).iloc[order]


def _describe_cell(value: Any, is_gap: bool) -> Any:
    if not is_gap:
        return shorten(markup.write(value), 80)
    if pd.isna(value):
        return markup.quiet(markup.tag("i", "missing"))
    return markup.quiet(markup.tag("i", "hidden: "), shorten(markup.write(value), 40))


def _verdict(study: Study, answer: Answer, sparse: SparseExplanation) -> str:
    place = study.place_of(answer.row.index[0])
    row_name = place[0].upper() + place[1:]
    if study.id_column is not None and pd.notna(row_id := answer.whole_row[study.id_column]):
        row_name += f" ({shorten(study.id_column)} {shorten(markup.write(row_id), 40)})"
    verdict = (
        f"{row_name} is {markup.write(answer.truth)}. MaxEnt says {_choice(answer.maxent)}; "
        f"the sparse classifier says {_choice(sparse)}"
    )
    nearest = sparse.exemplars["exemplar"].head(_N_NEAREST)
    if len(nearest) and answer.row.notna().any(axis=None):
        verdict += f", most of all from {', '.join(map(study.place_of, nearest))}"
    return verdict + "."


def _choice(explanation: Explanation) -> str:
    winner = markup.write(explanation.prediction.iloc[0])
    return f"{winner} ({explanation.probabilities.iloc[0].max():.0%})"


def _advice(answer: Answer, outlook: Outlook) -> str:
    if not outlook.bits.max() > _LEAST_BITS:
        return ""
    name = outlook.bits.idxmax()
    is_real_gap = pd.isna(answer.whole_row[name])
    how = "the table lacks it" if is_real_gap else "take it off Hide to reveal it"
    return f" Collect {name} next: {how}."
