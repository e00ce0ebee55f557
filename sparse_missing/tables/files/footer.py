"""Totals and footnotes below a table."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from .grid import Grid
from .header import cell_kind

_MOST_FOOTNOTES = 10  # rows
_TOTAL = re.compile(r"(?i)((grand )?total[se]?|totaal|sum|summe|gesamt|合計|合计|итого):?")
_FOOTNOTE = re.compile(r"(?i)#|```|\*|(source|note)s?\b.*:|\(\d+ rows?\b")


def without_footer(grid: Grid, rows: np.ndarray, footer: object, notes: list[str]) -> np.ndarray:
    """The places of the rows, less the last `footer` or those that look like a footer."""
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
