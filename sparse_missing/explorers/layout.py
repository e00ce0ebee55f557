"""The widgets of an explorer: controls, then the status, then tabs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import ipywidgets as widgets

from . import controls
from .outputs import Picture
from .status import Status


@dataclass(frozen=True)
class Tab:
    title: str
    show: Callable[[Any], str]
    """Fills the tab's outputs from the state, and returns the verdict."""
    parts: Sequence[Any]
    """Its controls and outputs, from top to bottom."""

    @property
    def pictures(self) -> list[Picture]:
        members = (member for part in self.parts for member in controls.family(part))
        return [member for member in members if isinstance(member, Picture)]


class Layout:
    def __init__(self, above: Sequence[Any], status: Status, tabs: Sequence[Tab]) -> None:
        self.tab_bar = widgets.ToggleButtons(options=[tab.title for tab in tabs])
        self.tab_bar.add_class("sm-tabs")
        self._pages = {tab.title: widgets.VBox(list(tab.parts)) for tab in tabs}
        style_sheet = files(__package__).joinpath("style.css").read_text("utf-8")
        style = widgets.HTML(f"<style>{style_sheet}</style>", layout={"display": "none"})
        if len(tabs) > 1:
            tab_row = widgets.HBox([self.tab_bar, status.wait_row])
            tab_row.add_class("sm-tab-row")
            header = [tab_row, status.widget]
        else:
            controls.set_visible(self.tab_bar, False)
            header = [widgets.HBox([self.tab_bar, status.widget, status.wait_row])]
        self.widget = widgets.VBox([style, *above, *header, *self._pages.values()])
        self.widget.add_class("sm-explorer")
        self.turn_page()

    def turn_page(self) -> None:
        for title, page in self._pages.items():
            controls.set_visible(page, title == self.tab_bar.value)
