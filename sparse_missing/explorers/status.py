"""The lines that name the data, give the verdict or the error, and say what is awaited."""

import ipywidgets as widgets

from ..runtime.progress import bar_html
from . import controls, markup
from .outputs import Html


class Status:
    """It is also the `Bar` on which the explorer's work shows its progress."""

    delay_seconds = 0.3

    def __init__(self) -> None:
        self.text = ""
        self._waiting_for = ""
        self.verdict_line = Html()
        self.error_line = _line("sm-error")
        self.wait_line = _line("sm-wait")
        self.notice_line = _line("sm-notice")
        self.stop_button = controls.button("Stop")
        self.back_button = controls.button("Go back")
        self._error_row = widgets.HBox([self.error_line, self.back_button])
        self.wait_row = widgets.HBox([self.wait_line, self.stop_button])
        self.wait_row.add_class("sm-waiting")
        self.widget = widgets.VBox([self._error_row, self.verdict_line, self.notice_line])
        self.widget.add_class("sm-status")
        self.clear_error()
        self.wait_for("")

    def say(self, data_name: str, verdict: str) -> None:
        self.text = verdict
        self.verdict_line.show(markup.tag("bdi", data_name, kind="data-name"), " ", verdict)

    def fail(self, message: str, can_go_back: bool) -> None:
        self.text = message
        self.error_line.show(message)
        controls.set_visible(self.back_button, can_go_back)
        controls.set_visible(self._error_row, True)

    def clear_error(self) -> None:
        self.error_line.show()
        controls.set_visible(self._error_row, False)

    def notify(self, notice: str, is_error: bool = False) -> None:
        """What a button did. It stays until the next click, or other data."""
        self.notice_line.show(markup.tag("span", notice, kind="error") if is_error else notice)

    def wait_for(self, label: str) -> None:
        """An empty label ends the wait."""
        if label != self._waiting_for or not label:
            self._waiting_for = label
            self.hide()

    def show(self, label: str, done: int, total: int | None) -> None:
        is_detail = self._waiting_for and label != self._waiting_for
        whole_label = f"{self._waiting_for} · {label}" if is_detail else label
        self.wait_line.value = bar_html(whole_label, done, total)
        controls.set_visible(self.wait_row, True)

    def hide(self) -> None:
        """The counted steps are over, but the wait may not be."""
        self.wait_line.value = bar_html(self._waiting_for, 0, None) if self._waiting_for else ""
        controls.set_visible(self.wait_row, bool(self._waiting_for))


def _line(style_class: str) -> Html:
    """Text that stays clear while the results fade."""
    line = Html()
    line.remove_class("sm-output")
    line.add_class(style_class)
    return line


def describe(error: Exception) -> str:
    """Errors about the user's input explain themselves. Others need their type."""
    is_about_input = isinstance(error, ValueError | OSError)
    return str(error) if is_about_input else f"{type(error).__name__}: {error}"
