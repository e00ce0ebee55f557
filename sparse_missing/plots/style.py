"""Colours, and marks and text that every plot shares."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps, font_manager
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

# Petroff's ten colours (2021), chosen to stay apart under colour-vision deficiency.
_PALETTE = "#3f90da #ffa90e #bd1f01 #832db6 #94a4a2 #a96b59 #e76300 #b9ac70 #717581 #92dadd"
INK, FAINT = "#222222", "#c8ccd0"
_WIDER_SCRIPTS = ("Noto Sans CJK SC", "Microsoft YaHei", "Hiragino Sans", "Arial Unicode MS")
_INSTALLED = set(font_manager.get_font_names())
AS_TYPED: dict[str, Any] = {
    "parse_math": False,
    "fontfamily": ["DejaVu Sans", *(name for name in _WIDER_SCRIPTS if name in _INSTALLED)],
}
"""Options for any text that came from a user."""
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.facecolor": "white",
    "legend.frameon": False,
}
"""For `matplotlib.rcParams.update`."""


def class_colors(n_classes: int) -> np.ndarray:
    """(n_classes, 4). Classes take them in sorted order, so each has one colour everywhere."""
    palette = to_rgba_array(_PALETTE.split())
    if n_classes <= len(palette):
        return palette[:n_classes]
    return colormaps["viridis"](np.arange(n_classes) * 0.382 % 0.95)


def shorten(value: Any, most: int = 20) -> str:
    text = " ".join(str(value).splitlines())
    return text if len(text) <= most else text[: most - 1] + "…"


def roomy(value: float) -> float:
    """The next of 1, 2, 5, 10...: a limit that holds still while a slider moves."""
    decade = 10 ** np.floor(np.log10(max(value, 1e-3)))
    return float(next(decade * step for step in (1, 2, 5, 10, np.inf) if decade * step >= value))


def label(ax: Axes, x: str | None = None, y: str | None = None, title: str | None = None) -> None:
    if x is not None:
        ax.set_xlabel(x, **AS_TYPED)
    if y is not None:
        ax.set_ylabel(y, **AS_TYPED)
    if title is not None:
        ax.set_title(title, loc="center", x=0, y=1, ha="left", fontsize=10, **AS_TYPED)


def name_ticks(
    axis: Any, places: ArrayLike, names: Iterable[Any], most: int = 20, **text: Any
) -> None:
    """Name at most 30 of the places. Ticks are slow to make, so equal ones are left alone."""
    step = max(-(-np.size(places) // 30), 1)
    ticks = np.asarray(places)[::step].tolist(), [shorten(name, most) for name in names][::step]
    formatter = axis.get_major_formatter()
    if getattr(formatter, "named_ticks", None) != ticks:
        axis.set_ticks(*ticks, **AS_TYPED, **text)
        axis.get_major_formatter().named_ticks = ticks


def name_columns(ax: Axes, names: Sequence[Any], meaning: str) -> None:
    """Names below columns 0, 1, 2... Crowded ones stand upright, in place of their `meaning`."""
    room = int(ax.bbox.width / 6.5 / len(names))
    upright = room < 8 and max(len(str(name)) for name in names) > room
    text = {"rotation": 90, "fontsize": 7} if upright else {"rotation": 0, "fontsize": 9}
    name_ticks(ax.xaxis, range(len(names)), names, 10 if upright else room, **text)
    label(ax, "" if upright else meaning)


def name_rows(ax: Axes, names: Iterable[Any]) -> None:
    """Names above rows 0, 1, 2... of bars. Unlike ticks, these are quick to change."""
    for place, name in enumerate(names):
        ax.text(
            0.01,
            place - 0.06,
            shorten(name, 40),
            fontsize=8,
            transform=ax.get_yaxis_transform(),
            **AS_TYPED,
        )
    name_ticks(ax.yaxis, [], [])
    ax.spines["left"].set_visible(False)


def bars(
    ax: Axes,
    places: ArrayLike,
    lengths: ArrayLike,
    colors: Any,
    width: float = 0.8,
    *,
    across: bool = False,
) -> None:
    """As one artist, which draws many times faster than `Axes.bar`."""
    sides = np.add.outer(places, np.array([-1, -1, 1, 1]) * width / 2)
    ends = np.multiply.outer(lengths, [0, 1, 1, 0])
    corners: Any = np.dstack([ends, sides] if across else [sides, ends])
    ax.add_collection(PolyCollection(corners, facecolors=colors, linewidths=0), autolim=False)


def legend(ax: Axes, names: Sequence[Any], marks: Sequence[dict[str, Any]], **place: Any) -> None:
    """`marks` are Line2D options. Names are set afterwards, or a leading _ would hide them."""
    texts, old = [shorten(name, 28) for name in names], ax.get_legend()
    if old is None or [text.get_text() for text in old.get_texts()] != texts:
        handles = [Line2D([], [], **mark) for mark in marks]
        new = ax.legend(handles, ["-"] * len(texts), frameon=False, fontsize=8, **place)
        for shown, text in zip(new.get_texts(), texts, strict=True):
            shown.set(text=text, **AS_TYPED)
