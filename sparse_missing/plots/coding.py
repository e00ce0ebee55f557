"""Coefficients, and what they say about a row's class."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from .style import (
    FAINT,
    INK,
    bars,
    class_colors,
    label,
    legend,
    name_columns,
    name_rows,
    name_ticks,
)


def _stems(
    ax: Axes, places: np.ndarray, heights: np.ndarray, colors: Any, width: float = 1.6
) -> None:
    ends: Any = np.dstack([np.repeat(places[:, None], 2, axis=1), np.outer(heights, [0, 1])])
    ax.add_collection(LineCollection(ends, colors=colors, linewidths=width), autolim=False)


def coefficients(ax: Axes, x: ArrayLike, labels: ArrayLike, *, title: str = "x") -> None:
    """One row's x, with its exemplars grouped and coloured by their `labels`."""
    codes, classes = pd.factorize(np.asarray(labels), sort=True)
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    values, colors = np.asarray(x)[order], class_colors(len(classes))
    # Every class gets the same width, so that a rare one can still be seen and named.
    places = np.concatenate([i - 0.5 + (np.arange(n) + 0.5) / n for i, n in enumerate(sizes)])
    used = np.flatnonzero(values)
    bars(ax, np.arange(len(classes)), np.full(len(classes), 2), colors * [1, 1, 1, 0.1], 1)
    _stems(
        ax, places[used], values[used] / abs(values).max(initial=1e-300), colors[codes[order][used]]
    )
    ax.set(
        xlim=(-0.5, len(classes) - 0.5),
        ylim=(-1.05 if values.min() < -0.6 * values.max() else -0.6, 1.05),
    )
    name_columns(ax, classes, "exemplars, by class")
    label(
        ax,
        None,
        "weight ÷ largest",
        f"{title}: {len(used)} of {len(values):,} exemplars",
    )


def class_bars(
    ax: Axes, values: pd.Series, *, winner: Any, truth: Any = None, unit: str, title: str
) -> None:
    """A value from 0 to about 1 for each class, with the winner and the truth marked."""
    places, heights = np.arange(len(values)), np.minimum(values.to_numpy(float), 1.1)
    bars(ax, places, heights, class_colors(len(values)))
    marks: list[dict[str, Any]] = [
        {"marker": "v", "color": INK, "ls": "", "ms": 7},
        {"marker": "o", "color": INK, "mfc": "none", "ls": "", "ms": 7},
    ]
    for name, mark, lift in zip((winner, truth), marks, (0.06, 0.16), strict=True):
        if name is not None and name in values.index:
            place = values.index.get_loc(name)
            ax.plot(place, heights[place] + lift, **mark, scalex=False, scaley=False)
    ax.set(xlim=(-0.6, len(values) - 0.4), ylim=(0, 1.5))
    name_ticks(ax.yaxis, [0, 0.5, 1], [0, 0.5, 1])
    name_columns(ax, values.index, "class")
    legend(ax, ["winner", "truth"], marks, loc="upper right", ncols=2, borderpad=0, handletextpad=0)
    label(ax, None, unit, title)


def ranked_bars(ax: Axes, values: pd.Series, *, unit: str, title: str, most: int = 6) -> None:
    """The values that are largest in size, each with its name and figure. Red is negative."""
    shown = values.dropna().sort_values(key=abs, ascending=False).head(most)
    numbers = shown.to_numpy(float)
    colors = np.where(numbers < 0, "#bd1f01", "#717581").tolist()
    lengths = abs(numbers) / abs(numbers).max(initial=0.1)
    bars(ax, np.arange(len(shown)) + 0.2, lengths, colors, 0.3, across=True)
    name_rows(ax, [f"{value:+.2f}  {name}" for name, value in shown.items()])
    name_ticks(ax.xaxis, [], [])
    ax.set(xlim=(0, 1), ylim=(most - 0.5, -0.6))
    label(ax, unit, None, title)


def recovery_stems(ax: Axes, true_coef: np.ndarray, coef: np.ndarray) -> None:
    """The coefficients that were found, on those that made the signal."""
    truth: dict[str, Any] = {"marker": "o", "mfc": "none", "color": INK, "ls": ""}
    color = class_colors(1)[0]
    _stems(ax, np.arange(len(coef)), coef, [color], 2)
    ax.plot(
        np.flatnonzero(true_coef), true_coef[true_coef != 0], **truth, scalex=False, scaley=False
    )
    ax.set(xlim=(-2, len(coef) + 1), ylim=(-2, 2.3))
    legend(
        ax,
        ["true", "found"],
        [truth, {"color": color, "lw": 2}],
        loc="upper right",
        ncols=2,
        borderpad=0,
    )
    label(ax, "atom", "coefficient", "x")


def coefficient_paths(ax: Axes, path: pd.DataFrame, is_true: np.ndarray, sparsity: float) -> None:
    """Each coefficient against sparsity, as from `coefficient_path`, with `sparsity` marked."""
    colors, values = [FAINT, class_colors(1)[0]], path.to_numpy().T
    for chosen, color in zip((~is_true & values.any(axis=1), is_true), colors, strict=True):
        lines = [np.column_stack([path.index, line]) for line in values[chosen]]
        ax.add_collection(LineCollection(lines, colors=[color], linewidths=1.2), autolim=False)
    ax.plot([sparsity] * 2, [-2, 1.8], color=INK, ls=":", scalex=False, scaley=False)
    if ax.get_xscale() != "log":
        ax.set_xscale("log")
    ax.set(xlim=(path.index.max(), path.index.min()), ylim=(-2, 2.3))
    legend(
        ax,
        ["other", "true"],
        [{"color": c} for c in colors],
        loc="upper left",
        ncols=2,
        borderpad=0,
    )
    label(ax, "sparsity (share of the largest penalty)", "coefficient", "The path of x")
