"""A table of raw cells as a DataFrame, with notes on all that was assumed or changed."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa

from ...runtime.threads import map_threads
from ..doubts import UnclearError
from ..wording import listed
from .cell_bytes import as_one_chunk
from .grid import RawTable, TextColumn
from .numerals import UnclearMarkError
from .options import ReadOptions
from .parsing import ParsedColumn, parse_column

_ROWS_WORTH_THREADS = 10_000  # in shorter columns the time goes to Python, which threads share
_MARK_BY_SEPARATOR = {",": ".", ";": ","}  # semicolons are used where the comma is taken
_READINGS = {
    ".": "with a decimal point",
    ",": "with a decimal comma",
    True: "with the day first",
    False: "with the month first",
}


def convert(table: RawTable, options: ReadOptions, notes: list[str]) -> pd.DataFrame:
    """Empties `table.columns` as it goes, so that text and values are not both kept."""
    names = list(table.columns)
    options.check_names(names)
    _join_chunks(table)

    def try_column(name: Any) -> ParsedColumn | UnclearError:
        try:
            column = parse_column(table.columns[name], name, options.for_column(name))
        except UnclearError as error:
            return error.with_traceback(None)
        del table.columns[name]
        return column

    is_long = any(len(column) >= _ROWS_WORTH_THREADS for column in table.columns.values())
    outcomes = map_threads(try_column, names, None if is_long else 1, "Reading columns")
    parsed: dict[Any, ParsedColumn] = {}
    doubts: dict[Any, UnclearError] = {}
    for name, outcome in zip(names, outcomes, strict=True):
        if isinstance(outcome, UnclearError):
            doubts[name] = outcome
        else:
            parsed[name] = outcome
    proven = _collect_proven(parsed.values())
    for name, doubt in doubts.items():
        choice, remark = _settle(doubt, name, proven.get(doubt.option, set()), table.sep)
        settled = options.for_column(name).settle(doubt.option, choice)
        parsed[name] = parse_column(table.columns.pop(name), name, settled)
        parsed[name].remarks += [remark] if remark else []
    pa.default_memory_pool().release_unused()

    frame = pd.DataFrame({name: parsed[name].values for name in names}, copy=False)
    if table.index is not None:
        frame.index = table.index
    notes.insert(0, _summarise(frame, list(parsed.values())))
    notes += _list_changes({name: parsed[name] for name in names})
    return frame


def _join_chunks(table: RawTable) -> None:
    """The parser's chunks share pages across columns, so they can only be given back together."""
    for name, column in table.columns.items():
        if isinstance(column, TextColumn):
            table.columns[name] = TextColumn(as_one_chunk(column.texts), column.numbers)
    pa.default_memory_pool().release_unused()


def _collect_proven(columns: Iterable[ParsedColumn]) -> dict[str, set[Any]]:
    """For `decimal` and `dayfirst`, the choices that some column's cells prove."""
    proven: dict[str, set[Any]] = {}
    for column in columns:
        for option, choice in column.shown.items():
            if choice is not None:
                proven.setdefault(option, set()).add(choice)
    return proven


def _settle(doubt: UnclearError, name: Any, proven: set[Any], sep: str | None) -> tuple[Any, str]:
    """The choice that the file's other columns prove, or that its separator implies, and why."""
    mark = doubt.mark if isinstance(doubt, UnclearMarkError) else None
    if mark == "." and sep != ";" and "," not in proven:
        return ".", ""
    if len(proven) == 1:
        [choice] = proven
        reason = "as the other columns show"
    elif mark == "," and not proven and sep in _MARK_BY_SEPARATOR:
        choice = _MARK_BY_SEPARATOR[sep]
        reason = f"as is usual with the separator {sep!r}"
    else:
        raise UnclearError(f"in column {name!r}, {doubt}", doubt.option, doubt.choices)
    other = next(other for other in doubt.choices if other != choice)
    question = str(doubt).partition(" Give ")[0]
    hint = f"override with {doubt.option}={other!r}"
    return choice, f"{question} It was read {_READINGS[choice]}, {reason} ({hint})."


def _summarise(frame: pd.DataFrame, columns: list[ParsedColumn]) -> str:
    n_gaps = sum(int(pd.isna(column.values.array).sum()) for column in columns)
    spellings = sorted(set().union(*(column.gap_spellings for column in columns)))
    written = ", ".join(repr(spelling) if spelling else "blank" for spelling in spellings)
    size = f"{len(frame):,} rows, {frame.shape[1]} columns, {n_gaps:,} gaps"
    return f"{size} (written as {written})." if written else f"{size}."


def _list_changes(columns: dict[Any, ParsedColumn]) -> list[str]:
    changed: dict[str, list[Any]] = {}
    remarks = []
    for name, column in columns.items():
        remarks += [f"Column {name!r}: {remark}" for remark in column.remarks]
        for change in column.changes:
            changed.setdefault(change, []).append(name)
    return remarks + [f"{change} in {listed(names)}." for change, names in changed.items()]
