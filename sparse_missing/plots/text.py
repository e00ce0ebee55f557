"""Users' text in plots: as typed, in a font that has its letters, and cut so that names differ."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

_DEFAULT_FONT = "DejaVu Sans"  # comes with matplotlib
_PLACEHOLDER_FONT = "Last Resort"  # claims every letter, and draws a box for each
_REGULAR_WEIGHT = 400


def as_typed(*texts: Any) -> dict[str, Any]:
    """Options for a matplotlib Text that shows any of these, with no markup and no boxes."""
    letters = {letter for text in map(str, texts) if not text.isascii() for letter in text}
    others = {_font_with(letter) for letter in letters} - {_DEFAULT_FONT}
    return {"fontfamily": [_DEFAULT_FONT, *sorted(others)], "parse_math": False, "usetex": False}


@cache
def _font_with(letter: str) -> str:
    """An installed font that has the letter, or else the default one."""
    script = unicodedata.name(letter, "?").split()[0]
    for font in _fonts_for(script):
        if Path(font.fname).exists() and FT2Font(font.fname).get_char_index(ord(letter)):
            return font.name
    return _DEFAULT_FONT


@cache
def _fonts_for(script: str) -> list[Any]:
    """The regular fonts, likeliest first, as opening each one takes time."""

    def rank(font: Any) -> tuple[bool, ...]:
        name = font.name.upper()
        return font.name != _DEFAULT_FONT, script not in name, "CJK" not in name, "SANS" not in name

    regular = (
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight == _REGULAR_WEIGHT
    )
    return sorted((font for font in regular if _PLACEHOLDER_FONT not in font.name), key=rank)


def shorten(value: Any, most: int = 20) -> str:
    text = " ".join(str(value).splitlines())
    return text if len(text) <= most else text[: most - 1] + "…"


def shorten_apart(names: Iterable[Any], most: int = 20) -> list[str]:
    """Each name in `most` letters. Those that would be cut alike keep the part that differs."""
    texts = [" ".join(str(name).splitlines()) for name in names]
    short = {text: shorten(text, most) for text in texts}
    for group in _cut_alike(short):
        for place, text in enumerate(group):
            # In sorted order, the name most like another is next to it.
            neighbours = group[max(place - 1, 0) : place] + group[place + 1 : place + 2]
            n_shared = max(_count_shared(text, other) for other in neighbours)
            short[text] = _skip_shared(text, n_shared, most)
    for group in _cut_alike(short):
        for number, text in enumerate(group, 1):
            suffix = f" ({number})"
            short[text] = shorten(short[text], max(most - len(suffix), 2)) + suffix
    return [short[text] for text in texts]


def _cut_alike(short: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for text in sorted(short):
        groups[short[text]].append(text)
    return [group for group in groups.values() if len(group) > 1]


def _count_shared(text: str, other: str) -> int:
    pairs = zip(text, other, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _skip_shared(text: str, n_shared: int, most: int) -> str:
    """A third of the room for the start, then from the word that differs, or else to the end."""
    n_head = most // 3
    room = most - n_head - 1
    word_start = max(text.rfind(separator, 0, n_shared) for separator in " _-") + 1
    start = word_start if n_shared - word_start < room // 2 else n_shared
    start = min(start, len(text) - room)
    return f"{text[:n_head]}…{shorten(text[start:], room)}"
