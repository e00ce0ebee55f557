"""Which of a table's first rows name its columns."""

import re
from collections import Counter
from dataclasses import dataclass

from ..date_text import is_date
from ..gap_words import is_gap_word
from .numerals import is_number

_MOST_HEADER_ROWS = 4  # such as groups, names, descriptions and units
_MOST_COLUMNS = 40  # judged; more add time and no certainty
_MEASURED_SHARE = 0.8  # of a column's cells; the rest may be typing errors
_FEWEST_NUMBERED = 4  # cells that count up; fewer above whole numbers may be data
_YEAR = re.compile(r"(1[89]|2[01])\d\d")
Row = list[str]


@dataclass(frozen=True)
class _Body:
    """The cells of one column that lie below the row in question, gaps aside."""

    cells: list[str]
    kind: str

    @classmethod
    def of(cls, cells: list[str], kinds: list[str]) -> "_Body":
        counts = Counter(kind for kind in kinds if kind != "gap")
        kind, count = counts.most_common(1)[0] if counts else ("gap", 0)
        given = [cell for cell, its_kind in zip(cells, kinds, strict=True) if its_kind != "gap"]
        return cls(given, kind if count >= _MEASURED_SHARE * counts.total() else "text")

    @property
    def is_measured(self) -> bool:
        return self.kind in ("number", "date")


def cell_kind(cell: str) -> str:
    if is_gap_word(cell):
        return "gap"
    if is_number(cell):
        return "number"
    return "date" if is_date(cell) else "text"


def has_measure(row: Row) -> bool:
    return any(cell_kind(cell) in ("number", "date") for cell in row)


def count_header_rows(rows: list[Row]) -> int:
    """How many of the rows, from the first, are names, units or descriptions."""
    rows = [rows[0], *(row for row in rows[1:] if row != rows[0] or has_measure(row))]
    rows = [row[:_MOST_COLUMNS] for row in rows]
    kinds = [[cell_kind(cell) for cell in row] for row in rows]

    def below(place: int) -> list[_Body]:
        cells = zip(*rows[place + 1 :], strict=True)
        their_kinds = zip(*kinds[place + 1 :], strict=True)
        return [_Body.of(list(c), list(k)) for c, k in zip(cells, their_kinds, strict=True)]

    for last in range(min(_MOST_HEADER_ROWS, len(rows) - 1) - 1, 0, -1):
        if "number" in kinds[last] and not any(map(_YEAR.fullmatch, rows[last])):
            continue
        body = below(last)
        is_named = _has_names(rows[0], body) or not is_complete(rows[0])
        if is_named and all(_is_subheader(row, rows[0], body) for row in rows[1 : last + 1]):
            return last + 1
    if len(rows) == 1:
        return int("number" not in kinds[0])
    return int(_has_names(rows[0], below(0)))


def is_complete(row: Row) -> bool:
    """Whether the row could name every column by itself."""
    return all(row) and len(set(row)) == len(row)


def _count_words(row: Row, body: list[_Body]) -> tuple[int, int]:
    """Among measured columns, the row's cells that are unlike those below, and those alike."""
    unlike = 0
    alike = 0
    for cell, column in zip(row, body, strict=True):
        if column.is_measured and cell and cell != "-":
            is_alike = cell_kind(cell) in (column.kind, "gap") or cell in column.cells
            alike += is_alike
            unlike += not is_alike
    return unlike, alike


def _count_recurring(row: Row, body: list[_Body]) -> int:
    pairs = zip(row, body, strict=True)
    return sum(
        cell == "?" or cell in column.cells for cell, column in pairs if column.kind == "text"
    )


def _has_names(row: Row, body: list[_Body]) -> bool:
    """Names are text above numbers, or at least unlike every cell below them."""
    if _is_years(row, body) or _is_numbering(row, body):
        return True
    unlike, alike = _count_words(row, body)
    recurring = _count_recurring(row, body)
    if unlike:
        return unlike >= alike or not recurring
    return _count_new_levels(row, body) >= alike + recurring


def _count_new_levels(row: Row, body: list[_Body]) -> int:
    """Among columns of a few repeated values, the row's cells that are none of them."""
    return sum(
        column.kind == "text" and cell not in column.cells and _repeats(column.cells)
        for cell, column in zip(row, body, strict=True)
        if not is_gap_word(cell)
    )


def _repeats(cells: list[str]) -> bool:
    return len(set(cells)) <= len(cells) / 2


def _is_years(row: Row, body: list[_Body]) -> bool:
    """Years in order, above numbers that are mostly not years."""
    places = [place for place, cell in enumerate(row) if cell_kind(cell) == "number"]
    years = [row[place] for place in places]
    if not years or not all(map(_YEAR.fullmatch, years)) or not is_complete(years):
        return False
    below = [cell for place in places for cell in body[place].cells]
    if len(years) == 1 and any(map(_is_count, below)):  # one such number may be chance
        return False
    is_year = [bool(_YEAR.fullmatch(cell)) for cell in below]
    return years in (sorted(years), sorted(years, reverse=True)) and 2 * sum(is_year) < len(is_year)


def _is_numbering(row: Row, body: list[_Body]) -> bool:
    """The 0, 1, 2 that pandas gives unnamed columns. A few such numbers may be chance."""
    names = [cell for cell in row if cell]
    numberings = ([str(first + place) for place in range(len(names))] for first in (0, 1))
    below = [cell for name, column in zip(row, body, strict=True) if name for cell in column.cells]
    return names in numberings and (
        len(names) >= _FEWEST_NUMBERED or not any(map(_is_count, below))
    )


def _is_count(cell: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,9}", cell))


def _is_subheader(row: Row, first: Row, body: list[_Body]) -> bool:
    """A further row of names or units. A row of data with a word for a number is not one."""
    if _is_years(row, body):
        return not is_complete(first)
    if re.fullmatch("[-=]+", "".join(row)):  # a rule under the names, or "no unit" throughout
        return any(column.is_measured for column in body)
    if not first[0] and cell_kind(row[0]) == "text" and not any(row[1:]):  # the index's name
        return len(row) > 2
    unlike, alike = _count_words(row, body)
    if alike or not unlike or _count_recurring(row, body):
        return False
    if not is_complete(first[1:]) or not row[0] or any('{"' in cell for cell in row):
        return True
    words = {cell for cell, column in zip(row, body, strict=True) if column.is_measured and cell}
    is_unit = any(re.fullmatch(r"[(\[].*[)\]]|.*\?", word) for word in words)
    return len(words) > 1 or is_unit or _count_new_levels(row, body) > 1


def join_names(rows: list[Row]) -> tuple[Row, int | None]:
    """The names, and which row gave them if one was enough.

    Otherwise each name is joined to those above it. A group's name covers the blanks to its right.
    """
    for place, row in enumerate(rows):
        if is_complete(row) or len(rows) == 1:
            return row, place
    spread = [_spread_right(row, rows[-1]) for row in rows[:-1]]
    columns = zip(*spread, rows[-1], strict=True)
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in columns], None


def _spread_right(groups: Row, names: Row) -> Row:
    spread = groups[:1]
    for group, name in zip(groups[1:], names[1:], strict=True):
        spread.append(group or (spread[-1] if name else ""))
    return spread
