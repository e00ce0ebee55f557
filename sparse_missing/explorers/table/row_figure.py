"""The tab of one row as a figure, for a paper or a saved notebook."""

from typing import Any

from ...estimators.sparse.classifier import SparseExplanation
from ...plots import coding
from ...plots.text import shorten, shorten_apart
from .. import markup
from ..canvas import Canvas
from .row_view import Answer, Outlook

_NAME_LETTERS = 24  # leaves room for the value on a line of a panel
_PANELS = {
    "answer": (60, 26, 370, 140),
    "x": (540, 26, 370, 140),
    "why": (60, 268, 370, 165),
    "worth": (540, 268, 370, 165),
}


def draw_row(
    answer: Answer, sparse: SparseExplanation, outlook: Outlook, exemplar_labels: Any
) -> Canvas:
    canvas = Canvas(930, 465, _PANELS)
    winner = answer.maxent.prediction.iloc[0]
    coding.class_bars(
        canvas.live("answer"),
        answer.maxent.probabilities.iloc[0],
        winner=winner,
        truth=answer.truth,
        unit="probability",
        title="MaxEnt's answer for this row",
    )
    x = sparse.coef.toarray()[0]
    coding.coefficients(canvas.live("x"), x, exemplar_labels, title="Sparse x")
    names = shorten_apart(answer.row.columns, _NAME_LETTERS)
    cells = list(map(_describe_cell, names, answer.row.astype(object).iloc[0]))
    shares = outlook.contributions.set_axis(cells)
    why = f"Why “{shorten(winner, _NAME_LETTERS)}”?"
    coding.ranked_bars(
        canvas.live("why"), shares[shares != 0], unit="added to its log-odds", title=why
    )
    bits = outlook.bits.set_axis(names).dropna()
    worth = "Worth collecting next" if len(bits) else "Worth collecting: this row has no gap"
    coding.ranked_bars(canvas.live("worth"), bits, unit="expected information (bits)", title=worth)
    return canvas


def _describe_cell(name: str, value: Any) -> str:
    text = markup.write(value)
    return f"{name} = {text}" if text else f"{name} is missing"
