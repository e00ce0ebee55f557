"""One column of cells as numbers, dates, times, truth values or text, with its gaps."""

import datetime
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..date_text import explain_not_dates, is_date, parse_dates
from ..gap_words import ALWAYS_GAPS
from . import gap_codes
from .cell_bytes import as_mask, content, first_bytes
from .grid import TextColumn, trim
from .limits import EXACT_WHOLE_LIMIT
from .numerals import is_number, parse_numbers
from .options import ColumnOptions
from .suspects import question_numbers

_SAMPLE_CELLS = 32  # from all parts of a column; they choose the type that all cells are tried as
_LAST_ASCII = 127
_TRUTH_VALUES = ("true", "false")
_PLAINLY_GAPS = {"na", "n/a", "nan", "#n/a", "<na>", "nat", "null", "\\n", "."}  # even when alone
_OFTEN_LEVELS = {"none", "-"}  # too common as categories to be remarked on
_CLOCK = r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?"
_DURATION = r"(-?\d+ days?,? \+?)?\d+:[0-5]\d:[0-5]\d(\.\d+)?|-?\d+ days?"
_LOOKALIKES = "[\u00a0\u2018\u2019]"  # such text looks equal to typed text, and is not
_SEPARATE_ACCENTS = "[\u0300-\u036f\u3099\u309a]"  # as macOS stores them
_SPREADSHEET_ESCAPE = r"""^(?:'('*[=+\-@](?s:.+))|="([^"]*)")$"""


@dataclass
class ParsedColumn:
    values: pd.Series
    gap_spellings: set[str] = field(default_factory=set)
    remarks: list[str] = field(default_factory=list)
    """About this column alone."""
    changes: list[str] = field(default_factory=list)
    """How it was treated, in words that many columns may share."""
    shown: dict[str, Any] = field(default_factory=dict)
    """The `decimal` or `dayfirst` that its cells prove."""


def parse_column(column: TextColumn | pd.Series, name: Any, options: ColumnOptions) -> ParsedColumn:
    """Raises UnclearError if the cells leave `decimal` or `dayfirst` open."""
    if isinstance(column, TextColumn):
        parsed = _parse_text(column, name, options)
    else:
        parsed = ParsedColumn(column.astype("category") if options.is_category else column)
    if isinstance(column, pd.Series) or parsed.values.dtype.kind in "iuf":
        parsed.values, codes = gap_codes.hide_codes(parsed.values, options.missing)
        parsed.gap_spellings |= codes
    if parsed.values.dtype.kind in "iuf":
        numbers = parsed.values.to_numpy(float, na_value=np.nan)
        parsed.remarks += question_numbers(numbers, name, options.not_missing)
    return parsed


def _parse_text(column: TextColumn, name: Any, options: ColumnOptions) -> ParsedColumn:
    texts = trim(column.texts)
    blanks = {""} - options.not_missing if texts.null_count else set()
    if "" in options.not_missing:
        texts = texts.fill_null("")
    words = gap_codes.find_gap_words(texts) - options.not_missing
    gaps = (words & ALWAYS_GAPS) | gap_codes.find_codes(texts, options.missing)
    words -= gaps

    remarks: list[str] = []
    parsed = None
    if not options.is_category:
        measured = TextColumn(gap_codes.without(texts, gaps | words), column.numbers)
        parsed = _parse_measured(measured, words, name, options, remarks)
    if parsed is None:
        parsed = _keep_as_text(gap_codes.without(texts, gaps), options.is_category)
        if unsure := sorted(word for word in words if word.lower() not in _OFTEN_LEVELS):
            remarks.append(f"{unsure} is a category here; if it is a gap, add it to missing=.")
        if texts is not column.texts and not texts.equals(column.texts):
            parsed.changes.append("Spaces around the text were removed")
    elif words:
        gaps |= words
        parsed.changes.append("Words for a gap were read as gaps (override with not_missing=)")
    parsed.gap_spellings = gaps | blanks
    parsed.remarks = remarks
    return parsed


def _sample(texts: pa.Array) -> list[str]:
    spaced = texts[:: max(len(texts) // _SAMPLE_CELLS, 1)].drop_null()
    if len(spaced) < _SAMPLE_CELLS / 4:
        spaced = texts.drop_null()[:_SAMPLE_CELLS]
    return spaced.to_pylist()


def _parse_measured(
    column: TextColumn, words: set[str], name: Any, options: ColumnOptions, remarks: list[str]
) -> ParsedColumn | None:
    """None if the cells are text. `words` were taken out of them, as they may be gaps."""
    texts = column.texts
    sample = _sample(texts)
    if not sample:
        is_empty = options.is_numeric or {word.lower() for word in words} <= _PLAINLY_GAPS
        return ParsedColumn(pd.Series(np.full(len(texts), np.nan))) if is_empty else None
    if options.is_numeric or 2 * sum(map(is_number, sample)) >= len(sample):
        return _parse_numbers(column, name, options, remarks)
    if all(text.lower() in _TRUTH_VALUES for text in sample):
        return _parse_truth_values(texts)
    if all(re.fullmatch(_DURATION, text) for text in sample):
        return _parse_times(texts)
    if 2 * sum(map(is_date, sample)) >= len(sample):
        return _parse_dates(texts, options, remarks)
    return None


def _parse_numbers(
    column: TextColumn, name: Any, options: ColumnOptions, remarks: list[str]
) -> ParsedColumn | None:
    texts = column.texts
    stored = column.numbers
    if stored is not None:
        stored = np.where(as_mask(texts.is_valid()), stored, np.nan)
        texts = pc.if_else(np.isnan(stored), texts, None)
    numbers = parse_numbers(texts, _sample(texts), name, options.decimal, options.is_numeric)
    if numbers.remark:
        remarks.append(numbers.remark)
    values = numbers.values
    if values is None:
        return None
    if stored is not None and not np.isnan(stored).all():
        if "%" in numbers.units and not options.is_numeric:
            remarks[-1] = "kept as text, since only some of its numbers have a %."
            return None
        values = np.where(np.isnan(stored), values, stored)
        is_whole = np.all((np.abs(values) < EXACT_WHOLE_LIMIT) & (values == np.rint(values)))
        values = values.astype(np.int64) if is_whole else values
    return ParsedColumn(pd.Series(values, copy=False), shown={"decimal": numbers.decimal})


def _parse_truth_values(texts: pa.Array) -> ParsedColumn | None:
    spellings = texts.unique().drop_null().to_pylist()
    if not all(text.lower() in _TRUTH_VALUES for text in spellings):
        return None
    truths = pd.Series(pd.BooleanDtype().__from_arrow__(texts.cast(pa.bool_())))
    return ParsedColumn(truths if texts.null_count else truths.astype(bool))


def _parse_times(texts: pa.Array) -> ParsedColumn | None:
    """Times of day if all cells could be, and otherwise durations."""
    encoded = texts.dictionary_encode()
    distinct = encoded.dictionary
    if pc.all(pc.match_substring_regex(distinct, f"^{_CLOCK}$")).as_py():
        times = pd.Series(map(datetime.time.fromisoformat, distinct.to_pylist()))
    elif pc.all(pc.match_substring_regex(distinct, f"^({_DURATION})$")).as_py():
        times = pd.to_timedelta(distinct.to_pandas())
    else:
        return None
    places = encoded.indices.fill_null(-1).to_numpy()
    return ParsedColumn(pd.Series(times.array.take(places, allow_fill=True)))


def _parse_dates(
    texts: pa.Array, options: ColumnOptions, remarks: list[str]
) -> ParsedColumn | None:
    dates = parse_dates(texts, options.dayfirst, options.last_year)
    if dates is not None:
        remarks += dates.remarks
        return ParsedColumn(dates.values, shown={"dayfirst": dates.dayfirst})
    remarks.append(f"kept as text, since {explain_not_dates(texts)}")
    return None


def _keep_as_text(texts: pa.Array, is_category: bool) -> ParsedColumn:
    changes = []
    initials = first_bytes(texts)
    if ((initials == ord("'")) | (initials == ord("="))).any():
        plain = pc.replace_substring_regex(texts, _SPREADSHEET_ESCAPE, r"\1\2")
        if not plain.equals(texts):
            changes.append("The marks that keep text as text in a spreadsheet were removed")
        texts = plain
    not_ascii = texts[:0]
    if content(texts).max() > _LAST_ASCII:
        not_ascii = texts.filter(pc.invert(pc.string_is_ascii(texts))).unique()
    if pc.any(pc.match_substring_regex(not_ascii, _LOOKALIKES)).as_py():
        changes.append("No-break spaces or curly apostrophes were kept as written")
    if pc.any(pc.match_substring_regex(not_ascii, _SEPARATE_ACCENTS)).as_py():
        encoded = texts.dictionary_encode()
        composed = [unicodedata.normalize("NFC", text) for text in encoded.dictionary.to_pylist()]
        texts = pc.take(composed, encoded.indices)
        changes.append("Accents stored apart from their letters were joined to them")
    values = texts.to_pandas()
    return ParsedColumn(as_category(values) if is_category else values, changes=changes)


def without_escape(text: str) -> str:
    """The text that a spreadsheet was meant to show."""
    return re.sub(_SPREADSHEET_ESCAPE, r"\1\2", text)


def as_category(texts: pd.Series, levels: list[str] | None = None) -> pd.Series:
    """Levels stay as written. Whole numbers become such if that loses nothing."""
    category = texts.astype(pd.CategoricalDtype(levels))
    written = category.cat.categories
    if not len(written) or not all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", text) for text in written):
        return category
    numbered = category.cat.rename_categories([int(text) for text in written])
    return numbered if levels else numbered.cat.reorder_categories(sorted(numbered.cat.categories))
