"""The error for text that can be read in more than one way."""

from collections.abc import Iterable
from typing import Any


class UnclearError(ValueError):
    """`option` is the argument of `read_table` that settles the doubt, with one of `choices`.

    `choices` is empty if they cannot be listed.
    """

    def __init__(self, message: str, option: str = "", choices: Iterable[Any] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.choices = tuple(choices)
