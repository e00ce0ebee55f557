"""Coefficients, and what they say about a row's class."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from .style import (
    BLUE,
    FAINT,
    INK,
    KEEP_LIMITS,
    RED,
    SMALL_POINTS,
    are_crowded,
    bars,
    class_colors,
    label,
    legend,
    name_columns,
    name_rows,
    name_ticks,
)
from .text import as_typed, shorten_apart

_HEAVIEST_LETTERS = 22  # half of a narrow panel
_GREY = "#717581"
_BAND_OPACITY = 0.1  # of the band behind each class's exemplars
_WEIGHT_BOTTOMS = 0, -0.6, -1.05  # few, so that the axis mostly holds still while a slider moves
_TALLEST_BAR = 1.1  # leaves room for the marks and the legend
_SHORTEST_SCALE = 0.1  # so that values near zero get short bars, even if they are the largest
_COEFFICIENT_LIMITS = -2, 2.3  # the toy problem's reach 1.5, and the legend goes above them
_RING: dict[str, Any] = {"marker": "o", "color": INK, "mfc": "none", "ls": ""}
_POINTER: dict[str, Any] = {"marker": "v", "color": INK, "ls": ""}
_TOP_LEGEND: dict[str, Any] = {"loc": "upper right", "ncols": 2, "borderpad": 0}


def _stems(
    ax: Axes, places: np.ndarray, heights: np.ndarray, colors: Any, width: float = 1.6
) -> None:
    ends: Any = np.dstack([np.outer(places, [1, 1]), np.outer(heights, [0, 1])])
    ax.add_collection(LineCollection(ends, colors=colors, linewidths=width), autolim=False)


def coefficients(ax: Axes, x: ArrayLike, labels: ArrayLike, *, title: str = "x") -> None:
    """One row's x, with its exemplars grouped and coloured by their `labels`."""
    codes, classes = pd.factorize(np.asarray(labels), sort=True)
    order = np.argsort(codes, kind="stable")
    weights = np.asarray(x)[order]
    used = np.flatnonzero(weights)
    heights = weights[used] / abs(weights).max()
    # Every class gets the same width, so that a rare one can still be seen and named.
    places = np.concatenate(
        [
            code - 0.5 + (np.arange(size) + 0.5) / size
            for code, size in enumerate(np.bincount(codes))
        ]
    )
    colors = class_colors(len(classes))
    band_colors = colors * [1, 1, 1, _BAND_OPACITY]
    bars(ax, np.arange(len(classes)), np.full(len(classes), 2), band_colors, width=1)
    _stems(ax, places[used], heights, colors[codes[order][used]])
    bottom = next(limit for limit in _WEIGHT_BOTTOMS if limit <= heights.min(initial=0))
    ax.set(xlim=(-0.5, len(classes) - 0.5), ylim=(bottom, 1.05))
    if are_crowded(ax, classes):
        _name_heaviest(ax, classes, np.bincount(codes[order], abs(weights)))
    else:
        name_columns(ax, classes, "exemplars, by class")
    label(ax, None, "weight ÷ largest", f"{title}: {len(used)} of {len(weights):,} exemplars")


def _name_heaviest(ax: Axes, classes: Any, class_weights: np.ndarray) -> None:
    """One name that can be read, in place of many that cannot."""
    name_ticks(ax.xaxis, [], [])
    label(ax, "\nexemplars, by class")
    if class_weights.any():
        place = int(class_weights.argmax())
        name = shorten_apart(classes, _HEAVIEST_LETTERS)[place]
        is_left = place < len(classes) / 2
        text = f"▲ {name}" if is_left else f"{name} ▲"
        x = place - 0.3 if is_left else place + 0.3
        side = "left" if is_left else "right"
        look: dict[str, Any] = {"ha": side, "va": "top", "fontsize": SMALL_POINTS}
        ax.text(
            x, -0.03, text, color=INK, transform=ax.get_xaxis_transform(), **look, **as_typed(name)
        )


def class_bars(
    ax: Axes, values: pd.Series, *, winner: Any, truth: Any = None, unit: str, title: str
) -> None:
    """A value from 0 to about 1 for each class, with the winner and the truth marked."""
    heights = np.minimum(values.to_numpy(float), _TALLEST_BAR)
    bars(ax, np.arange(len(values)), heights, class_colors(len(values)))
    for name, mark, lift in ((winner, _POINTER, 0.06), (truth, _RING, 0.16)):
        if name is not None and name in values.index:
            place = values.index.get_loc(name)
            ax.plot(place, heights[place] + lift, **mark, **KEEP_LIMITS)
    ax.set(xlim=(-0.6, len(values) - 0.4), ylim=(0, 1.5))
    name_ticks(ax.yaxis, [0, 0.5, 1], [0, 0.5, 1])
    name_columns(ax, values.index, "class")
    legend(ax, ["winner", "truth"], [_POINTER, _RING], handletextpad=0, **_TOP_LEGEND)
    label(ax, None, unit, title)


def ranked_bars(ax: Axes, values: pd.Series, *, unit: str, title: str, most: int = 6) -> None:
    """The values that are largest in size, each with its name and figure. Red is negative."""
    shown = values.dropna().sort_values(key=abs, ascending=False).head(most)
    numbers = shown.to_numpy(float)
    colors = np.where(numbers < 0, RED, _GREY).tolist()
    lengths = abs(numbers) / abs(numbers).max(initial=_SHORTEST_SCALE)
    bars(ax, np.arange(len(shown)) + 0.2, lengths, colors, width=0.3, across=True)
    name_rows(ax, [f"{value:+z.2f}  {name}" for name, value in shown.items()])
    name_ticks(ax.xaxis, [], [])
    ax.set(xlim=(0, 1), ylim=(most - 0.5, -0.6))
    label(ax, unit, None, title)


def recovery_stems(ax: Axes, true_coef: np.ndarray, coef: np.ndarray) -> None:
    """The coefficients that were found, on those that made the signal."""
    _stems(ax, np.arange(len(coef)), coef, [BLUE], width=2)
    active = np.flatnonzero(true_coef)
    ax.plot(active, true_coef[active], **_RING, **KEEP_LIMITS)
    ax.set(xlim=(-2, len(coef) + 1), ylim=_COEFFICIENT_LIMITS)
    legend(ax, ["true", "found"], [_RING, {"color": BLUE, "lw": 2}], **_TOP_LEGEND)
    label(ax, "atom", "coefficient", "x")


def coefficient_paths(ax: Axes, path: pd.DataFrame, is_true: np.ndarray, sparsity: float) -> None:
    """Each coefficient against sparsity, as from `coefficient_path`, with `sparsity` marked."""
    by_atom = path.to_numpy().T
    is_other = ~is_true & by_atom.any(axis=1)
    for chosen, color in ((is_other, FAINT), (is_true, BLUE)):
        lines = [np.column_stack([path.index, line]) for line in by_atom[chosen]]
        ax.add_collection(LineCollection(lines, colors=[color], linewidths=1.2), autolim=False)
    ax.plot([sparsity] * 2, [-2, 1.8], color=INK, ls=":", **KEEP_LIMITS)
    if ax.get_xscale() != "log":
        ax.set_xscale("log")
        ax.minorticks_off()
    decades = [10.0**power for power in range(round(np.log10(path.index.min())), 1)]
    name_ticks(ax.xaxis, decades, [f"{decade:g}" for decade in decades])
    ax.set(xlim=(path.index.max(), path.index.min()), ylim=_COEFFICIENT_LIMITS)
    legend(ax, ["other", "true"], [{"color": FAINT}, {"color": BLUE}], **_TOP_LEGEND)
    label(ax, "sparsity (share of the largest penalty)", "coefficient", "The path of x")
