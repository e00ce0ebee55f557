"""The reader's options, as controls."""

import ast
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import ipywidgets as widgets
import traitlets

VALUE_OPTIONS = (
    "decimal", "dayfirst", "last_year", "missing", "not_missing", "categorical", "numeric",
)  # fmt: skip
"""Those that say what cells mean, and so hold for later files of the same study too."""
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def _literal(text: str) -> Any:
    """A Python value such as None, 2 or [0, 1], or else the text itself."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def _separator(text: str) -> Any:
    return _NAMED_SEPARATORS.get(text, _literal(text))


def _values(text: str) -> Any:
    """A list between commas, which stays text so that 007 keeps its zeros, or Python's own form."""
    if text[0] in "[({\"'":
        return _literal(text)
    return [value.strip() for value in text.split(",")]


class _Option(NamedTuple):
    parse: Callable[[str], Any]
    hint: str
    pixels: int
    suggestions: Sequence[str] = ()


_OPTIONS = {
    "sheet": _Option(_literal, "name", 160),
    "header": _Option(_literal, "0 is line 1", 160, ["0", "1", "2", "[0, 1]", "None"]),
    "footer": _Option(_literal, "rows", 125, ["0", "1", "2"]),
    "sep": _Option(_separator, "", 105, [",", ";", "tab", "space", "|"]),
    "quote": _Option(_literal, "", 115, ['"', "'", '""']),
    "encoding": _Option(_literal, "", 180, ["utf-8", "utf-16", "cp1252", "cp1251", "gb18030"]),
    "decimal": _Option(_literal, "", 130, [".", ","]),
    "dayfirst": _Option(_literal, "True: 25/03", 180, ["True", "False"]),
    "last_year": _Option(_literal, "for 25/03/55", 190),
    "missing": _Option(_values, "such as -99, UNK", 220),
    "not_missing": _Option(_values, "such as NA", 220),
    "categorical": _Option(_values, "columns of codes", 280),
    "numeric": _Option(_values, "columns of numbers", 280),
}


class OptionBox(widgets.HBox):
    """One argument of `read_table`, typed as its messages give it. Blank means the default."""

    value = traitlets.Any("auto")

    def __init__(self, name: str) -> None:
        option = _OPTIONS[name]
        self._parse = option.parse
        self.box = widgets.Combobox(
            description=f"{name}=",
            placeholder=option.hint,
            options=option.suggestions,
            continuous_update=False,
            layout={"width": f"{option.pixels}px"},
            style={"description_width": "initial"},
        )
        super().__init__([self.box])
        self.box.observe(self._on_type, "value")
        self.observe(self._show_value, "value")

    def _typed_value(self) -> Any:
        return self._parse(self.box.value.strip()) if self.box.value.strip() else "auto"

    def _on_type(self, change: Any) -> None:
        if change.new != self._text():
            self.value = self._typed_value()

    def _show_value(self, _: Any) -> None:
        if repr(self._typed_value()) != repr(self.value):
            self.box.value = self._text()

    def _text(self) -> str:
        return "" if _is_auto(self.value) else repr(self.value)


def option_boxes() -> dict[str, OptionBox]:
    return {name: OptionBox(name) for name in _OPTIONS}


def chosen_options(boxes: dict[str, Any]) -> dict[str, Any]:
    return {name: box.value for name, box in boxes.items() if not _is_auto(box.value)}


def clear_options(boxes: dict[str, Any]) -> None:
    for box in boxes.values():
        box.value = "auto"
