"""A figure that redraws in milliseconds, by painting data onto a cached background."""

import io
from collections.abc import Callable, Hashable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from ..plots.style import STYLE

_BACKGROUNDS_KEPT, _STAMPS_KEPT = 8, 300
Box = tuple[int, int, int, int]


class Canvas:
    """Panels are (left, top, width, height) in pixels, so that nothing moves between pictures."""

    def __init__(self, width: int, height: int, panels: dict[str, Box]) -> None:
        self.figure = Figure((width / 100, height / 100), 100, facecolor="white")
        self._agg = FigureCanvasAgg(self.figure)
        self._backgrounds: dict[Hashable, Any] = {}
        self._stamps: dict[Hashable, tuple[int, int, np.ndarray]] = {}
        self._blank = RendererAgg(width, height, 100)
        self._still: dict[str, Any] = {}
        self.axes: dict[str, Axes] = {}
        with self.style():
            for name, (left, top, wide, high) in panels.items():
                box = left / width, 1 - (top + high) / height, wide / width, high / height
                self.axes[name] = self.figure.add_axes(box)

    @staticmethod
    def style() -> Any:
        """Our own, whatever the user's matplotlib settings are."""
        defaults = matplotlib.rcParamsDefault
        ours = ("axes.", "text.", "font.", "xtick.", "ytick.", "legend.", "lines.")
        changed = {
            k: v
            for k, v in dict.items(defaults)
            if k.startswith(ours) and dict.get(matplotlib.rcParams, k) != v
        }
        return matplotlib.rc_context(changed | STYLE)

    def live(self, name: str) -> Axes:
        """A panel emptied of its data, to draw on again."""
        for artist in _data(self.axes[name]):
            artist.remove()
        return self.axes[name]

    def still(self, name: str, subject: Any, draw: Callable[[Axes], Any]) -> None:
        """A panel that joins the background, and is drawn again only for another `subject`."""
        if name not in self._still or self._still[name] is not subject:
            self.axes[name].clear()
            draw(self.axes[name])
            self._still[name] = subject
            self._backgrounds.clear()

    def png(self) -> bytes:
        panels = [ax for name, ax in self.axes.items() if name not in self._still]
        moving = [artist for ax in panels for artist in (*_data(ax), ax.title)]
        frames = tuple(map(_frame, panels))
        background = self._backgrounds.pop(frames, None)
        if background is None:
            for artist in moving:
                artist.set_visible(False)
            try:
                self._agg.draw()
            finally:
                for artist in moving:
                    artist.set_visible(True)
            background = self._agg.copy_from_bbox(self.figure.bbox)
        self._backgrounds[frames] = background
        if len(self._backgrounds) > _BACKGROUNDS_KEPT:
            del self._backgrounds[next(iter(self._backgrounds))]
        self._agg.restore_region(background)
        for artist in moving:
            (self._stamp if isinstance(artist, Text) else self.figure.draw_artist)(artist)
        file = io.BytesIO()
        Image.fromarray(np.asarray(self._agg.buffer_rgba())).convert("RGB").save(
            file, "png", compress_level=1
        )
        return file.getvalue()

    def _stamp(self, text: Text) -> None:
        """Text is the slowest thing to draw, and mostly stays the same, so its pixels are kept."""
        if not text.get_text():
            return
        key = text.get_text(), *text.get_transform().transform(text.get_position())
        if key not in self._stamps:
            if len(self._stamps) > _STAMPS_KEPT:
                self._stamps.clear()
            text.draw(self._blank)
            box = text.get_window_extent(self._blank).padded(3).extents
            left, bottom, right, top = np.maximum(box, 0).astype(int)
            pixels = np.asarray(self._blank.buffer_rgba())[::-1][bottom:top, left:right]
            self._stamps[key] = left, bottom, pixels.copy()
            pixels[:] = 0
        renderer = self._agg.get_renderer()
        renderer.draw_image(renderer.new_gc(), *self._stamps[key])


def _data(ax: Axes) -> list[Any]:
    return [*ax.images, *ax.collections, *ax.lines, *ax.texts]


def _frame(ax: Axes) -> Hashable:
    """All that the background shows of a panel."""
    legend = ax.get_legend()
    names = [text.get_text() for text in legend.get_texts()] if legend else []
    ticks = [
        getattr(axis.get_major_formatter(), "named_ticks", None) for axis in (ax.xaxis, ax.yaxis)
    ]
    limits = ax.get_xlim(), ticks[1] == ([], []) or ax.get_ylim()
    return repr((limits, ax.get_xlabel(), ax.get_ylabel(), names, ticks))
