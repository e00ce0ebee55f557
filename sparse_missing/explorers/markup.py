"""HTML for explorers. Whatever is not `Markup` is escaped, so users' text stays text."""

import html
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

_SIGNIFICANT_DIGITS = 6  # enough to recognise a value, without the noise of binary fractions


@dataclass(frozen=True)
class Markup:
    """Text that is HTML already. It is no str, which pandas would store as plain text."""

    html: str

    def __str__(self) -> str:
        return self.html


def write(value: Any) -> str:
    """A cell's value as plain text. A missing one is blank."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        is_whole = float(value).is_integer()
        return f"{value:.15g}" if is_whole else f"{value:.{_SIGNIFICANT_DIGITS}g}"
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def percent(share: float) -> str:
    """Never 0% or 100% unless that is exact."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def escape(value: Any) -> Markup:
    return value if isinstance(value, Markup) else Markup(html.escape(write(value)))


def join(*parts: Any) -> Markup:
    return Markup("".join(escape(part).html for part in parts))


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
    if end > 0:
        style += ";min-width:2px"
    if color is not None:
        style += f";background:{to_hex(color)}"
    track = tag("span", tag("span", style=style), kind="track")
    return tag("span", track, figure, kind="bar")


def shaded(share: float, figure: str) -> Markup:
    """A figure on a ground that darkens with `share`."""
    return tag(
        "span", figure if share else quiet(figure), kind="shaded", style=f"--share:{share:.2f}"
    )


def names(values: Iterable[Any], title: str) -> pd.Index:
    """An index for `table`."""
    return pd.Index(list(values), object, name=title, tupleize_cols=False)


def table(
    frame: pd.DataFrame, *, index: bool = True, height: int = 300, is_wide: bool = False
) -> Markup:
    """All of a frame. Past `height` pixels it scrolls, and its names stay in sight.

    Text wraps to fit the page, unless the table `is_wide` and so scrolls sideways too.
    """
    headings = [frame.index.name, *frame.columns] if index else frame.columns
    head = tag("tr", *(tag("th", name) for name in headings))
    rows = []
    for name, values in zip(frame.index, frame.to_numpy(object), strict=True):
        row_name = f"<th>{escape(name)}</th>" if index else ""
        cells = "".join(f"<td>{escape(value)}</td>" for value in values)
        rows.append(Markup(f"<tr>{row_name}{cells}</tr>"))
    whole = tag("table", tag("thead", head), tag("tbody", *rows), kind="wide" if is_wide else "")
    return tag("div", whole, kind="table", style=f"max-height:{height}px")
