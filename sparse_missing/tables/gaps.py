"""The pattern of a table's gaps: which columns go missing together, and with which class."""

from typing import Any

import numpy as np
import pandas as pd

from .encoding import split_target


def gaps_by_class(frame: pd.DataFrame, target: Any) -> pd.DataFrame:
    """The share of each column's cells that is missing, (columns x classes)."""
    X, y = split_target(frame, target)
    return X.isna().groupby(y, observed=True).mean().T


def gap_patterns(frame: pd.DataFrame, target: Any = None) -> pd.DataFrame:
    """A row for each set of columns that some rows lack, and for each class that has such rows.

    `pattern` numbers the sets from the commonest, and `missing` names their columns. `share` is
    of the class's rows, or of all rows if there is no `target`. Rows with no label are left out.

    >>> gap_patterns(pd.DataFrame({"a": [1, None, None, 4], "b": [1, None, None, None]}))
       pattern missing  rows  share
    0        0  (a, b)     2   0.50
    1        1      ()     1   0.25
    2        2    (b,)     1   0.25
    """
    if target is None:
        X = pd.DataFrame(frame)
        y = pd.Series(0, X.index)
    else:
        X, y = split_target(frame, target)
    is_labelled = y.notna().to_numpy()
    patterns, pattern_of_row = _number_patterns(X.isna().to_numpy()[is_labelled])
    missing = pd.Series([tuple(X.columns[pattern]) for pattern in patterns], dtype=object)
    by_row = pd.DataFrame({"pattern": pattern_of_row, "class": y.array[is_labelled]})
    tidy = by_row.groupby(["pattern", "class"], observed=True).size().reset_index(name="rows")
    tidy.insert(1, "missing", tidy["pattern"].map(missing))
    tidy["share"] = tidy["rows"] / tidy.groupby("class", observed=True)["rows"].transform("sum")
    return tidy.drop(columns="class") if target is None else tidy


def _number_patterns(gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, commonest first, and each row's place among them."""
    packed = np.packbits(gaps, axis=1)
    distinct, places, counts = np.unique(packed, axis=0, return_inverse=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    patterns = np.unpackbits(distinct[order], axis=1, count=gaps.shape[1]).astype(bool)
    return patterns, np.argsort(order)[places.ravel()]


def gaps_together(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each ordered pair of columns that have both gaps and values.

    `rows` lack both. `correlation` is that of the two columns' gaps: 1 if they always go missing
    together, 0 if they do so independently.
    """
    is_gap = pd.DataFrame(frame).isna()
    is_gap = is_gap.loc[:, is_gap.any() & ~is_gap.all()]
    gaps = is_gap.to_numpy(float)
    both = gaps.T @ gaps
    shares = np.diag(both) / len(gaps)
    covariance = both / len(gaps) - np.outer(shares, shares)
    spreads = np.sqrt(np.diag(covariance))
    first, second = np.indices(both.shape).reshape(2, -1)
    return pd.DataFrame(
        {
            "column": is_gap.columns[first],
            "other": is_gap.columns[second],
            "rows": both.ravel().astype(int),
            "correlation": (covariance / np.outer(spreads, spreads)).ravel(),
        }
    )
