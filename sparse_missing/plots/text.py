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
    """Each name in `most` letters. Those that would be cut alike lose their shared start."""
    texts = [" ".join(str(name).splitlines()) for name in names]
    alike = defaultdict(set)
    for text in texts:
        alike[shorten(text, most)].add(text)
    short: dict[str, str] = {}
    for cut, group in alike.items():
        members = sorted(group)
        shared = _shared_start(members, most)
        if len(members) == 1 or not shared:
            short |= dict.fromkeys(members, cut)
        else:
            ends = shorten_apart([text[shared:] for text in members], max(most - 1, 2))
            short |= {text: "…" + end for text, end in zip(members, ends, strict=True)}
    return [short[text] for text in texts]


def _shared_start(texts: list[str], most: int) -> int:
    """How many letters to drop. The word in which the texts part is kept whole if it fits."""
    agreeing = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    shared = "".join(letters[0] for letters in agreeing)
    word_start = max(shared.rfind(separator) for separator in " _-") + 1
    return word_start if len(shared) - word_start < most // 2 else len(shared)
