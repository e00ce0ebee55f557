"""Users' values in messages."""

from collections.abc import Iterable
from typing import Any

_MOST_SHOWN = 5  # values in one message, so that it fits a line or two
_MOST_CHARACTERS = 60  # of one value


def listed(values: Iterable[Any], most: int = _MOST_SHOWN) -> str:
    """The first few values, as a list that can be typed into an option.

    >>> listed(range(7))
    '[0, 1, 2, 3, 4] and 2 more'
    """
    values = list(values)
    shown = [_shortened(value) for value in values[:most]]
    return f"{shown} and {len(values) - most:,} more" if len(values) > most else str(shown)


def _shortened(value: Any) -> Any:
    is_long = isinstance(value, str) and len(value) > _MOST_CHARACTERS
    return value[:_MOST_CHARACTERS] + "…" if is_long else value
