"""Where the table is in a grid of cells: below any title, and above any totals or footnotes."""

import re
from numbers import Integral

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ..doubts import UnclearError
from ..wording import listed
from .grid import SPACES, Grid, RawTable, as_mask, distinct_names
from .header import Row, cell_kind, count_header_rows, is_complete, join_names
from .options import ReadOptions, as_list
from .parsing import without_escape

_TITLE_ROWS = 60  # searched for the start of the table, blank rows and comments aside
_BODY_ROWS = 30  # compared with the first row, to tell whether it holds names
_MOST_FOOTNOTES = 10  # rows
_TOTAL = re.compile(r"(?i)((grand )?total[se]?|totaal|sum|summe|gesamt|合計|合计|итого):?")
_FOOTNOTE = re.compile(r"(?i)#|```|\*|(source|note)s?\b.*:|\(\d+ rows?\b")


def find_table(grid: Grid, options: ReadOptions, notes: list[str]) -> RawTable:
    """The rows of data, under their names."""
    written = _written_rows(grid)
    if not len(written):
        raise ValueError("it holds no cells.")
    header, top = _find_header(grid, written, options.header)
    names = _read_names(grid, header, top, notes)
    if n_above := int((written < top).sum()):
        notes.append(f"Skipped {n_above} line(s) above the table.")
    rows = written[written > header[-1]] if header else written[written >= top]
    rows = _without_footer(grid, rows, options.footer, notes)
    rows = _without_interruptions(grid, rows, header, notes)
    if not len(rows):
        raise ValueError("it has a header but no rows.")
    names = _fit_names(grid, names, header, rows, notes)
    rows = _with_blank_rows(grid, rows, names, notes)
    columns = [column.take(rows) for column in grid.columns]
    kept = [at for at, name in enumerate(names) if name or _has_text(columns[at].texts)]
    labels = distinct_names([names[at] for at in kept], notes)
    return RawTable(dict(zip(labels, [columns[at] for at in kept], strict=True)), grid.lines[rows])


def _has_text(texts: object) -> bool:
    return bool(pc.any(pc.not_equal(pc.utf8_trim(texts, SPACES), "")).as_py())


def _written_rows(grid: Grid) -> np.ndarray:
    """All but the blank rows. A row of "" was written on purpose, as a row of gaps."""
    is_written = np.ones(len(grid), bool)
    blank = grid.find_rows([""] * len(grid.columns))
    if len(blank):
        is_written[blank] = as_mask(pc.equal(grid.columns[0].take(blank).texts, ""))
    return np.flatnonzero(is_written)


def _find_header(grid: Grid, written: np.ndarray, given: object) -> tuple[list[int], int]:
    """The places of the header's rows, and of the table's first row."""
    if given is not None and not (isinstance(given, str) and given == "auto"):
        header = _place_header(grid, written, given)
        return header, header[0]
    places = written[written >= grid.n_comments][: _TITLE_ROWS + _BODY_ROWS]
    places = places if len(places) else written
    rows = grid.rows_at(places)
    start = _count_titles(grid, places, rows)
    used = [at for at, cells in enumerate(zip(*rows[start:], strict=True)) if any(cells)]
    rows = [[row[at] for at in used] for row in rows]
    n_rows = 0 if given is None else count_header_rows(rows[start : start + _BODY_ROWS])
    header = places[start : start + n_rows].tolist()
    if header:
        names = rows[start + n_rows - 1]
        while (
            start and places[start - 1] == header[0] - 1 and _names_groups(rows[start - 1], names)
        ):
            header.insert(0, header[0] - 1)
            start -= 1
        return header, header[0]
    comments = written[written < grid.n_comments]
    width = grid.lengths[places[start]]
    if given and len(comments) and grid.lengths[comments[-1]] == width and width > 1:
        return [int(comments[-1])], int(comments[-1])
    # Without names, a sparse first row is data unless it is text alone.
    while start and grid.lengths[places[start - 1]] == width and _has_measure(rows[start - 1]):
        start -= 1
    return [], int(places[start])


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


def _count_titles(grid: Grid, places: np.ndarray, rows: list[Row]) -> int:
    """A title, or a detail of the export, is a row of a few cells above a table of many."""
    counts = np.array([sum(map(bool, row)) for row in rows])
    lengths = grid.lengths[places]
    lower = slice(len(rows) // 2, None)
    usual = np.median(counts[lower])
    width = np.bincount(lengths[lower]).argmax()
    if usual <= 1:
        return 0
    is_slight = counts <= (2 if usual > 4 else 1)
    is_short = (lengths < width) & (counts < usual / 2 + 1)
    start = int(np.argmax(~is_slight & ~is_short))
    if start and lengths[start - 1] == width - 1 > 1 and _has_measure(rows[start]):
        return start - 1  # R leaves its row names without a heading
    if len(grid.columns) == 2 and lengths[0] == 2 and not rows[0][0] and start == 1:
        return 0  # a blank first name
    for below in np.flatnonzero(np.diff(places[:_TITLE_ROWS]) > 1) + 1:
        is_wider = counts[below] > counts[:below].max() or (lengths[:below] != width).all()
        if below > start and is_wider and not _has_measure(rows[below]):
            return int(below)
    # The commas of a title may split it into any number of cells.
    while (
        lengths[start] != width and start + 2 < len(rows) and _is_all_names(rows, start + 1, width)
    ):
        start += 1
    return start


def _is_all_names(rows: list[Row], place: int, width: int) -> bool:
    cells = rows[place][:width]
    return is_complete(cells) and not _has_measure(cells) and _has_measure(rows[place + 1])


def _has_measure(row: Row) -> bool:
    return any(cell_kind(cell) in ("number", "date") for cell in row)


def _names_groups(above: Row, names: Row) -> bool:
    """Whether a sparse row completes the names below it."""
    return any(above[1:]) and not is_complete(names)


def _read_names(grid: Grid, header: list[int], top: int, notes: list[str]) -> Row:
    if not header:
        notes.insert(0, f"No header (override with header={grid.lines[top] - 1}).")
        return [""] * len(grid.columns)
    rows = [grid.row(place) for place in header]
    used = [at for at, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
    joined, source = join_names([[row[at] for at in used] for row in rows])
    lines = grid.lines[header].tolist()
    if len(lines) == 1:
        notes.insert(0, f"Header: line {lines[0]} (override with header=).")
    else:
        names_from = "joined" if source is None else f"from line {lines[source]}"
        hint = f"if only the first is a header, give header={lines[0] - 1}"
        notes.insert(0, f"Header: lines {lines}, with the names {names_from} ({hint}).")
    names = dict(zip(used, map(without_escape, joined), strict=True))
    return [names.get(at, "") for at in range(len(grid.columns))]


def _without_footer(grid: Grid, rows: np.ndarray, footer: object, notes: list[str]) -> np.ndarray:
    if footer != "auto":
        if not isinstance(footer, int) or footer < 0:
            raise ValueError(f'footer must be "auto" or a number of rows, not {footer!r}.')
        return rows[: max(len(rows) - footer, 0)]
    body = rows[: len(rows) - _count_footnotes(grid, rows)]
    if len(body) > 2 and _is_total(grid, body):
        body = body[:-1]
    if skipped := grid.lines[rows[len(body) :]].tolist():
        notes.append(f"Skipped totals or footnotes in line {skipped} (override with footer=0).")
    return body


def _count_footnotes(grid: Grid, rows: np.ndarray) -> int:
    """Footnotes are a cell or two of text, set off by a blank line or by how they begin."""
    if len(grid.columns) == 1 or len(rows) < 2:
        return 0
    n_footnotes = 0
    for count in range(1, min(_MOST_FOOTNOTES, len(rows) - 1) + 1):
        row = grid.row(rows[-count])
        cells = [cell for cell in row if cell]
        is_short = grid.lengths[rows[-count]] < grid.lengths[rows[0]]
        is_slight = len(cells) == 1 or (is_short and len(cells) <= len(row) / 2)
        if not cells or not is_slight or cell_kind(cells[0]) != "text":
            break
        is_set_off = rows[-count] - rows[-count - 1] > 1
        if is_set_off or (_FOOTNOTE.match(cells[0]) and (is_short or " " in cells[0])):
            n_footnotes = count
    return n_footnotes


def _is_total(grid: Grid, rows: np.ndarray) -> bool:
    """The word, which no other row has, and then only numbers, with a blank or a true sum."""
    row = grid.row(rows[-1])
    filled = [place for place, cell in enumerate(row) if cell]
    if not filled or not _TOTAL.fullmatch(label := row[filled[0]]):
        return False
    if any(cell_kind(row[place]) == "text" for place in filled[1:]):
        return False
    if pc.any(pc.equal(grid.columns[filled[0]].take(rows[:-1]).texts, label)).as_py():
        return False
    for place in filled[1:]:
        numbers = pd.to_numeric(grid.columns[place].take(rows).texts.to_pandas(), errors="coerce")
        if np.isclose(numbers.iloc[:-1].sum(), numbers.iloc[-1], rtol=1e-3):
            return True
    return len(filled) < len(row)


def _without_interruptions(
    grid: Grid, rows: np.ndarray, header: list[int], notes: list[str]
) -> np.ndarray:
    """Files that were joined repeat their header, and comments may stand between rows."""
    if not len(rows) or len(grid.columns) == 1:
        return rows
    is_skipped = np.zeros(len(grid), bool)
    if header and not _has_measure(names := grid.row(header[0])):
        is_skipped[grid.find_rows(names)] = True
    ragged = rows[grid.lengths[rows] != np.bincount(grid.lengths[rows]).argmax()]
    if len(ragged):
        first_cells = grid.columns[0].take(ragged).texts
        is_skipped[ragged] |= as_mask(pc.match_substring_regex(first_cells, r"^#($|[\s#])"))
    if skipped := grid.lines[rows[is_skipped[rows]]].tolist():
        notes.append(f"Skipped a comment or a repeat of the header in line {listed(skipped)}.")
    return rows[~is_skipped[rows]]


def _fit_names(
    grid: Grid, names: Row, header: list[int], rows: np.ndarray, notes: list[str]
) -> Row:
    """The names, once it is checked that no row has more cells than there are columns."""
    lengths = grid.lengths[rows]
    usual = int(np.bincount(lengths).argmax())
    width = int(grid.lengths[header].max()) if header else usual
    if width > len(grid.columns):
        message = f"its header has {width:,} cells, but its rows have {usual}."
        raise UnclearError(f"{message} Give header= or sep=.", "header")
    if width > 1 and (lengths == width + 1).all() and _has_text(grid.columns[width].texts):
        row_names = grid.columns[0].take(rows).texts
        if len(row_names.unique()) == len(rows):
            notes.append("The header is one name short, so the first column is row names, as in R.")
            return ["", *names[:-1]]
    for place in range(width, min(lengths.max(), len(grid.columns) + 1)):
        if place < len(grid.columns):
            texts = pc.utf8_trim(grid.columns[place].take(rows).texts, SPACES)
            is_long = as_mask(pc.not_equal(texts, ""))
        else:
            is_long = lengths > place
        if is_long.any():
            raise _too_long(grid, rows[is_long][0], width, rows[0] if header else None)
    if short := grid.lines[rows[lengths < min(width, usual)]].tolist():
        notes.append(f"The rows in line {listed(short)} end early; their last cells are gaps.")
    return names


def _too_long(grid: Grid, row: int, width: int, first_row: int | None) -> UnclearError:
    message = f"row {grid.lines[row]} has {grid.lengths[row]:,} cells, but the table has {width}."
    if row == first_row:
        remedy = f"If the table starts there, give header={grid.lines[row] - 1}; or else sep=."
        return UnclearError(f"{message} {remedy}", "header", [int(grid.lines[row]) - 1])
    return UnclearError(f"{message} Quote text that holds the separator, or give sep=.", "sep")


def _with_blank_rows(grid: Grid, rows: np.ndarray, names: Row, notes: list[str]) -> np.ndarray:
    """In a table of one column, a blank line is a gap. In any other it is no row."""
    spanned = np.arange(rows[0], rows[-1] + 1)
    if len(spanned) == len(rows):
        return rows
    if len(names) == 1:
        return spanned
    blank = np.setdiff1d(spanned, _written_rows(grid), assume_unique=True)
    if len(blank):
        notes.append(f"Skipped the empty rows in line {listed(grid.lines[blank].tolist())}.")
    return rows
