"""A slider over fixed stops, beside a box that takes any value between them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import ipywidgets as widgets
import numpy as np
import traitlets


class Scale(widgets.HBox):
    """`stops` are rising numbers, and then perhaps words such as "auto".

    The browser only ever holds a stop's index. It would round a float to its slider's step, and
    send that back over a value that code has set since.
    """

    value = traitlets.Any()

    def __init__(
        self,
        label: str,
        value: Any,
        stops: Sequence[Any],
        write: Callable[[float], str],
        read: Callable[[str], float] = float,
    ) -> None:
        self._stops = list(stops)
        self._numbers = np.array([stop for stop in stops if not isinstance(stop, str)])
        self._write = write
        self._read = read
        self.slider = widgets.IntSlider(
            description=label,
            max=len(stops) - 1,
            readout=False,
            style={"description_width": "initial"},
        )
        self.box = widgets.Text(continuous_update=False)
        super().__init__([self.slider, self.box])
        self.add_class("sm-scale")
        self.observe(self._show_value, "value")
        self.value = value
        self.slider.observe(self._on_slide, "value")
        self.box.observe(self._on_type, "value")

    @traitlets.validate("value")
    def _within_stops(self, proposal: Any) -> Any:
        value = proposal.value
        if isinstance(value, str) and value in self._stops:
            return value
        if not isinstance(value, int | float | np.number) or np.isnan(value):
            words = "".join(f" or {stop!r}" for stop in self._stops[len(self._numbers) :])
            raise traitlets.TraitError(f"give a number{words}")
        return float(np.clip(value, self._numbers[0], self._numbers[-1]))

    def _nearest_stop(self) -> int:
        if isinstance(self.value, str):
            return self._stops.index(self.value)
        return int(abs(self._numbers - self.value).argmin())

    def _text(self) -> str:
        return self.value if isinstance(self.value, str) else self._write(self.value)

    def _show_value(self, _: Any = None) -> None:
        self.slider.value = self._nearest_stop()
        self.box.value = self._text()

    def _on_slide(self, change: Any) -> None:
        if change.new != self._nearest_stop():
            self.value = self._stops[change.new]

    def _on_type(self, change: Any) -> None:
        if change.new == self._text():
            return
        typed = change.new.strip().lower().replace(",", ".")
        with suppress(ValueError, traitlets.TraitError):  # the box goes back to the value in force
            self.value = typed if typed in self._stops else self._read(typed)
        self._show_value()
