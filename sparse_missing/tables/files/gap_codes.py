"""The cells of a column that stand for gaps: well-known words, and the user's codes."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..gap_words import GAPS_AMONG_NUMBERS
from .cell_bytes import find_among

_CASES = (str.lower, str.upper, str.title, str.capitalize)
_SPELLINGS = pa.array(
    sorted({"NaN", "NaT", "-NaN", *(case(word) for word in GAPS_AMONG_NUMBERS for case in _CASES)})
)


def find_gap_words(texts: pa.Array) -> set[str]:
    """The cells that would be gaps among numbers."""
    return set(texts.take(find_among(texts, _SPELLINGS)).unique().to_pylist())


def find_codes(texts: pa.Array, codes: tuple[Any, ...]) -> set[str]:
    """The cells that spell one of the user's codes: -99 is also "-99.0" and "-99,00"."""
    if not codes:
        return set()
    patterns = [re.escape(str(code).strip()) for code in codes]
    for number in as_numbers(codes):
        whole, _, fraction = np.format_float_positional(number).partition(".")
        patterns.append(f"{whole}[.,]{fraction}0*" if fraction else rf"{whole}([.,]0*)?")
    is_code = pc.match_substring_regex(texts, f"^({'|'.join(patterns)})$")
    return set(texts.filter(is_code).unique().to_pylist())


def as_numbers(codes: tuple[Any, ...]) -> list[float]:
    """The codes that are numbers, or the plain text of one."""
    texts = [str(code).strip() for code in codes]
    is_plain = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?(e[+-]?\d+)?|inf)").fullmatch
    return [float(text) for text in texts if is_plain(text)]


def without(texts: pa.Array, words: set[str]) -> pa.Array:
    """Null in place of these cells."""
    if not words:
        return texts
    is_word = np.zeros(len(texts), bool)
    is_word[find_among(texts, pa.array(list(words), texts.type))] = True
    return pc.if_else(is_word, None, texts)


def hide_codes(series: pd.Series, codes: tuple[Any, ...]) -> tuple[pd.Series, set[str]]:
    """A typed column with gaps for the user's codes, and the codes that it held."""
    if not codes:
        return series, set()
    if series.dtype.kind == "f":
        numbers = np.array(as_numbers(codes), getattr(series.dtype, "numpy_dtype", series.dtype))
        is_code = series.isin(numbers)
    else:
        texts = series.astype(str)
        is_code = texts.isin(find_codes(pa.array(texts, pa.string(), from_pandas=True), codes))
    is_code &= series.notna()
    if not is_code.any():
        return series, set()
    hidden = series.astype("boolean" if series.dtype == bool else series.dtype).mask(is_code)
    if isinstance(hidden.dtype, pd.CategoricalDtype):
        hidden = hidden.cat.remove_categories(series[is_code].unique().tolist())
    return hidden, {str(code).removesuffix(".0") for code in series[is_code].unique()}
