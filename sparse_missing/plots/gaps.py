"""The pattern of a table's gaps."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..tables.gaps import gap_patterns
from .style import BESIDE, FAINT, INK, SMALL_POINTS, class_colors, label, legend, name_ticks
from .text import shorten_apart

_ROW_PIXELS = 14  # the least height of a line of names
_BAR_SHARE = 0.35  # of the panel's height, for the bars above the dots
_MOST_CLASSES = 9  # in the legend; the rest share one colour
_NAME_LETTERS = 28


def gap_pattern(ax: Axes, frame: pd.DataFrame, target: Any = None, *, most: int = 12) -> None:
    """Which columns go missing together, and with which class.

    Each of the `most` commonest patterns has a dark dot at each column that it lacks, below a bar
    of its rows, split by the classes of `target`.
    """
    patterns = gap_patterns(frame, target)
    shown = patterns[patterns["pattern"] < most]
    lacked = shown.drop_duplicates("pattern")["missing"].tolist()
    is_missing = pd.DataFrame(
        [[name in missing for missing in lacked] for name in frame.columns], frame.columns
    )
    n_lines_fit = max(int(ax.bbox.height * (1 - _BAR_SHARE) / _ROW_PIXELS), 1)
    lines = _merge_equal_lines(is_missing[is_missing.any(axis=1)])
    n_lines = max(min(len(lines), n_lines_fit), 1)
    bar_room = n_lines * _BAR_SHARE / (1 - _BAR_SHARE)
    _draw_dots(ax, lines.head(n_lines))
    colors = _telling_colors(patterns)
    _draw_bars(ax, shown, colors, bar_room)
    if colors:
        _name_classes(ax, colors, patterns["class"].nunique())
    ax.set(xlim=(-0.6, len(lacked) - 0.4), ylim=(n_lines - 0.5, -0.5 - bar_room))
    name_ticks(ax.xaxis, [], [])
    ax.spines[:].set_visible(False)
    caption = f"{len(lacked)} of {patterns['pattern'].nunique():,} patterns"
    if len(lines) > n_lines:
        caption += f"; {n_lines} of {len(lines)} lines of columns"
    label(ax, caption, None, "Rows with each pattern of gaps (dark dots)")


def _merge_equal_lines(is_missing: pd.DataFrame) -> pd.DataFrame:
    """Columns with the same dots share a line. Those of the commonest patterns come first."""
    names_by_dots: dict[tuple[bool, ...], list[str]] = {}
    short_names = shorten_apart(is_missing.index, _NAME_LETTERS)
    for name, dots in zip(short_names, is_missing.to_numpy(), strict=True):
        names_by_dots.setdefault(tuple(dots), []).append(name)
    lines = {
        names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more": dots
        for dots, names in sorted(names_by_dots.items(), reverse=True)
    }
    return pd.DataFrame(list(lines.values()), list(lines), dtype=bool)


def _draw_dots(ax: Axes, lines: pd.DataFrame) -> None:
    heights, places = np.indices(lines.shape).reshape(2, -1)
    ax.scatter(places, heights, s=36, c=np.where(lines.to_numpy().ravel(), INK, FAINT))
    name_ticks(ax.yaxis, range(len(lines)), lines.index, 2 * _NAME_LETTERS, fontsize=SMALL_POINTS)
    ax.tick_params(axis="y", length=0)


def _telling_colors(patterns: pd.DataFrame) -> dict[Any, Any]:
    """The colours of the classes that have the most incomplete rows."""
    if "class" not in patterns:
        return {}
    codes, classes = pd.factorize(np.asarray(patterns["class"], object), sort=True)
    n_incomplete = np.bincount(codes, patterns["rows"] * patterns["missing"].map(bool))
    chosen = np.sort(np.argsort(-n_incomplete, kind="stable")[:_MOST_CLASSES])
    return dict(zip(classes[chosen], class_colors(len(classes))[chosen], strict=True))


def _draw_bars(ax: Axes, patterns: pd.DataFrame, colors: dict[Any, Any], room: float) -> None:
    """Upwards from the first line of dots, on an axis that runs downwards."""
    totals = patterns.groupby("pattern")["rows"].sum()
    height_per_row = -0.8 * room / totals.max()  # the rest of the room is for the counts
    ax.bar(totals.index, totals * height_per_row, bottom=-0.5, color=FAINT)
    base = np.full(len(totals), -0.5)
    for name, color in colors.items():
        counts = patterns[patterns["class"] == name].set_index("pattern")["rows"]
        heights = counts.reindex(totals.index, fill_value=0).to_numpy() * height_per_row
        ax.bar(totals.index, heights, bottom=base, color=color)
        base = base + heights
    for place, total in totals.items():
        top = total * height_per_row - 0.5
        ax.text(place, top, f"{total:,}", ha="center", va="bottom", fontsize=SMALL_POINTS)


def _name_classes(ax: Axes, colors: dict[Any, Any], n_classes: int) -> None:
    if len(colors) < n_classes:
        colors = colors | {f"{n_classes - len(colors)} others": FAINT}
    marks = [{"color": color, "lw": 6} for color in colors.values()]
    legend(ax, list(colors), marks, title="class", handlelength=1, **BESIDE)
