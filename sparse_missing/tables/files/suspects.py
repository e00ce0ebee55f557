"""Numbers that may stand for something else. They are left as they are, and pointed at."""

import re
from itertools import takewhile
from typing import Any

import numpy as np

_SENTINEL = re.compile(r"-?(9+[678]?|8{2,}|7{2,})(\.9+)?|-1")
_MOST_SENTINELS = 4  # at one end of a column, such as 96 to 99
_FEWEST_VALUES = 5  # distinct; with fewer, -1 and -9 are as likely to be real values
_DATE_NAME = re.compile(r"(?i)date|dob|born|birth")
_ANY_SERIAL_DAYS = (7306, 54789)  # a spreadsheet's numbers for the years 1920 to 2049
_RECENT_SERIAL_DAYS = (42005, 47483)  # 2015 to 2029: few measurements keep to so narrow a range


def question_numbers(numbers: np.ndarray, name: Any, not_missing: frozenset[str]) -> list[str]:
    """Remarks on a column of numbers."""
    low = np.fmin.reduce(numbers, initial=np.nan)
    high = np.fmax.reduce(numbers, initial=np.nan)
    earliest, latest = _ANY_SERIAL_DAYS if _DATE_NAME.search(str(name)) else _RECENT_SERIAL_DAYS
    if earliest <= low < high <= latest:
        return [
            "its numbers may be a spreadsheet's dates. If so, convert them with "
            "pandas.to_datetime(..., unit='D', origin='1899-12-30')."
        ]
    sentinels = _find_sentinels(numbers) if _is_sentinel(low) or _is_sentinel(high) else []
    if codes := [code for code in sentinels if str(code) not in not_missing]:
        hint = f"If they stand for gaps, give missing={ {name: codes} }."
        return [f"{codes} lie far from its other values. {hint}"]
    return []


def _find_sentinels(numbers: np.ndarray) -> list[int | float]:
    """Values such as -99 and 9999 that lie far from all the others."""
    distinct = np.unique(numbers[np.isfinite(numbers)])
    lowest = list(takewhile(_is_sentinel, distinct[distinct < 0][:_MOST_SENTINELS]))
    highest = list(takewhile(_is_sentinel, distinct[distinct > 9][::-1][:_MOST_SENTINELS]))
    rest = distinct[len(lowest) : len(distinct) - len(highest)]
    if len(rest) < 2:
        return []
    span = rest[-1] - rest[0]
    is_never_negative = rest[0] >= 0 and len(rest) >= _FEWEST_VALUES
    far = [value for value in lowest if is_never_negative or value < rest[0] - span]
    far += [value for value in highest if value > rest[-1] + min(span, abs(rest[-1])) / 2]
    return [int(value) if value % 1 == 0 else float(value) for value in sorted(far)]


def _is_sentinel(number: float) -> bool:
    return bool(_SENTINEL.fullmatch(f"{number:.15g}"))
