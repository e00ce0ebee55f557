"""Columns that name a row or its subject, and so say nothing about a new one."""

import re
from typing import Any

import numpy as np
import pandas as pd

IDENTIFIER = "an identifier or free text"
ROW_COUNTER = "a row counter"
REPEATED_ID = "a repeated identifier"
_FEWEST_VALUES = 20  # with fewer distinct values, a column is an ordinary category or number
_FEWEST_SUBJECTS = 8  # likewise, for a column that is named after patients or the like

_SUBJECTS = (
    "patient|pat|pt|subject|subj|participant|respondent|person|individual|user|customer|client"
    "|student|employee|member|speaker|donor|mouse"
)
_SUBJECT_NAME = re.compile(
    rf"(?i)({_SUBJECTS})[\W_]*(id|no|nr|nbr|num|number|code|key|name)?\W*|[ps]?id|mrn|u?subjid"
)
_ID_NAME = re.compile(r"(^|[\W_])(?i:id|uuid)$|[a-z]I[Dd]$|^(?i:id)[\W_]")
_COUNTER_NAME = re.compile(
    r"(?i)|unnamed\W.*|(df_)?index|idx|level_0|_+index_level_0_+|\.\.\.1|#|n[or]\.?|obs"
    r"|row[\W_]*(names?|no|nr|num|number)?|(s|sl|sr|serial)\W*no\.?"
)
_STAND_IN_NAME = re.compile(r"(?i)x|(x|v|var|c|_c|f|col|column|field) ?[01]|0")
_DISTINCT_SHARE = 0.9  # of an identifier's cells; a few rows may have been entered twice
_COUNTER_DENSITY = 0.2  # share of a counter's numbers that is left after filtering and splitting
_COMMON_ROWS = 5  # a value in this many rows is a level that can be learnt
_COMMON_SHARE = 0.1  # of the cells; with more in such levels, the column is worth keeping
_MOST_ROWS_PER_SUBJECT = 50  # on average; with more, a value is a place or a kind
_FIXED_SHARE = 0.98  # of a subject's rows that agree on a fixed trait such as age
_FEWEST_TRAIT_VALUES = 10  # so that they do not agree by chance


def is_named_as_id(name: Any) -> bool:
    return bool(_ID_NAME.search(str(name)) or _SUBJECT_NAME.fullmatch(str(name)))


def is_named_as_subject(name: Any) -> bool:
    return bool(_SUBJECT_NAME.fullmatch(str(name)))


def fewest_values(name: Any) -> int:
    """The distinct values that a column of this name needs to be an identifier."""
    return _FEWEST_SUBJECTS if is_named_as_subject(name) else _FEWEST_VALUES


def is_named_as_counter(name: Any, place: int) -> bool:
    """Programs give an unnamed first column a stand-in name such as "x1"."""
    is_stand_in = place == 0 and _STAND_IN_NAME.fullmatch(str(name))
    return bool(is_stand_in or _COUNTER_NAME.fullmatch(str(name).strip()))


def classify_numbers(name: Any, place: int, numbers: np.ndarray) -> str | None:
    """IDENTIFIER or ROW_COUNTER if these whole numbers, without gaps or copies, are one."""
    distinct = np.unique(numbers)
    if len(distinct) <= _DISTINCT_SHARE * max(len(numbers), _FEWEST_VALUES):
        return None
    if is_named_as_id(name):
        return IDENTIFIER
    is_dense = distinct[0] >= 0 and len(distinct) >= _COUNTER_DENSITY * distinct[-1]
    if _COUNTER_NAME.fullmatch(str(name).strip()):
        return ROW_COUNTER
    is_counter = is_named_as_counter(name, place) and is_dense and len(distinct) == len(numbers)
    return ROW_COUNTER if is_counter else None


def is_free_text(codes: np.ndarray) -> bool:
    """Most cells are the only one with their value, and hardly any hold a common value."""
    rows_with_value = np.bincount(codes)[codes]
    is_mostly_unique = np.mean(rows_with_value == 1) > 0.5
    return bool(is_mostly_unique and np.mean(rows_with_value >= _COMMON_ROWS) < _COMMON_SHARE)


def repeats_like_an_id(name: Any, codes: np.ndarray, others: np.ndarray) -> bool:
    """Whether rows with one value look like one subject's: by the column's name, by standing
    together, or by sharing a trait. `others` is the other columns' cells, (n_rows, n_columns).
    """
    n_values = len(np.unique(codes))
    if n_values < fewest_values(name) or n_values > _DISTINCT_SHARE * len(codes):
        return False
    if is_named_as_subject(name):
        return True
    if len(codes) > _MOST_ROWS_PER_SUBJECT * n_values:
        return False
    n_runs = 1 + np.count_nonzero(np.diff(codes))
    return is_named_as_id(name) or n_runs == n_values or _shares_a_trait(codes, others)


def _shares_a_trait(codes: np.ndarray, others: np.ndarray) -> bool:
    order = np.argsort(codes, kind="stable")
    is_repeat = np.diff(codes[order]) == 0
    earlier = others[order[:-1][is_repeat]]
    later = others[order[1:][is_repeat]]
    is_fixed = np.mean(earlier == later, axis=0) >= _FIXED_SHARE
    commonest_shares = (
        pd.Series(trait).value_counts(normalize=True).iloc[0] for trait in others.T[is_fixed]
    )
    return any(share <= 1 / _FEWEST_TRAIT_VALUES for share in commonest_shares)
