"""Colours, and the marks and labels that every plot shares.

Sizes and colours are given to each artist, since explorers draw on threads, where rcParams must
not be changed.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator
from numpy.typing import ArrayLike

from .text import as_typed, shorten_apart

# Petroff's ten colours (2021), chosen to stay apart under colour-vision deficiency.
_PALETTE = "#3f90da #ffa90e #bd1f01 #832db6 #94a4a2 #a96b59 #e76300 #b9ac70 #717581 #92dadd"
BLUE, ORANGE, RED = _PALETTE.split()[:3]
INK = "#222222"
FAINT = "#c8ccd0"
MARKERS = "osD^vP*Xph"
SMALL_POINTS = 8
TEXT_POINTS = 9
_TITLE_POINTS = 10
_UPRIGHT_LETTERS = 10  # of a name that stands upright below a panel
_LETTER_PIXELS = 7  # the mean width of a letter of TEXT_POINTS, at 100 dots an inch
_LEGEND_LETTERS = 25
_MOST_TICKS = 30  # more would overlap on any panel
KEEP_LIMITS: dict[str, Any] = {"scalex": False, "scaley": False}
"""Options for `Axes.plot` on a panel whose limits are set by hand."""
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "alignment": "left"}
"""Options for a legend to the right of its panel."""
STYLE: Any = {
    "font.size": TEXT_POINTS,
    "axes.titlesize": _TITLE_POINTS,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.facecolor": "white",
    "legend.frameon": False,
}
"""For `matplotlib.rcParams.update`."""


def restyle(ax: Axes) -> None:
    """Dark ink on white, whatever the user's matplotlib settings are."""
    ax.set_facecolor("white")
    ax.grid(False)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(INK)
    ax.tick_params(which="both", colors=INK, labelsize=TEXT_POINTS)
    for text in (ax.title, ax.xaxis.label, ax.yaxis.label):
        text.set(color=INK, fontsize=TEXT_POINTS)


def class_colors(n_classes: int) -> np.ndarray:
    """(n_classes, 4). Classes take them in sorted order, so each has one colour everywhere."""
    # Twenty more, in an order that changes the hue at each step. Past thirty, colours repeat.
    others = colormaps["tab20b"](np.arange(20).reshape(5, 4).T.ravel())
    palette = np.vstack([to_rgba_array(_PALETTE.split()), others])
    return palette[np.arange(n_classes) % len(palette)]


def round_limit(value: float) -> float:
    """The next of 1, 2, 5, 10...: a limit that holds still while a slider moves."""
    decade = 10.0 ** math.floor(math.log10(value)) if value > 0 else 1.0
    return next(decade * step for step in (1, 2, 5, 10) if decade * step >= value)


def label(ax: Axes, x: str | None = None, y: str | None = None, title: str | None = None) -> None:
    if x is not None:
        ax.set_xlabel(x, **as_typed(x))
    if y is not None:
        ax.set_ylabel(y, **as_typed(y))
    if title is not None:
        # The centre title, moved left: it is the one that a Canvas redraws.
        place: dict[str, Any] = {"loc": "center", "x": 0, "y": 1, "ha": "left"}
        look = {"fontsize": _TITLE_POINTS, "color": _ink(ax), **as_typed(title)}
        ax.set_title(title, **place, **look)


def _ink(ax: Axes) -> Any:
    """The colour of text on these axes, which may be the user's own dark ones."""
    return ax.xaxis.label.get_color()


def named_ticks(axis: Any) -> dict[float, str] | None:
    """The name at each tick, or None where matplotlib chooses the ticks."""
    locator = axis.get_major_locator()
    if not isinstance(locator, FixedLocator):
        return None
    places = np.asarray(locator()).tolist()
    return dict(zip(places, axis.get_major_formatter().format_ticks(places), strict=True))


def name_ticks(
    axis: Any, places: ArrayLike, names: Iterable[Any], most: int = 20, **text: Any
) -> None:
    """Name at most 30 of the places. Ticks are slow to make, so equal ones are left alone."""
    step = max(math.ceil(np.size(places) / _MOST_TICKS), 1)
    shown_places = np.asarray(places)[::step].tolist()
    shown_names = shorten_apart(names, most)[::step]
    if named_ticks(axis) != dict(zip(shown_places, shown_names, strict=True)):
        axis.set_ticks(shown_places, shown_names, **as_typed(*shown_names), **text)


def _letters_across(ax: Axes) -> int:
    return int(ax.bbox.width / _LETTER_PIXELS)


def are_crowded(ax: Axes, names: Sequence[Any]) -> bool:
    """Whether the names, side by side, would be cut too short to read."""
    longest = max(len(str(name)) for name in names)
    return _letters_across(ax) // len(names) < min(longest, _UPRIGHT_LETTERS)


def name_columns(ax: Axes, names: Sequence[Any], meaning: str) -> None:
    """Names below columns 0, 1, 2... Crowded ones stand upright, in place of their `meaning`."""
    places = range(len(names))
    if are_crowded(ax, names):
        name_ticks(ax.xaxis, places, names, _UPRIGHT_LETTERS, rotation=90, fontsize=7)
        label(ax, "")
    else:
        name_ticks(
            ax.xaxis,
            places,
            names,
            _letters_across(ax) // len(names),
            rotation=0,
            fontsize=TEXT_POINTS,
        )
        label(ax, meaning)


def name_rows(ax: Axes, names: Iterable[Any]) -> None:
    """Names above rows 0, 1, 2... of bars. Unlike ticks, these are quick to change."""
    look = {"fontsize": SMALL_POINTS, "color": _ink(ax), "transform": ax.get_yaxis_transform()}
    for place, name in enumerate(shorten_apart(names, _letters_across(ax))):
        ax.text(0.01, place - 0.06, name, **look, **as_typed(name))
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
    """`marks` are Line2D options. Legends are slow to make, so an equal one is left alone."""
    texts = shorten_apart(names, _LEGEND_LETTERS)
    old = ax.get_legend()
    if old is not None and [text.get_text() for text in old.get_texts()] == texts:
        return
    handles = [Line2D([], [], **mark) for mark in marks]
    # The names are set afterwards, as matplotlib hides one with a leading underscore.
    new = ax.legend(handles, ["-"] * len(texts), frameon=False, fontsize=SMALL_POINTS, **place)
    new.get_title().set(fontsize=SMALL_POINTS, color=_ink(ax))
    for shown, text in zip(new.get_texts(), texts, strict=True):
        shown.set(text=text, color=_ink(ax), **as_typed(text))
