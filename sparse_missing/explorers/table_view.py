"""What the table explorer shows."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..estimators.base import Explanation
from ..estimators.sparse.classifier import SparseExplanation
from ..plots import coding, images, studies
from ..plots.style import label
from ..plots.text import shorten
from .canvas import Canvas

_MOST_COLUMNS, _LEAST_BITS = 12, 0.01


@dataclass
class TableResult:
    row: pd.DataFrame
    """The held-out row, with the hidden cells missing."""
    truth: Any
    maxent: Explanation
    sparse: SparseExplanation
    worth_collecting: pd.Series
    gaps: pd.DataFrame
    comparison: pd.DataFrame | None
    """From `compare`, or None while it runs."""


def new_canvas() -> Canvas:
    panels = {
        "gaps": (130, 26, 195, 165),
        "errors": (385, 26, 295, 165),
        "worth": (715, 26, 270, 165),
        "answer": (62, 290, 240, 150),
        "x": (375, 290, 305, 150),
        "why": (715, 290, 270, 165),
    }
    return Canvas(1000, 518, panels)


def draw(result: TableResult, exemplar_labels: np.ndarray, canvas: Canvas) -> str:
    """Returns the verdict."""
    canvas.still("gaps", result.gaps, partial(_draw_gaps, result.gaps))
    canvas.still("errors", result.comparison, partial(_draw_errors, result.comparison))
    winner, bits = result.maxent.prediction.iloc[0], result.worth_collecting.dropna()
    coding.class_bars(
        canvas.live("answer"),
        result.maxent.probabilities.iloc[0],
        winner=winner,
        truth=result.truth,
        unit="probability",
        title="MaxEnt's answer for this row",
    )
    x = result.sparse.coef.toarray()[0]
    coding.coefficients(canvas.live("x"), x, exemplar_labels, title="Sparse x")
    cells = map(_describe, result.row.columns, result.row.to_numpy(object)[0])
    shares = result.maxent.contributions.iloc[0].set_axis(list(cells))
    why = f"Why “{shorten(winner, 26)}”?"
    coding.ranked_bars(
        canvas.live("why"), shares[shares != 0], unit="added to its log-odds", title=why
    )
    worth = "Worth collecting next" if len(bits) else "Worth collecting: this row has no gap"
    coding.ranked_bars(canvas.live("worth"), bits, unit="expected information (bits)", title=worth)
    return _verdict(result) + (
        f" Collect {bits.idxmax()} next." if bits.max() > _LEAST_BITS else ""
    )


def _verdict(result: TableResult) -> str:
    first, second = (
        f"{found.prediction.iloc[0]} ({found.probabilities.iloc[0].max():.0%})"
        for found in (result.maxent, result.sparse)
    )
    nearest = ", ".join(map(str, result.sparse.exemplars["exemplar"].head(3)))
    if nearest and result.row.notna().any(axis=None):
        second += f", most of all from rows {nearest}"
    truth = f"Row {result.row.index[0]} is {result.truth}."
    return f"{truth} MaxEnt says {first}; the sparse classifier says {second}."


def _describe(name: Any, value: Any) -> str:
    if np.ndim(value) == 0 and pd.isna(value):
        return f"{shorten(name)} is missing"
    return f"{shorten(name, 17)} = {f'{value:.5g}' if isinstance(value, float) else value}"


def _draw_gaps(gaps: pd.DataFrame, ax: Axes) -> None:
    worst = np.sort(np.argsort(-gaps.max(axis=1).to_numpy(), kind="stable")[:_MOST_COLUMNS])
    shown = 100 * gaps.iloc[worst].rename_axis(index=None)
    images.heatmap(ax, shown, title="Cells missing, by class (%)", top=max(shown.max().max(), 20))


def _draw_errors(comparison: pd.DataFrame | None, ax: Axes) -> None:
    if comparison is None:
        label(ax, title="Cross-validating…")
        ax.set(xticks=[], yticks=[])
        return
    scores = comparison.assign(removed=100 * comparison["removed"])
    title = f"Cross-validated on {comparison['rows'].iloc[0]:,} rows"
    studies.curves(
        ax, scores, "removed", "error", xlabel="cells removed (%)", ylabel="error (%)", title=title
    )
    # Room for the legend above the left half of the lines.
    early = scores.loc[scores["removed"] <= 40, "error"].max()
    ax.set_ylim(0, max(ax.get_ylim()[1], 2.2 * early))
    ax.set_yticks([tick for tick in ax.get_yticks() if tick <= min(ax.get_ylim()[1], 100)])
