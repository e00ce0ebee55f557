"""Where the table is in a grid of cells: below any title, with or without a header."""

from typing import Any

import numpy as np
import pandas as pd

from .parsing import NUMBER_GAPS, looks_measured

_SAMPLE = 200


def find_layout(grid: pd.DataFrame, header: int | str | None, notes: list[str]) -> pd.DataFrame:
    """The rows of data, under their names. Unnamed columns are "x1", "x2" and so on."""
    present = grid.notna().to_numpy()
    filled = present & (grid.to_numpy() != "")
    counts = filled.sum(axis=1)
    if not counts.any():
        raise ValueError("it holds no cells.")
    lengths = present.sum(axis=1)
    tally = np.bincount(lengths[counts > 0])
    width = int(np.flatnonzero(tally == tally.max())[-1])
    # A title, a comment or a footnote is one or two cells in a table of many.
    usual = np.median(counts[counts > 0])
    slight = (counts <= (2 if usual > 4 else 1)) & (usual > 1) | (counts == 0)
    ragged = (lengths != width) & (counts < usual / 2 + 1) & (usual > 1)
    if header == "auto" or header is None:
        top = int(np.argmax(~slight & ~ragged))
        if header is not None and not _is_header(grid[counts > 0].loc[top:].head(_SAMPLE)):
            header = None
        if header is None:  # without names, a sparse first row is data unless it is text alone
            top = min([top, *(row for row in range(top) if _has_measure(grid.iloc[row], width))])
    elif isinstance(header, int) and not isinstance(header, bool) and 0 <= header < len(grid):
        top = header
    else:
        raise ValueError(f'header must be "auto", None or a row from 0 to {len(grid) - 1}.')
    rows = np.flatnonzero(counts > 0)
    if skipped := int((rows < top).sum()):
        notes.append(f"Skipped {skipped} line(s) above the table.")
    rows = rows[rows >= top + (header is not None)]
    blank_above = np.flatnonzero(np.diff(rows) > 1)
    last = rows[blank_above[-1] + 1 :] if len(blank_above) else rows[:0]
    if (
        0 < len(last) <= 5
        and slight[last].all()
        and not any(_has_measure(grid.iloc[r], width) for r in last)
    ):
        notes.append(f"Skipped {len(last)} line(s) below the table.")
        rows = rows[: -len(last)]
    if len(rows) > 2 and _is_total(grid.iloc[rows[-1]]):
        notes.append(f"Skipped the totals in line {rows[-1] + 1}.")
        rows = rows[:-1]
    if not len(rows):
        raise ValueError("it has a header but no rows.")

    names = [
        None if header is None or not filled[top, at] else grid.iat[top, at]
        for at in range(grid.shape[1])
    ]
    allowed = width if header is None else max(lengths[top], 1)
    if (
        header is not None
        and width == allowed + 1
        and filled[rows, -1].any()
        and grid.shape[1] == width
    ):
        names, allowed = [None, *names[:-1]], width  # R leaves its row names without a heading
    if (long := filled[rows, allowed:].any(axis=1)).any():
        row = rows[long][0]
        raise ValueError(
            f"row {row + 1} has {lengths[row]} cells, but the table has {allowed} columns. Quote "
            "text that holds the separator, or give sep= or header=."
        )
    if short := int((lengths[rows] < min(width, allowed)).sum()):
        notes.append(f"{short} row(s) end early; their last cells are gaps.")
    kept = [at for at, name in enumerate(names) if name is not None or filled[rows, at].any()]
    notes.insert(
        0,
        "No header (override with header=0)."
        if header is None
        else f"Header: line {top + 1} (override with header=).",
    )
    table = grid.iloc[rows, kept].reset_index(drop=True)
    return table.set_axis(_distinct_names([names[at] for at in kept]), axis=1)


def _has_measure(row: pd.Series, width: int) -> bool:
    return row.notna().sum() == width and any(map(looks_measured, row.dropna()))


def _is_total(row: pd.Series) -> bool:
    """The word, then nothing but numbers and at least one blank."""
    first, *rest = (str(cell).strip() for cell in row.fillna(""))
    named = first.lower().rstrip(":") in ("total", "totals", "grand total")
    return named and "" in rest and all(looks_measured(cell) for cell in rest if cell)


def _is_header(rows: pd.DataFrame) -> bool:
    """Names are text above numbers, or at least unlike every cell below them."""
    cells = rows.map(lambda cell: "" if pd.isna(cell) else str(cell).strip())
    named = cells.iloc[0][cells.iloc[0] != ""].tolist()
    if len(named) > 3 and named in ([str(i + base) for i in range(len(named))] for base in (0, 1)):
        return True
    for_names = against = 0
    for _, column in cells.items():
        first, below = column.iloc[0], [c for c in column.iloc[1:] if c.lower() not in NUMBER_GAPS]
        if first == "?":
            against += 1
        elif first.lower() in NUMBER_GAPS or not below:
            continue
        elif np.mean([looks_measured(cell) for cell in below]) > 0.8:
            if not looks_measured(first) and first not in below:
                return True
            against += 1
        elif first in below:
            against += 1
        elif len(set(below)) <= len(below) / 2:
            for_names += 1
    return for_names >= against


def _distinct_names(names: list[Any]) -> list[str]:
    seen: dict[str, None] = {}
    for place, name in enumerate(names, 1):
        base = candidate = f"x{place}" if name is None else str(name).strip()
        copy = 0
        while candidate in seen:
            copy += 1
            candidate = f"{base}.{copy}"
        seen[candidate] = None
    return list(seen)
