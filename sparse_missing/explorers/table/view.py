"""What the table explorer asks of each tab."""

from typing import Any, Protocol

from ..base import State
from ..work import Work


class View(Protocol):
    title: str
    controls: dict[str, Any]
    parts: list[Any]
    """Its controls and outputs, from top to bottom."""

    def show(self, state: State, work: Work) -> str:
        """Fill the outputs, and return the verdict."""
