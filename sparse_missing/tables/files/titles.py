"""Where a table starts: below any comments, titles and details of its export."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from ..doubts import UnclearError
from .grid import Grid
from .header import Row, cell_kind, count_header_rows, has_measure, is_complete
from .options import as_list

_TITLE_ROWS = 60  # searched for the start of the table, blank rows and comments aside
_BODY_ROWS = 24  # compared with the first row, to tell whether it holds names
_FEW_CELLS = 4  # in a table this narrow, a row with two cells filled is ordinary


@dataclass(frozen=True)
class _Head:
    """The first rows below the comments, blank ones aside, with their places in the grid."""

    rows: list[Row]
    places: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, grid: Grid, written: np.ndarray) -> "_Head":
        below_comments = written[np.searchsorted(written, grid.n_comments) :]
        places = (below_comments if len(below_comments) else written)[: _TITLE_ROWS + _BODY_ROWS]
        return cls(grid.rows_at(places), places, grid.lengths[places])

    def is_adjacent(self, row: int) -> bool:
        """Whether no blank line parts this row from the one above."""
        return bool(self.places[row] - self.places[row - 1] == 1)


def find_header(grid: Grid, written: np.ndarray, given: object) -> tuple[list[int], int]:
    """The places of the header's rows, and of the table's first row.

    `written` is the places of all rows that are not blank, and `given` the user's `header`.
    """
    if given is not None and not (isinstance(given, str) and given == "auto"):
        header = _place_header(grid, written, given)
        return header, header[0]
    head = _Head.of(grid, written)
    start = _count_titles(head)
    if sum(map(_is_data, head.rows[:start])) > 1 and not head.is_adjacent(start):
        raise _two_tables(grid, written, head.places[start])
    header = []
    if given:
        header = _detect_header(head, start) or _commented_header(
            grid, written, head.lengths[start]
        )
    if header:
        return header, header[0]
    # Without names, a sparse first row is data unless it is text alone.
    width = head.lengths[start]
    while start and head.lengths[start - 1] == width and has_measure(head.rows[start - 1]):
        start -= 1
    return [], int(head.places[start])


def _detect_header(head: _Head, start: int) -> list[int]:
    used = [at for at, cells in enumerate(zip(*head.rows[start:], strict=True)) if any(cells)]
    rows = [[row[at] for at in used] for row in head.rows]
    stop = start + count_header_rows(rows[start : start + _BODY_ROWS]) if used else start
    if stop > start and not is_complete(rows[stop - 1]):
        # A sparse row above, unlike a title, names groups of the columns.
        while start and head.is_adjacent(start) and any(rows[start - 1][1:]):
            start -= 1
    return head.places[start:stop].tolist()


def _commented_header(grid: Grid, written: np.ndarray, width: int) -> list[int]:
    """The last comment, if it has a cell for each column."""
    last = written[written < grid.n_comments][-1:]
    return last[grid.lengths[last] == width].tolist() if width > 1 else []


def _place_header(grid: Grid, written: np.ndarray, given: object) -> list[int]:
    """The rows on the user's lines. A blank line, or a comment, stands for the next row."""
    lines = as_list(given)
    last = grid.lines[written[-1]] - 1
    are_whole = all(isinstance(line, Integral) and not isinstance(line, bool) for line in lines)
    if not lines or not are_whole or not 0 <= min(lines) <= max(lines) <= last:
        message = f'header must be "auto", None, a line from 0 to {last}, or a list of them.'
        raise UnclearError(message, "header")
    is_prose = (written < grid.n_comments) & (grid.lengths[written] != grid.lengths[written[-1]])
    candidates = written[~is_prose]
    return np.unique(candidates[np.searchsorted(grid.lines[candidates] - 1, lines)]).tolist()


def _count_titles(head: _Head) -> int:
    """A title, or a detail of the export, is a row of a few cells above a table of many."""
    counts = np.array([sum(map(bool, row)) for row in head.rows])
    lower_half = slice(len(counts) // 2, None)
    usual_count = np.median(counts[lower_half])
    width = int(np.bincount(head.lengths[lower_half]).argmax())
    if usual_count <= 1:
        return 0
    is_slight = counts <= (2 if usual_count > _FEW_CELLS else 1)
    is_short = (head.lengths < width) & (counts < usual_count / 2 + 1)
    start = int(np.argmax(~is_slight & ~is_short))
    if start and _lacks_first_name(head, start - 1, width):
        return start - 1
    for below in np.flatnonzero(np.diff(head.places[:_TITLE_ROWS]) > 1) + 1:
        is_wider = counts[below] > counts[:below].max() or (head.lengths[:below] != width).all()
        if below > start and is_wider and not has_measure(head.rows[below]):
            return int(below)
    # The commas of a title may split it into any number of cells.
    while head.lengths[start] != width and _is_all_names(head.rows[start + 1 :], width):
        start += 1
    return start


def _lacks_first_name(head: _Head, place: int, width: int) -> bool:
    """R leaves out the heading of its row names, and pandas leaves it blank."""
    row = head.rows[place]
    is_left_out = head.lengths[place] == width - 1 > 1 and has_measure(head.rows[place + 1])
    is_left_blank = len(row) == 2 and not row[0]
    return is_left_out or is_left_blank


def _is_data(row: Row) -> bool:
    """A detail of the export has one number at the most."""
    return sum(cell_kind(cell) == "number" for cell in row) > 1


def _two_tables(grid: Grid, written: np.ndarray, second: int) -> UnclearError:
    line = int(grid.lines[second])
    n_below = (written >= second).sum()
    return UnclearError(
        f"a second table starts in line {line}. Give header={line - 1} for that one, or "
        f"header={grid.lines[written[0]] - 1} and footer={n_below} for the first.",
        "header",
        [line - 1],
    )


def _is_all_names(rows: list[Row], width: int) -> bool:
    """Whether the first of the rows names every column of the second."""
    if len(rows) < 2:
        return False
    return is_complete(rows[0][:width]) and not has_measure(rows[0]) and has_measure(rows[1])
