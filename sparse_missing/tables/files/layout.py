"""Where the table is in a grid of cells: below any title, and above any totals or footnotes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..doubts import UnclearError
from ..wording import listed
from .cell_bytes import as_mask
from .footer import without_footer
from .grid import SPACES, Grid, RawTable, distinct_names
from .header import Row, has_measure, join_names
from .options import ReadOptions
from .parsing import without_escape
from .titles import find_header


def find_table(grid: Grid, options: ReadOptions, notes: list[str]) -> RawTable:
    """The rows of data, under their names."""
    written = _written_rows(grid)
    if not len(written):
        raise ValueError("it holds no cells.")
    header, top = find_header(grid, written, options.header)
    names = _read_names(grid, header, top, notes)
    if n_above := int((written < top).sum()):
        first = listed(filter(None, grid.row(written[0])))
        notes.append(f"Skipped {n_above} line(s) above the table, starting with {first}.")
    rows = written[written > header[-1]] if header else written[written >= top]
    rows = without_footer(grid, rows, options.footer, notes)
    rows = _without_interruptions(grid, rows, header, notes)
    if not len(rows):
        raise ValueError("it has a header but no rows.")
    names = _fit_names(grid, names, header, rows, notes)
    rows = _with_blank_rows(grid, rows, names, notes)
    columns = [column.take(rows) for column in grid.columns]
    kept = [at for at, name in enumerate(names) if name or _has_text(columns[at].texts)]
    labels = distinct_names([names[at] for at in kept], notes)
    named = zip(labels, kept, strict=True)
    return RawTable({label: columns[at] for label, at in named}, grid.lines[rows], grid.sep)


def _has_text(texts: pa.Array) -> bool:
    return bool(pc.any(pc.not_equal(pc.utf8_trim(texts, SPACES), "")).as_py())


def _written_rows(grid: Grid) -> np.ndarray:
    """All but the blank rows. A row of "" was written on purpose, as a row of gaps."""
    is_written = np.ones(len(grid), bool)
    blank = grid.find_rows([""] * len(grid.columns))
    if len(blank):
        is_written[blank] = as_mask(pc.equal(grid.columns[0].take(blank).texts, ""))
    return np.flatnonzero(is_written)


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


def _without_interruptions(
    grid: Grid, rows: np.ndarray, header: list[int], notes: list[str]
) -> np.ndarray:
    """Files that were joined repeat their header, and comments may stand between rows."""
    if not len(rows) or len(grid.columns) == 1:
        return rows
    is_skipped = np.zeros(len(grid), bool)
    if header and not has_measure(names := grid.row(header[0])):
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
    n_named = max((place + 1 for place, name in enumerate(names) if name), default=width)
    if short := grid.lines[rows[lengths < n_named]].tolist():
        if grid.sep == " ":
            raise UnclearError(
                f"line {short[0]} has too few cells, and with spaces as the separator it is "
                "unclear which are blank. Write them as ?, or give sep=.",
                "sep",
            )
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
