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
from .style import AS_TYPED, FAINT, INK, bars, label, name_columns, name_ticks

_TOP_DB = 55
LEVELS = ScalarMappable(Normalize(0, _TOP_DB), "magma")
"""The colour scale of spectrograms, in dB above the features' floor."""
_HERTZ = (250, 1000, 2000, 3500)


def _show(ax: Axes, colors: np.ndarray, extent: tuple[float, float, float, float]) -> None:
    ax.imshow(colors, origin="lower", aspect="auto", interpolation="none", extent=extent)


def _levels(features: np.ndarray) -> np.ndarray:
    return LEVELS.cmap(features * 10 / np.log(10) / _TOP_DB)[..., :3]


def spectrogram(
    ax: Axes,
    features: np.ndarray,
    mask: np.ndarray | None = None,
    *,
    title: str = "",
    seconds: float | None = None,
) -> None:
    """(23, n_frames) features; missing cells fade to grey. `seconds` is for a whole clip."""
    kept = np.ones(features.shape) if mask is None else mask
    colors = kept[..., None] * _levels(features) + (1 - kept[..., None]) * to_rgb(FAINT)
    _show(ax, (255 * colors).astype(np.uint8), (0, seconds or 100, -0.5, N_BANDS - 0.5))
    name_ticks(
        ax.yaxis, np.interp(_HERTZ, band_edges()[1:-1], range(N_BANDS)), np.divide(_HERTZ, 1000)
    )
    if seconds is None:
        name_ticks(ax.xaxis, (25, 50, 75), (25, 50, 75))
    label(ax, "time (s)" if seconds else "time (% of the word)", "frequency (kHz)", title)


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
    if len(words):
        strip = np.pad(_levels(words), ((0, 0), (0, 0), (1, 1), (0, 0)), constant_values=1)
        _show(ax, (255 * np.hstack(list(strip))).astype(np.uint8), (0, len(words), 0, 1))
        bars(ax, np.arange(len(words)) + 0.5, np.full(len(words), -0.08), colors, 0.945)
    for place, caption in enumerate(captions):
        ax.text(place + 0.5, -0.14, caption, ha="center", va="top", fontsize=8, **AS_TYPED)
    ax.set(xlim=(0, slots), ylim=(-0.15, 1))
    ax.set_axis_off()
    label(ax, title=title)


def heatmap(ax: Axes, table: pd.DataFrame, *, title: str = "", top: float | None = None) -> None:
    """A table of counts or per cents. A small one has its numbers written in."""
    values = table.to_numpy(float)
    shades = values / (top or values.max(initial=0) or 1)
    _show(
        ax, colormaps["Blues"](0.9 * shades), (-0.5, table.shape[1] - 0.5, -0.5, len(table) - 0.5)
    )
    if len(table) <= ax.bbox.height / 11 and table.shape[1] <= ax.bbox.width / 17:
        for row, column in np.argwhere(values > 0):
            text = f"{values[row, column]:.0f}" if values[row, column] >= 1 else "<1"
            color = "white" if shades[row, column] > 0.55 else INK
            ax.text(column, row, text, ha="center", va="center", fontsize=8, color=color)
    ax.set_ylim(len(table) - 0.5, -0.5)
    name_columns(ax, table.columns, str(table.columns.name or ""))
    name_ticks(ax.yaxis, range(len(table)), table.index, 17, fontsize=8)
    label(ax, None, str(table.index.name or ""), title)


def phase_diagram(ax: Axes, results: pd.DataFrame) -> None:
    """The result of `studies.phase_diagram`: dark where x is always recovered."""
    grid = results.pivot(index="n_active", columns="density", values="recovered")
    spans = [
        (a[0] - (a[1] - a[0]) / 2, a[-1] + (a[-1] - a[-2]) / 2) for a in (grid.columns, grid.index)
    ]
    _show(ax, colormaps["Blues"](0.85 * grid.to_numpy()), (*spans[0], *spans[1]))
    label(
        ax,
        "mask density (share of cells kept)",
        "atoms in the signal",
        "Recovered: never (white) to always",
    )
