"""Columns of numbers, which may be held as text with the odd "?" or "<0.5"."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .columns import Cells, Column, Kind, factorize, holds_text, spread
from .gap_words import is_gap_word

_TRUTH_VALUES = {"true": 1, "false": 0}
_BOUND_SIGNS = "<>≤≥= "
_CODE = re.compile(r"0\d+(\.\d+)?|\d{16,}")  # zero-padded, or too long for a float
_FEWEST_CODE_DIGITS = 5  # whole numbers all this wide, held as text, are postcodes or the like
_MOST_CODES = 12  # distinct values; a column with no more may be a code or a rating
_ROWS_PER_CODE = 4  # with fewer rows than this for each value, other values may yet come
_MOST_WORDS = 8  # distinct words among numbers; with more, the column is text
_SAMPLE_VALUES = 100  # distinct values that must look like numbers before all are parsed


@dataclass(frozen=True, eq=False)
class NumberColumn(Column):
    """`codes` are its only values, if it has few. `words` stood among its numbers, as gaps."""

    is_whole: bool = False
    codes: tuple[float, ...] = ()
    words: tuple[str, ...] = ()
    bounds: tuple[str, ...] = ()
    kind: ClassVar[Kind] = "number"

    @classmethod
    def learn(cls, name: Any, values: np.ndarray, **texts: Any) -> "NumberColumn":
        seen = values[~np.isnan(values)]
        is_whole = bool((seen == np.rint(seen)).all())
        distinct = np.unique(seen[: _SAMPLE_VALUES * _MOST_CODES])
        has_few = len(distinct) <= min(_MOST_CODES, len(seen) / _ROWS_PER_CODE)
        codes = tuple(distinct) if has_few and np.isin(seen, distinct).all() else ()
        return cls(name, is_whole=is_whole, codes=codes, **texts)

    @classmethod
    def learn_from_text(
        cls, name: Any, codes: np.ndarray, values: list[Any]
    ) -> "NumberColumn | None":
        """None unless the distinct values are measurements, but for a few words."""
        sample = [value for value in values[:_SAMPLE_VALUES] if not is_gap_word(value)]
        if np.isnan(_parse(sample)).sum() > _MOST_WORDS:
            return None
        numbers = _parse(values)
        is_number = ~np.isnan(numbers)
        texts = np.array([str(value).strip() for value in values], object)
        odd_words = [word for word in texts[~is_number] if not is_gap_word(word)]
        if len(odd_words) > min(_MOST_WORDS, is_number.sum() / _ROWS_PER_CODE):
            return None
        if not _are_measurements(texts[is_number], numbers[is_number]):
            return None
        bounds = tuple(text for text in texts[is_number] if text[0] in _BOUND_SIGNS)
        words = tuple(word for word in texts[~is_number] if word)
        return cls.learn(name, spread(numbers, codes), words=words, bounds=bounds)

    def encode(self, series: pd.Series) -> Cells:
        if series.dtype.kind in "iufb":
            numbers = series.to_numpy(float, na_value=np.nan)
            return Cells(numbers, np.isnan(numbers))
        codes, values = factorize(series)
        by_value = _parse([_TRUTH_VALUES.get(str(v).strip().lower(), v) for v in values])
        unread = [values[place] for place in np.flatnonzero(np.isnan(by_value))]
        if odd := [v for v in unread if not is_gap_word(v) and str(v).strip() not in self.words]:
            raise self.mismatch(odd)
        numbers = spread(by_value, codes)
        return Cells(numbers, np.isnan(numbers))

    def decode(self, numbers: np.ndarray) -> np.ndarray:
        return numbers

    def snap(self, numbers: np.ndarray) -> np.ndarray:
        if not self.codes:
            return np.rint(numbers) if self.is_whole else numbers
        codes = np.array(self.codes)
        nearest = codes[np.searchsorted((codes[:-1] + codes[1:]) / 2, numbers)]
        return np.where(np.isnan(numbers), np.nan, nearest)

    def decode_like(self, series: pd.Series, numbers: np.ndarray) -> Any:
        if series.dtype.kind == "b":
            return numbers > 0.5
        if series.dtype.kind in "iu":
            limits = np.iinfo(getattr(series.dtype, "numpy_dtype", np.int64))
            return [min(max(round(number), limits.min), limits.max) for number in numbers]
        held = pd.api.types.infer_dtype(series, skipna=True)
        if held == "decimal":
            exponents = (cell.as_tuple().exponent for cell in series.dropna())
            decimals = max(-min(exponents, default=0), 0)
            return [Decimal(f"{number:.{decimals}f}") for number in numbers]
        if holds_text(series):
            return [f"{number:.15g}" for number in numbers]
        return [round(number) for number in numbers] if held == "integer" else numbers


def _parse(values: list[Any]) -> np.ndarray:
    """NaN for what is no number. A result past a limit of detection counts as that limit."""
    return np.array([_parse_one(value) for value in values], float)


def _parse_one(value: Any) -> float:
    if isinstance(value, str):
        if "_" in value:  # Python alone reads 1_2 as twelve
            return np.nan
        value = value.strip().lstrip(_BOUND_SIGNS).replace("−", "-")
    try:
        return float(value)
    except (TypeError, ValueError):
        return np.nan


def _are_measurements(texts: np.ndarray, numbers: np.ndarray) -> bool:
    if not len(texts) or np.isinf(numbers).any() or any(map(_CODE.fullmatch, texts)):
        return False
    if (numbers != np.rint(numbers)).any():
        return len(np.unique(numbers)) > len(texts) / 2 and len(texts) > 2
    widths = set(map(len, texts))
    return len(texts) > _MOST_CODES and not (
        len(widths) == 1 and min(widths) >= _FEWEST_CODE_DIGITS
    )
