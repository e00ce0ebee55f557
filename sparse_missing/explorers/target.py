"""The column to predict, when the user has not said."""

from typing import Any

import pandas as pd

_USUAL_TARGETS = ("class", "target", "label", "outcome", "y", "survived", "diagnosis")
_MOST_LIKELY_CLASSES = 30  # a column with more values is seldom what the user means to predict


def likely_target(frame: pd.DataFrame) -> Any:
    """A column with a target's usual name, or else the last one that looks like classes."""
    for name in frame.columns:
        if str(name).lower() in _USUAL_TARGETS:
            return name
    for name in frame.columns[::-1]:
        if 2 <= frame[name].dropna().astype(str).nunique() <= _MOST_LIKELY_CLASSES:
            return name
    return frame.columns[-1]
