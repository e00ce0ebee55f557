"""ARFF as Weka reads it. SciPy's reader refuses text and accents, and misreads spaces."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...runtime.progress import progress
from ..gap_words import is_gap_word
from ..wording import listed
from .grid import RawTable, distinct_names
from .limits import MOST_OBJECT_CELLS, check_shape
from .parsing import as_category

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_PHRASE = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%](?:[^,{{}}%]*[^\s,{{}}%])?")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[0-3][0-7]{2}|.)")
_CONTROL_CHARACTERS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
_NUMBER_TYPES = ("numeric", "real", "integer")
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d",
    "D": "%j", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "EEEE": "%A",
    "E": "%a", "Z": "%z", "X": "%z", "z": "%Z",
}  # fmt: skip


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    details: list[str]
    """The levels of a nominal attribute, or the format of a date."""

    @property
    def zero(self) -> str | None:
        """The value that a sparse row leaves out."""
        if self.kind == "nominal" and self.details:
            return self.details[0]
        return "0" if self.kind in _NUMBER_TYPES else None


def read_arff(text: bytes, notes: list[str]) -> RawTable:
    head, *body = re.split(r"(?im)^[ \t]*@data\b", text.decode(), maxsplit=1)
    declarations = re.findall(r"(?ims)^[ \t]*@attribute\s(.*?)(?=^[ \t]*@|\Z)", head)
    if not body or not declarations:
        raise ValueError("an ARFF file needs @attribute lines and a @data line.")
    attributes = [_read_attribute(declaration) for declaration in declarations]
    check_shape(body[0].count("\n"), len(attributes), MOST_OBJECT_CELLS)
    zeros = [attribute.zero for attribute in attributes]
    rows = {}
    weights = []
    for line, row in enumerate(progress(body[0].split("\n"), "Reading"), head.count("\n") + 1):
        if _split(row):
            rows[line], weight = _read_row(row, zeros, line)
            weights.append(weight)
    if not rows:
        raise ValueError("it has a header but no rows.")
    names = distinct_names([attribute.name for attribute in attributes], notes)
    lines = np.array(list(rows))
    by_column = zip(names, attributes, zip(*rows.values(), strict=True), strict=True)
    table = RawTable(
        {name: _convert(a, cells, lines, notes) for name, a, cells in by_column}, lines
    )
    if set(weights) != {1.0}:
        table.attrs["weights"] = weights
        notes.append('The rows have weights, which are in frame.attrs["weights"].')
    return table


def _split(text: str, token: re.Pattern[str] = _TOKEN) -> list[str]:
    return [word for word in token.findall(text) if word[0] != "%"]


def _unquote(word: str) -> str:
    is_quoted = len(word) > 1 and word[0] in "'\"" and word[-1] == word[0]
    return _ESCAPE.sub(_unescape, word[1:-1]) if is_quoted else word


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    if len(code) == 1:
        return _CONTROL_CHARACTERS.get(code, code)
    return chr(int(code[1:], 16) if code[0] == "u" else int(code, 8))


def _read_attribute(declaration: str) -> _Attribute:
    name, kind, *details = [*_split(declaration), "", ""]
    name = _unquote(name)
    if kind == "{" and "}" in details:
        levels = dict.fromkeys(map(_unquote, details[: details.index("}")]))
        return _Attribute(name, "nominal", list(levels))
    if kind.lower() not in (*_NUMBER_TYPES, "string", "date"):
        raise ValueError(
            f"attribute {name!r} has the type {kind!r}. Numeric, nominal, string and date "
            "attributes can be read."
        )
    return _Attribute(name, kind.lower(), [_unquote(word) for word in details if word])


def _read_row(row: str, zeros: list[str | None], line: int) -> tuple[list[str | None], float]:
    """The values, with None for a gap, and the row's weight."""
    words = _split(row)
    weight = 1.0
    if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
        weight = float(words[-2])
        words = words[:-3]
    if words[0] == "{":
        return _read_sparse_row(words, zeros, line), weight
    if len(words) > len(zeros):
        words = _split(row, _PHRASE)  # many files leave the spaces in a value unquoted
    if len(words) != len(zeros):
        raise ValueError(f"line {line} has {len(words)} values for {len(zeros)} attributes.")
    return [_value(word) for word in words], weight


def _read_sparse_row(words: list[str], zeros: list[str | None], line: int) -> list[str | None]:
    places = words[1:-1:2]
    are_places = all(place.isdecimal() and int(place) < len(zeros) for place in places)
    if words[-1] != "}" or len(words) % 2 or not are_places:
        raise ValueError(f"line {line} is not pairs of an attribute's number and a value.")
    values = zeros.copy()
    for place, word in zip(places, words[2:-1:2], strict=True):
        values[int(place)] = _value(word)
    return values


def _value(word: str) -> str | None:
    return None if word == "?" else _unquote(word)


def _convert(
    attribute: _Attribute, cells: tuple[Any, ...], lines: np.ndarray, notes: list[str]
) -> pd.Series:
    if attribute.kind == "string":
        return pd.Series(cells)
    texts = pd.Series(cells, dtype=object)
    if attribute.kind == "nominal":
        declared = set(attribute.details)
        if extra := [level for level in texts.dropna().unique() if level not in declared]:
            notes.append(f"Column {attribute.name!r}: {listed(extra)} are not among its levels.")
        return as_category(texts, attribute.details + extra)
    if attribute.kind == "date":
        values = _parse_dates(texts, attribute.details)
    else:
        values = pd.to_numeric(texts, errors="coerce")
        if values.dtype.kind == "f":  # as Python rounds them, which pandas does not
            values = texts.where(values.notna(), np.nan).astype(float)
    for row in np.flatnonzero(values.isna() & texts.notna()):
        if not is_gap_word(texts[row]):
            raise ValueError(
                f"in line {lines[row]}, {texts[row]!r} does not fit the {attribute.kind} "
                f"attribute {attribute.name!r}. If it is a gap, write it as ?."
            )
    return values


def _parse_dates(texts: pd.Series, details: list[str]) -> pd.Series:
    if not details:
        return pd.to_datetime(texts, format="ISO8601", errors="coerce")
    form = re.sub(r"'([^']*)'|([A-Za-z])\2*", _strptime_field, details[0])
    return pd.to_datetime(texts, format=form, errors="coerce", utc="%z" in form.lower())


def _strptime_field(field: re.Match[str]) -> str:
    if field[2] is None:
        return field[1] or "'"
    return _JAVA_DATE_FIELDS.get(field[0]) or _JAVA_DATE_FIELDS.get(field[2], field[0])
