"""Widgets in one style, and what the explorers do to any of them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import ipywidgets as widgets
import numpy as np
import traitlets
from pandas.api.types import is_list_like

from .scale import Scale

_SLIDER_WIDTH = "310px"
_SPARSITIES_PER_DECADE = 10
_BREAKING_SPACE = " \N{ZERO WIDTH SPACE}"  # ipywidgets makes an option's own spaces unbreakable


def _look(label: str, width: str) -> dict[str, Any]:
    return {
        "description": label,
        "layout": {"width": width},
        "style": {"description_width": "initial"},
    }


def slider(label: str, value: int, low: int, high: int, width: str = _SLIDER_WIDTH) -> Any:
    return widgets.IntSlider(value, min=low, max=high, **_look(label, width))


def sparsity_slider(value: float | str, lowest_power: int = -3) -> Scale:
    """One that starts at "auto" keeps it as its last stop."""
    stops = np.logspace(lowest_power, 0, 1 - lowest_power * _SPARSITIES_PER_DECADE)
    rounded: list[Any] = [float(f"{stop:.2g}") for stop in stops]
    if value == "auto":
        rounded.append("auto")
    return Scale("Sparsity", value, rounded, "{:.2g}".format)


def density_slider(value: float | str = "auto", lowest_percent: int = 0) -> Scale:
    """A share, shown and typed in per cent. One that starts at "auto" keeps it as its last stop."""
    stops: list[Any] = [percent / 100 for percent in range(lowest_percent, 101)]
    if value == "auto":
        stops.append("auto")
    return Scale("Mask density", value, stops, _write_percent, _read_percent)


def _write_percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def _read_percent(text: str) -> float:
    return float(text.removesuffix("%")) / 100


def choice(label: str, options: Iterable[Any], value: Any = None, width: str = "190px") -> Any:
    chosen = {} if value is None else {"value": value}
    control = widgets.Dropdown(options=named(options), **chosen, **_look(label, width))
    control.observe(_show_none_option, "index")
    return control


def _show_none_option(change: Any) -> None:
    """ipywidgets blanks a list whose value is None, even if that is an option with a label."""
    if change.new is None and option_values(change.owner)[:1] == [None]:
        change.owner.index = 0


def several(label: str, options: Iterable[Any], rows: int = 4, width: str = "266px") -> Any:
    return widgets.SelectMultiple(options=named(options), rows=rows, **_look(label, width))


class _ListBox(widgets.SelectMultiple):
    """Several of some long names, which wrap, under a label."""


def list_box(label: str, rows: int) -> Any:
    control = _ListBox(rows=rows, **_look(label, "260px"))
    control.add_class("sm-list")
    return control


class _HeldValue(widgets.Box):
    value = traitlets.Any(None)


def held_value() -> Any:
    """A part of the state that nothing on screen shows."""
    return _HeldValue(layout={"display": "none"})


def named(options: Iterable[Any]) -> list[tuple[str, Any]]:
    return [(str(option), option) for option in options]


def set_options(control: Any, options: Iterable[Any], none: str | None = None) -> None:
    """Replace a list's options. `none` is the label of a first option whose value is None."""
    first = [] if none is None else [(none, None)]
    labelled = named(options)
    if isinstance(control, _ListBox):
        labelled = [(label.replace(" ", _BREAKING_SPACE), value) for label, value in labelled]
    if isinstance(control, widgets.SelectMultiple):
        control.index = ()  # first: in the browser, a choice past the new end breaks the list
    control.options = first + labelled


def option_values(control: Any) -> list[Any]:
    options = getattr(control, "options", ())
    return [option[1] if isinstance(option, tuple) else option for option in options]


def offer(control: Any, options: Iterable[Any], none: str | None = None) -> None:
    """`set_options`, keeping what is chosen if it is still there."""
    options = list(options)
    values = options if none is None else [None, *options]
    chosen = control.value
    if option_values(control) != values:
        set_options(control, options, none)
        if isinstance(control, widgets.SelectMultiple):
            control.value = tuple(value for value in chosen if value in values)
        else:
            control.index = values.index(chosen) if chosen in values else 0


def tick(label: str, value: bool) -> Any:
    return widgets.Checkbox(value, description=label, indent=False, layout={"width": "auto"})


def button(label: str) -> Any:
    return widgets.Button(description=label, layout={"width": "auto", "flex": "none"})


def text_box(label: str, hint: str = "", width: str = "190px", value: str = "") -> Any:
    return widgets.Text(value, placeholder=hint, continuous_update=False, **_look(label, width))


class _PathBox(widgets.Text):
    """Enter counts as a change even if the text is the same, as the file may have been mended."""


def path_box(label: str, hint: str, width: str = "380px") -> Any:
    return _PathBox(placeholder=hint, continuous_update=False, **_look(label, width))


def upload(label: str, multiple: bool = False) -> Any:
    """style.css shows the tooltip, as the description would gain a count of files."""
    control = widgets.FileUpload(
        description=label, tooltip=label, multiple=multiple, layout={"width": "auto"}
    )
    control.add_class("sm-upload")
    return control


def row(*children: Any, align: str = "center", gap: int = 14) -> Any:
    layout = {"flex_flow": "row wrap", "align_items": align, "grid_gap": f"0 {gap}px"}
    return widgets.Box(children, layout=layout)


def side_by_side(*children: Any) -> Any:
    return widgets.HBox(children, layout={"align_items": "flex-start", "grid_gap": "0 8px"})


def folded(title: str, child: Any) -> Any:
    """Closed until the user opens it."""
    return widgets.Accordion([child], titles=[title])


def column(*children: Any, **layout: Any) -> Any:
    return widgets.VBox(children, layout=layout)


class Players:
    """A row of labelled audio players."""

    def __init__(self, *labels: str) -> None:
        layout = {"width": "215px", "height": "30px"}
        self._players = [
            widgets.Audio(format="wav", autoplay=False, loop=False, layout=layout) for _ in labels
        ]
        pairs = zip(labels, self._players, strict=True)
        self.widget = row(*(widgets.HBox([widgets.Label(name), player]) for name, player in pairs))
        self.widget.add_class("sm-output")

    def load(self, *files: bytes) -> None:
        for player, file in zip(self._players, files, strict=True):
            player.value = file


def set_visible(widget: Any, is_visible: bool) -> None:
    widget.layout.display = None if is_visible else "none"


def mark_stale(box: Any, is_stale: bool) -> None:
    """Fade the outputs in this box."""
    if is_stale:
        box.add_class("sm-stale")
    else:
        box.remove_class("sm-stale")


def watch(control: Any, callback: Callable[[], None]) -> None:
    """Call back whenever the user gives the control a value."""

    def on_message(_widget: Any, content: dict[str, Any], _buffers: Any) -> None:
        if content.get("event") == "submit":
            callback()

    control.observe(callback, "value")
    if isinstance(control, _PathBox):
        control.on_msg(on_message)


def assign(control: Any, name: str, value: Any) -> None:
    """Set a value from code, or say which values there are."""
    if isinstance(control, _PathBox):
        value = str(value)
    elif isinstance(control, widgets.SelectMultiple):
        value = tuple(value) if is_list_like(value) else (value,)
    try:
        control.value = value
    except traitlets.TraitError as error:
        options = option_values(control)
        advice = f"choose from {options}" if options else error
        raise ValueError(f"{name} cannot be {value!r}: {advice}.") from None


def empty_if_upload(control: Any) -> None:
    """So that the same files count as a change when they are given again."""
    if isinstance(control, widgets.FileUpload):
        control.value = ()


def family(widget: Any) -> Iterator[Any]:
    """The widget and all that it owns: closing a box does not close these."""
    for child in getattr(widget, "children", ()):
        yield from family(child)
    yield widget
    for name in ("layout", "style"):
        if part := getattr(widget, name, None):
            yield part


def close(widget: Any) -> None:
    for member in list(family(widget)):
        member.unobserve_all()
        member.close()
        if isinstance(getattr(member, "value", None), bytes | memoryview):
            member.value = b""
