"""Widgets in one style. Users' text is never taken for markup."""

import html
from collections.abc import Iterable, Iterator
from typing import Any

import ipywidgets as widgets

_WIDE, _NARROW = "266px", "190px"


def _look(label: str, width: str) -> dict[str, Any]:
    return {
        "description": label,
        "layout": {"width": width},
        "style": {"description_width": "initial"},
    }


def slider(
    label: str, value: float, low: float, high: float, step: float = 1, readout: str = ".2f"
) -> Any:
    if all(isinstance(number, int) for number in (value, low, high, step)):
        return widgets.IntSlider(value, min=low, max=high, step=step, **_look(label, _WIDE))
    return widgets.FloatSlider(
        value, min=low, max=high, step=step, readout_format=readout, **_look(label, _WIDE)
    )


def sparsity_slider(value: float, lowest_power: int = -3) -> Any:
    return widgets.FloatLogSlider(
        value, min=lowest_power, max=0, step=0.1, readout_format=".2g", **_look("Sparsity", _WIDE)
    )


def density_slider() -> Any:
    """Whole per cents, then "auto"."""
    options = [*((f"{percent}%", percent / 100) for percent in range(101)), ("auto", "auto")]
    return widgets.SelectionSlider(
        options=options, index=len(options) - 1, **_look("Mask density", _WIDE)
    )


def choice(label: str, options: Iterable[Any], value: Any = None, width: str = _NARROW) -> Any:
    chosen = {} if value is None else {"value": value}
    return widgets.Dropdown(options=named(options), **chosen, **_look(label, width))


def several(label: str, options: Iterable[Any], rows: int = 4) -> Any:
    return widgets.SelectMultiple(options=named(options), rows=rows, **_look(label, _WIDE))


def named(options: Iterable[Any]) -> list[tuple[str, Any]]:
    return [(str(option), option) for option in options]


def tick(label: str, value: bool) -> Any:
    return widgets.Checkbox(value, description=label, indent=False, layout={"width": "auto"})


def path_box(label: str, hint: str) -> Any:
    return widgets.Text(placeholder=hint, continuous_update=False, **_look(label, "380px"))


def upload(label: str, multiple: bool = False) -> Any:
    return widgets.FileUpload(description=label, multiple=multiple, layout={"width": "170px"})


def row(*children: Any) -> Any:
    layout = {"flex_flow": "row wrap", "align_items": "center", "grid_gap": "0 14px"}
    return widgets.Box(children, layout=layout)


class Players:
    """A row of labelled audio players."""

    def __init__(self, *labels: str) -> None:
        layout = {"width": "215px", "height": "30px"}
        self._players = [
            widgets.Audio(format="wav", autoplay=False, loop=False, layout=layout) for _ in labels
        ]
        self.widget = row(
            *(
                widgets.HBox([widgets.Label(label), player])
                for label, player in zip(labels, self._players, strict=True)
            )
        )

    def load(self, *files: bytes) -> None:
        for player, file in zip(self._players, files, strict=True):
            player.value = file


class Status:
    """The verdict or an error, then a passing notice."""

    delay_seconds = 0.3

    def __init__(self) -> None:
        self.widget = widgets.HTML(layout={"min_height": "46px"})
        self.text, self._is_error = "", False

    def say(self, text: str, is_error: bool = False) -> None:
        self.text, self._is_error = text, is_error
        self.write("")

    def write(self, notice: str) -> None:
        color = "var(--jp-error-color1, #c00)" if self._is_error else "inherit"
        # MathJax skips this class, and would otherwise typeset a label between two dollar signs.
        self.widget.value = (
            f'<div class="tex2jax_ignore mathjax_ignore" style="line-height:1.45;color:{color}">'
            f"{html.escape(self.text)} <i>{html.escape(notice.strip())}</i></div>"
        )

    def show(self, label: str, done: int, total: int | None) -> None:
        self.write(f"{label}: {done} of {total or '?'}")

    def hide(self) -> None:
        self.write("")


def family(widget: Any) -> Iterator[Any]:
    """The widget and all that it owns: closing a box does not close these."""
    for child in getattr(widget, "children", ()):
        yield from family(child)
    yield widget
    yield from (
        part for part in (getattr(widget, name, None) for name in ("layout", "style")) if part
    )


def close(widget: Any) -> None:
    for member in list(family(widget)):
        member.unobserve_all()
        member.close()
