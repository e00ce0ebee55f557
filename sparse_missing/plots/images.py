"""Spectrograms, and other grids of values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb

from ..speech.features import N_BANDS, band_edges
from .style import FAINT, INK, KEEP_LIMITS, SMALL_POINTS, bars, label, name_columns, name_ticks
from .text import as_typed

_TOP_DB = 55  # about the loudest cell of a word
LEVELS = ScalarMappable(Normalize(0, _TOP_DB), "magma")
"""The colour scale of spectrograms, in dB above the features' floor."""
_DB_PER_FEATURE = 10 / np.log(10)  # features are natural logarithms of power
_NAMED_HERTZ = (250, 1000, 2000, 3500)
_NAMED_PERCENTS = (25, 50, 75)
_BAND_LIMITS = (-0.5, N_BANDS - 0.5)
_OUTLINE_COLOR = "cyan"  # stands out from every colour of a spectrogram
_STRIP_HEIGHT = 0.08  # of a gallery's spectrograms
_CAPTION_DROP = 0.14  # likewise
_DARKEST_SHADE = 0.9  # of a colour map, whose very end is near black
_WHITE_TEXT_SHADE = 0.55  # ink is hard to read on anything darker
_NUMBER_PIXELS = (17, 11)  # the width and height that a cell needs for its number
_LONGEST_ROW_NAME = 17  # letters


def _show(ax: Axes, colors: np.ndarray, extent: tuple[float, float, float, float]) -> None:
    pixels = (255 * colors).astype(np.uint8)  # which matplotlib draws much faster than floats
    ax.imshow(pixels, origin="lower", aspect="auto", interpolation="none", extent=extent)


def _level_colors(features: np.ndarray) -> np.ndarray:
    return LEVELS.cmap(features * _DB_PER_FEATURE / _TOP_DB)[..., :3]


def spectrogram(
    ax: Axes,
    features: np.ndarray,
    mask: np.ndarray | None = None,
    *,
    title: str = "",
    seconds: float | None = None,
) -> None:
    """(23, n_frames) features; missing cells fade to grey. `seconds` is for a whole clip."""
    colors = _level_colors(features)
    if mask is not None:
        kept = mask[..., None]
        colors = kept * colors + (1 - kept) * to_rgb(FAINT)
    _show(ax, colors, (0, seconds or 100, *_BAND_LIMITS))
    bands = np.interp(_NAMED_HERTZ, band_edges()[1:-1], range(N_BANDS))
    name_ticks(ax.yaxis, bands, np.divide(_NAMED_HERTZ, 1000))
    if seconds is None:
        name_ticks(ax.xaxis, _NAMED_PERCENTS, _NAMED_PERCENTS)
    label(ax, "time (s)" if seconds else "time (% of the word)", "frequency (kHz)", title)


def outline(ax: Axes, start: float, end: float) -> None:
    """A frame around these times of a spectrogram."""
    bottom, top = _BAND_LIMITS
    times = [start, start, end, end, start]
    ax.plot(times, [bottom, top, top, bottom, bottom], color=_OUTLINE_COLOR, lw=1.5, **KEEP_LIMITS)


def gallery(
    ax: Axes,
    words: np.ndarray,
    captions: Sequence[str],
    colors: Any,
    *,
    slots: int = 5,
    title: str = "",
) -> None:
    """A few spectrograms side by side, each above a caption and a strip of its class's colour."""
    centres = np.arange(len(words)) + 0.5
    if len(words):
        white_sides = ((0, 0), (0, 0), (1, 1), (0, 0))
        framed = np.pad(_level_colors(words), white_sides, constant_values=1)
        _show(ax, np.hstack(list(framed)), (0, len(words), 0, 1))
        width = words.shape[2] / framed.shape[2]
        bars(ax, centres, np.full(len(words), -_STRIP_HEIGHT), colors, width)
    look: dict[str, Any] = {"ha": "center", "va": "top", "fontsize": SMALL_POINTS, "color": INK}
    for centre, caption in zip(centres, captions, strict=False):
        ax.text(centre, -_CAPTION_DROP, caption, **look, **as_typed(caption))
    ax.set(xlim=(0, slots), ylim=(-_CAPTION_DROP, 1))
    ax.set_axis_off()
    label(ax, title=title)


def heatmap(ax: Axes, table: pd.DataFrame, *, title: str = "", top: float | None = None) -> None:
    """A table of counts or per cents. A small one has its numbers written in."""
    values = table.to_numpy(float)
    n_rows, n_columns = values.shape
    shades = values / (top or values.max(initial=0) or 1)
    colors = colormaps["Blues"](_DARKEST_SHADE * shades)
    _show(ax, colors, (-0.5, n_columns - 0.5, -0.5, n_rows - 0.5))
    cell_pixels = np.divide(ax.bbox.size, (n_columns, n_rows))
    if (cell_pixels >= _NUMBER_PIXELS).all():
        for row, column in np.argwhere(values > 0):
            text = f"{values[row, column]:.0f}" if values[row, column] >= 1 else "<1"
            color = "white" if shades[row, column] > _WHITE_TEXT_SHADE else INK
            ax.text(column, row, text, ha="center", va="center", fontsize=SMALL_POINTS, color=color)
    ax.set_ylim(n_rows - 0.5, -0.5)
    name_columns(ax, table.columns, str(table.columns.name or ""))
    name_ticks(ax.yaxis, range(n_rows), table.index, _LONGEST_ROW_NAME, fontsize=SMALL_POINTS)
    label(ax, None, str(table.index.name or ""), title)


def phase_diagram(ax: Axes, results: pd.DataFrame) -> None:
    """The result of `studies.phase_diagram`: dark where x is always recovered."""
    grid = results.pivot(index="n_active", columns="density", values="recovered")
    colors = colormaps["Blues"](_DARKEST_SHADE * grid.to_numpy())
    _show(ax, colors, (*_outer_edges(grid.columns), *_outer_edges(grid.index)))
    title = "Recovered: never (white) to always"
    label(ax, "mask density (share of cells kept)", "atoms in the signal", title)


def _outer_edges(centres: pd.Index) -> tuple[float, float]:
    steps = np.diff(centres)
    return centres[0] - steps[0] / 2, centres[-1] + steps[-1] / 2
