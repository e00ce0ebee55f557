"""The parts of an explorer that show results, and so fade when they are out of date."""

import io
from typing import Any

import ipywidgets as widgets
from PIL import Image

from . import markup
from .canvas import Canvas


class Html(widgets.HTML):
    """Text and tables."""

    def __init__(self, **layout: Any) -> None:
        super().__init__(layout=layout)
        self.add_class("sm-output")
        self.add_class("sm-html")
        # MathJax skips these classes, and would otherwise typeset text between two dollar signs.
        self.add_class("tex2jax_ignore")
        self.add_class("mathjax_ignore")

    def show(self, *parts: Any) -> None:
        self.value = str(markup.join(*parts))


class Picture(widgets.Image):
    """A canvas on screen. The explorer calls `update` once the tab has drawn on it."""

    def __init__(self, canvas: Canvas) -> None:
        width, height = canvas.size
        layout = {"width": f"{width}px", "max_width": "100%", "height": "auto", "margin": "0"}
        super().__init__(value=_blank_png(width, height), format="png", layout=layout)
        self.add_class("sm-output")
        self.canvas = canvas

    def update(self) -> None:
        self.value = self.canvas.png()

    def close(self) -> None:
        """Whoever still holds the widget no longer holds a figure."""
        super().close()
        self.canvas = None  # type: ignore[assignment]


def _blank_png(width: int, height: int) -> bytes:
    """Holds the picture's place: an image with no data shows a broken-image icon."""
    file = io.BytesIO()
    Image.new("1", (width, height)).save(file, "png", transparency=0)
    return file.getvalue()
