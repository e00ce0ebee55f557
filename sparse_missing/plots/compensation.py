"""The experiment of Zhao et al.: C1 against C2, their learning curves and their weights."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .style import (
    BLUE,
    FAINT,
    INK,
    KEEP_LIMITS,
    SMALL_POINTS,
    bars,
    class_colors,
    label,
    legend,
    name_rows,
    name_ticks,
    round_limit,
)
from .text import as_typed, shorten, shorten_apart

_LOWEST_EDR = -100  # per cent. EDR has no lower bound, so points below this sit on the edge
_EDGE_EDR = -104
_NAME_OFFSET = 45  # EDR from a dot to its name, which clears the cloud of other dots
_AIE_MARGIN = 1.08  # keeps the last dot clear of the frame
_MOST_NAMED = 3  # dots; more names would cover each other
_MOST_WEIGHTS = 7  # bars that fit a panel with their names
_OURS: dict[str, Any] = {"marker": "o", "ms": 5, "ls": "", "color": BLUE}
_PUBLISHED: dict[str, Any] = {"marker": "x", "ls": "", "color": INK}
_THRESHOLD: dict[str, Any] = {"ls": ":", "color": INK}
_OFF_SCALE: dict[str, Any] = {"marker": "v", "ls": "", "color": BLUE}


def aie_limit(aie: pd.Series) -> float:
    """The end of an axis that shows all of these AIEs."""
    return max(math.ceil(100 * _AIE_MARGIN * aie.max()), 2) / 100


def edr_against_aie(
    ax: Axes,
    curve: pd.DataFrame | None,
    *,
    threshold: float,
    published: pd.DataFrame | None = None,
    named: Sequence[Any] = (),
    limit: float | None = None,
) -> None:
    """Figure 2, from `edr_curve`. `named` attributes are circled; `limit` ends the AIE axis."""
    if limit is None:
        drawn = [table["AIE"] for table in (curve, published) if table is not None]
        limit = aie_limit(pd.concat([pd.Series([threshold]), *drawn]))
    marks = {"ours, 95% interval": _OURS, "below −100%": _OFF_SCALE, "hybrid's AIE": _THRESHOLD}
    ax.plot([0, limit], [0, 0], color=FAINT, lw=1, **KEEP_LIMITS)
    ax.plot([threshold] * 2, [_EDGE_EDR, 100], **_THRESHOLD, **KEEP_LIMITS)
    if published is not None:
        ax.plot(published["AIE"], published["EDR"], **_PUBLISHED, **KEEP_LIMITS)
        marks["published"] = _PUBLISHED
    if curve is not None:
        _draw_dots(ax, curve)
        chosen = curve[curve["attribute"].isin(named[:_MOST_NAMED])]
        _circle_dots(ax, chosen.dropna(subset="EDR"), limit)
    ax.set(xlim=(0, limit), ylim=(-110, 145))
    ax.locator_params("x", nbins=5)
    name_ticks(ax.yaxis, range(-100, 101, 50), ["−100", "−50", 0, 50, 100])
    legend(ax, list(marks), list(marks.values()), loc="upper center", ncols=2, borderpad=0)
    x_label = "AIE of the missing attribute"
    label(ax, x_label, "EDR: C1's errors avoided (%)", "Does C2 gain more as AIE rises?")


def _draw_dots(ax: Axes, curve: pd.DataFrame) -> None:
    aie, edr, low, high = curve[["AIE", "EDR", "low", "high"]].to_numpy(float).T
    line_breaks = np.full(len(curve), np.nan)
    intervals = np.clip(np.column_stack([low, high, line_breaks]), _EDGE_EDR, 100)
    ax.plot(aie.repeat(3), intervals.ravel(), color=BLUE, alpha=0.4, **KEEP_LIMITS)
    is_off_scale = edr < _LOWEST_EDR
    ax.plot(aie[~is_off_scale], edr[~is_off_scale], **_OURS, **KEEP_LIMITS)
    ax.plot(aie[is_off_scale], [_EDGE_EDR] * is_off_scale.sum(), **_OFF_SCALE, **KEEP_LIMITS)


def _circle_dots(ax: Axes, dots: pd.DataFrame, limit: float) -> None:
    names = shorten_apart(dots["attribute"], 24)
    for name, aie, edr in zip(names, dots["AIE"], dots["EDR"], strict=True):
        height = max(edr, _EDGE_EDR)
        ax.plot(aie, height, "o", ms=10, mfc="none", color=INK, **KEEP_LIMITS)
        name_height = height - _NAME_OFFSET if height > 0 else height + _NAME_OFFSET
        ax.plot([aie, aie], [height, name_height], color=INK, lw=0.6, **KEEP_LIMITS)
        side = "left" if aie < limit / 2 else "right"
        look = {"ha": side, "va": "center", "fontsize": SMALL_POINTS, **as_typed(name)}
        ax.text(aie, name_height, f" {name} ", color=INK, **look)


def learning_curves(ax: Axes, accuracies: Mapping[str, Sequence[float]]) -> None:
    """Each method's training error by GIS iteration; a dot marks where it stopped."""
    colors = class_colors(len(accuracies) + 2)[2:]  # the first two are the classes'
    marks: list[dict[str, Any]] = [
        {"color": color, "ls": dashes}
        for color, dashes in zip(colors, cycle(["-", "--", "-.", ":"]))
    ]
    errors = [100 - 100 * np.asarray(history) for history in accuracies.values()]
    for error, mark in zip(errors, marks, strict=True):
        iterations = np.arange(len(error)) + 1
        ax.plot(iterations, error, **mark, marker="o", ms=5, markevery=[-1], **KEEP_LIMITS)
    # The least limits are those of most runs, so that the axes hold still while a slider moves.
    last_iteration = round_limit(max(50, *map(len, errors)))
    highest_error = round_limit(max(20, *map(max, errors)))
    ax.set(xlim=(0, 1.02 * last_iteration), ylim=(0, highest_error))
    error_ticks = np.linspace(0, highest_error, 6)
    name_ticks(ax.yaxis, error_ticks, [f"{tick:g}" for tick in error_ticks])
    legend(ax, list(accuracies), marks, loc="upper right")
    label(ax, "GIS iteration", "training error (%)", "Learning curves")


def compensating_weights(ax: Axes, weights: pd.DataFrame, global_weight: float) -> None:
    """The largest of C2's weights, which are (attributes x classes), and C1's one weight."""
    values = weights.to_numpy(float)
    n_shown = min(int(np.count_nonzero(values)), _MOST_WEIGHTS)
    largest = np.sort(np.argsort(-abs(values), axis=None, kind="stable")[:n_shown])
    attributes, classes = np.unravel_index(largest, values.shape)
    attribute_names = np.array(shorten_apart(weights.index, 16))[attributes]
    names = [
        f"C2: {attribute}, {shorten(name, 16)}"
        for attribute, name in zip(attribute_names, weights.columns[classes], strict=True)
    ]
    colors = class_colors(weights.shape[1])[classes]
    bars(ax, np.arange(n_shown) + 0.22, values[attributes, classes], colors, 0.3, across=True)
    bars(ax, [n_shown + 0.22], [global_weight], INK, 0.3, across=True)
    name_rows(ax, [*names, "C1: any attribute or class"])
    reach = round_limit(max(1, abs(values).max(), abs(global_weight)))
    ax.set(xlim=(-reach, reach), ylim=(_MOST_WEIGHTS + 0.6, -0.6))
    label(ax, "weight of a gap (nats)", None, "The largest compensating weights")
