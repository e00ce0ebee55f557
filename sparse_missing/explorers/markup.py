"""HTML for explorers. Whatever is not `Markup` is escaped, so users' text stays text."""

import html
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

_SIGNIFICANT_DIGITS = 6  # enough to recognise a value, without the noise of binary fractions


class Markup(str):
    """Text that is HTML already."""


def escape(value: Any) -> Markup:
    """A cell's value as HTML. A missing one is blank."""
    if isinstance(value, Markup):
        return value
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return Markup("")
    if isinstance(value, float | np.floating):
        is_whole = float(value).is_integer()
        return Markup(f"{value:.15g}" if is_whole else f"{value:.{_SIGNIFICANT_DIGITS}g}")
    return Markup(html.escape(str(value)))


def join(*parts: Any) -> Markup:
    return Markup("".join(map(escape, parts)))


def tag(name: str, *parts: Any, kind: str = "", style: str = "") -> Markup:
    """`kind` is a class of style.css, without its prefix."""
    attributes = f' class="sm-{kind}"' if kind else ""
    if style:
        attributes += f' style="{style}"'
    return Markup(f"<{name}{attributes}>{join(*parts)}</{name}>")


def text(*parts: Any) -> Markup:
    return tag("p", *parts)


def heading(title: str) -> Markup:
    return tag("p", title, kind="heading")


def quiet(*parts: Any) -> Markup:
    return tag("span", *parts, kind="quiet")


def notes(lines: Iterable[Any]) -> Markup:
    return tag("ul", *(tag("li", line) for line in lines))


def swatch(color: Any, name: Any) -> Markup:
    """A class's name beside its colour."""
    return join(tag("span", kind="swatch", style=f"background:{to_hex(color)}"), name)


def bar(share: float, figure: str = "", color: Any = None) -> Markup:
    """A bar from 0 to `share` of its track, then its `figure`."""
    return span(0, share, figure, color)


def span(start: float, end: float, figure: str = "", color: Any = None) -> Markup:
    """A bar between two shares of its track, then its `figure`."""
    style = f"margin-left:{start:.1%};width:{end - start:.1%}"
    if color is not None:
        style += f";background:{to_hex(color)}"
    track = tag("span", tag("span", style=style), kind="track")
    return tag("span", track, figure, kind="bar")


def shaded(share: float, figure: str) -> Markup:
    """A figure on a ground that darkens with `share`."""
    return tag("span", figure, kind="shaded", style=f"--share:{share:.2f}")


def table(frame: pd.DataFrame, *, index: bool = True, height: int = 300) -> Markup:
    """All of a frame. Past `height` pixels it scrolls, and its names stay in sight."""
    names = [frame.index.name, *frame.columns] if index else frame.columns
    head = tag("tr", *(tag("th", name) for name in names))
    rows = []
    for name, values in zip(frame.index, frame.to_numpy(object), strict=True):
        row_name = f"<th>{escape(name)}</th>" if index else ""
        cells = "".join(f"<td>{escape(value)}</td>" for value in values)
        rows.append(Markup(f"<tr>{row_name}{cells}</tr>"))
    whole = tag("table", tag("thead", head), tag("tbody", *rows))
    return tag("div", whole, kind="table", style=f"max-height:{height}px")
