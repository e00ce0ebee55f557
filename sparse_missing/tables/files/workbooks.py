"""One sheet of an Excel or OpenDocument workbook, as the spreadsheet shows it."""

import io
import re
import zipfile
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ...runtime.interrupts import check_interrupt
from ...runtime.threads import map_threads
from ..doubts import UnclearError
from .grid import Grid, RawTable, TextColumn, cell_text
from .layout import find_table
from .limits import MOST_OBJECT_CELLS, check_shape
from .options import ReadOptions
from .writing import AUTHOR

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]* )?r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_BLOCK_BYTES = 2**22  # of a sheet's XML, scanned at a time
_MOST_BLANK_CELLS = 2_000_000  # in a nearly empty sheet; the reader stores every one
_NEARLY_EMPTY_SHARE = 0.01  # of the cells filled; no real table is as sparse
_TIME_AS_TEXT = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d.*|-?\d+ days \+?\d\d:.*")


@dataclass(frozen=True)
class _Extent:
    """From A1 to the last row and column that hold a value."""

    n_rows: int
    n_columns: int
    n_filled: int
    corner: str = ""


def read_workbook(content: bytes, options: ReadOptions, notes: list[str]) -> RawTable:
    """The sheet that `options` names, or else the visible one with the most cells."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    candidates = (visible or names) if options.sheet is None else [_name(options.sheet, names)]
    extents = {name: _measure(book, archive, name) for name in candidates}
    chosen = max(extents, key=lambda name: extents[name].n_filled)
    if options.sheet is None and len(names) > 1:
        notes.append(f"Sheet: {chosen!r}, the largest visible of {names} (override with sheet=).")
    _check_extent(extents[chosen], chosen)

    is_open_document = archive is not None and "content.xml" in archive.namelist()
    sheet = book.get_sheet_by_name(chosen, load_merged_cells=not is_open_document)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    if not rows:
        raise UnclearError(f"sheet {chosen!r} is empty. The sheets are {names}.", "sheet", names)
    if _is_as_we_wrote_it(archive) and isinstance(options.header, str) and len(rows) > 1:
        table = _read_exactly(rows, options)
    else:
        _fill_merged(rows, [] if is_open_document else sheet.merged_cell_ranges, notes)
        by_column = zip(*rows, strict=True)
        columns = map_threads(TextColumn.from_cells, by_column, 1, "Reading the sheet")
        grid = Grid(columns, np.full(len(rows), len(columns)), np.arange(1, len(rows) + 1))
        table = find_table(grid, options, notes)
    table.sheets = names
    table.sheet = chosen
    return table


def _name(sheet: int | str, names: list[str]) -> str:
    if sheet in names:
        return str(sheet)
    if isinstance(sheet, int | np.integer) and -len(names) <= sheet < len(names):
        return names[sheet]
    raise UnclearError(f"there is no sheet {sheet!r}. Give sheet= one of {names}.", "sheet", names)


def _measure(book: CalamineWorkbook, archive: zipfile.ZipFile | None, name: str) -> _Extent:
    """An .xlsx sheet is measured before it is loaded: one far cell can take all the memory."""
    if archive is None or "xl/workbook.xml" not in archive.namelist():
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        last_row, last_column = sheet.end or (-1, -1)
        return _Extent(last_row + 1, last_column + 1, sheet.height * sheet.width)
    letters: set[bytes] = set()
    n_rows = 0
    n_filled = 0
    with archive.open(_sheet_path(archive, name)) as file:
        unfinished = b""
        while block := file.read(_BLOCK_BYTES):
            finished, mark, unfinished = (unfinished[-_BLOCK_BYTES:] + block).rpartition(b">")
            cells = _FILLED_CELL.findall(finished + mark)
            letters.update(column for column, _ in cells)
            n_rows = max([n_rows, *(int(row) for _, row in cells)])
            n_filled += len(cells)
            check_interrupt()
    last = max(letters, key=lambda column: (len(column), column), default=b"").decode()
    return _Extent(n_rows, _column_number(last), n_filled, f"{last}{n_rows}")


def _column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = len(ascii_uppercase) * number + ascii_uppercase.index(letter) + 1
    return number


def _sheet_path(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = next(sheet.attrib for sheet in sheets if sheet.get("name") == name)
    link_id = next(value for key, value in attributes.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _check_extent(extent: _Extent, name: str) -> None:
    n_cells = extent.n_rows * extent.n_columns
    is_nearly_empty = extent.n_filled < _NEARLY_EMPTY_SHARE * n_cells
    if extent.corner and is_nearly_empty and n_cells > _MOST_BLANK_CELLS:
        raise ValueError(
            f"sheet {name!r} reaches to {extent.corner} but is nearly empty, and the limit for "
            f"that is {_MOST_BLANK_CELLS:,} cells. Delete the stray cells far from the table."
        )
    check_shape(extent.n_rows, extent.n_columns, MOST_OBJECT_CELLS)


def _fill_merged(rows: list[list[Any]], ranges: list[Any], notes: list[str]) -> None:
    """A merged cell's value holds for all that it covers, unless it is a title."""
    n_filled = 0
    for (top, left), (bottom, right) in ranges:
        if top >= len(rows) or left >= len(rows[top]):
            continue
        if right > left and sum(cell != "" for cell in rows[top]) == 1:
            continue
        value = rows[top][left]
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = [value] * len(row[left : right + 1])
        n_filled += 1
    if n_filled:
        notes.append(f"{n_filled} merged cell(s) gave their value to each cell that they cover.")


def _is_as_we_wrote_it(archive: zipfile.ZipFile | None) -> bool:
    """Spreadsheets put their user's name there when they save."""
    if archive is None or "docProps/core.xml" not in archive.namelist():
        return False
    return f"lastModifiedBy>{AUTHOR}<".encode() in archive.read("docProps/core.xml")


def _read_exactly(rows: list[list[Any]], options: ReadOptions) -> RawTable:
    """`write_table` puts the names first, and stores as text only what was text."""
    columns: dict[Any, TextColumn | pd.Series] = {}
    for title, *cells in zip(*rows, strict=True):
        name = cell_text(title) or ""
        column = TextColumn.from_cells(cells)
        given = [cell for cell in cells if cell != ""]
        is_text = all(isinstance(c, str) and not _TIME_AS_TEXT.fullmatch(c) for c in given)
        is_kept = given and is_text and name not in options.numeric
        columns[name] = column.texts.to_pandas() if is_kept else column
    return RawTable(columns, np.arange(2, len(rows) + 1))
