"""A figure that redraws in milliseconds, by painting data onto a cached background."""

import io
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from ..plots.style import named_ticks, restyle

_DPI = 100
_STAMP_BYTES = 2**24  # kept at most: a text takes a few kB, and a panel's frame a few hundred
Box = tuple[int, int, int, int]


class _ShownFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain Figure only once pyplot has started its backend."""
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=_DPI)
        return file.getvalue()


class _Stamp(NamedTuple):
    left: int
    bottom: int
    pixels: np.ndarray


class Canvas:
    """Panels are (left, top, width, height) in pixels, so that nothing moves between pictures."""

    def __init__(self, width: int, height: int, panels: dict[str, Box]) -> None:
        self.size = width, height
        self.figure = _ShownFigure((width / _DPI, height / _DPI), _DPI, facecolor="white")
        self.figure.set_layout_engine("none")
        self._agg = FigureCanvasAgg(self.figure)
        self._scratch = RendererAgg(width, height, _DPI)
        np.asarray(self._scratch.buffer_rgba())[:] = 0
        self._background: Any = None
        self._background_frames: dict[Axes, Hashable] = {}
        self._stamps: dict[Hashable, _Stamp] = {}
        self._still_subjects: dict[str, Any] = {}
        self.axes = {name: self._add_panel(box) for name, box in panels.items()}

    def _add_panel(self, box: Box) -> Axes:
        left, top, width, height = np.divide(box, self.size * 2)
        ax = self.figure.add_axes((left, 1 - top - height, width, height))
        restyle(ax)
        return ax

    def live(self, name: str) -> Axes:
        """A panel emptied of its data, to draw on again."""
        for artist in _data(self.axes[name]):
            artist.remove()
        return self.axes[name]

    def still(self, name: str, subject: Any, draw: Callable[[Axes], Any]) -> None:
        """A panel that joins the background, and is drawn again only for another `subject`."""
        if name in self._still_subjects and self._still_subjects[name] is subject:
            return
        self._still_subjects.pop(name, None)
        ax = self.axes[name]
        self._stamps.pop((ax, None), None)
        self._background_frames = {}
        ax.clear()
        restyle(ax)
        draw(ax)
        self._still_subjects[name] = subject

    def png(self) -> bytes:
        live_panels = [ax for name, ax in self.axes.items() if name not in self._still_subjects]
        moving = [artist for ax in live_panels for artist in (*_data(ax), ax.title)]
        self._paint_background(live_panels, moving)
        for artist in moving:
            if isinstance(artist, Text):
                self._stamp_text(artist)
            else:
                self.figure.draw_artist(artist)
        image = Image.fromarray(np.asarray(self._agg.buffer_rgba())).convert("RGB")
        file = io.BytesIO()
        image.save(file, "png", compress_level=1)
        return file.getvalue()

    def _paint_background(self, live_panels: list[Axes], moving: list[Any]) -> None:
        """Each panel's frame is a stamp, so that new limits in one do not redraw the others."""
        frames = {ax: _frame(ax) if ax in live_panels else None for ax in self.figure.axes}
        if frames == self._background_frames:
            self._agg.restore_region(self._background)
            return
        self.figure.draw_artist(self.figure.patch)
        for artist in moving:
            artist.set_visible(False)
        try:
            for ax, frame in frames.items():
                self._stamp(ax, (ax, frame))
        finally:
            for artist in moving:
                artist.set_visible(True)
        self._background = self._agg.copy_from_bbox(self.figure.bbox)
        self._background_frames = frames

    def _stamp_text(self, text: Text) -> None:
        """Text is the slowest thing to draw, and mostly stays the same."""
        if text.get_text():
            position = text.get_transform().transform(text.get_position())
            self._stamp(text, (text.get_text(), str(text.get_color()), *position))

    def _stamp(self, artist: Any, key: Hashable) -> None:
        """Draw the artist from the pixels that are kept under `key`, or else keep them."""
        if key not in self._stamps:
            if sum(stamp.pixels.nbytes for stamp in self._stamps.values()) > _STAMP_BYTES:
                self._stamps.clear()
            self._stamps[key] = self._make_stamp(artist)
        if self._stamps[key].pixels.size:
            renderer = self._agg.get_renderer()
            renderer.draw_image(renderer.new_gc(), *self._stamps[key])

    def _make_stamp(self, artist: Any) -> _Stamp:
        artist.draw(self._scratch)
        upright = np.asarray(self._scratch.buffer_rgba())[::-1]
        has_ink = upright.view(np.uint32)[..., 0] != 0
        rows = _span(has_ink.any(axis=1))
        columns = _span(has_ink[rows].any(axis=0))
        stamp = _Stamp(columns.start, rows.start, upright[rows, columns].copy())
        upright[rows, columns] = 0
        return stamp


def _span(is_used: np.ndarray) -> slice:
    used = np.flatnonzero(is_used)
    return slice(used[0], used[-1] + 1) if len(used) else slice(0, 0)


def _data(ax: Axes) -> list[Any]:
    return [*ax.images, *ax.collections, *ax.lines, *ax.texts]


def _frame(ax: Axes) -> Hashable:
    """All that the background shows of a panel."""
    legend = ax.get_legend()
    legend_names = [text.get_text() for text in legend.get_texts()] if legend else []
    y_ticks = named_ticks(ax.yaxis)
    y_limits = None if y_ticks == {} else ax.get_ylim()  # with no ticks, they leave no trace
    x_axis = ax.get_xlim(), ax.get_xlabel(), named_ticks(ax.xaxis)
    y_axis = y_limits, ax.get_ylabel(), y_ticks
    return repr((x_axis, y_axis, legend_names, ax.axison))
