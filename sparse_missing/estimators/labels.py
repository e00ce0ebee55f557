"""What a user gives beside a table: each row's label, weight and group, and columns' costs."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ..tables.encoding import Table

MOST_CLASSES = 1000
# Grades, scores out of ten and other short scales are classes as much as measurements.
_FEWEST_MEASURED_VALUES = 20
# A measurement's tails hold values that occur once; planned classes seldom do.
_LONE_CLASS_SHARE = 0.2


def read_labels(table: Table, y: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which rows have a label, the classes, and those rows' class indices."""
    labelled, known = split_labelled(table, y)
    labels, classes = pd.factorize(known, sort=True)
    classes = np.asarray(classes, known.dtype)
    # Each class twice, or scikit-learn would add a vaguer warning to `looks_measured`.
    check_classification_targets(classes.repeat(2))
    if len(classes) > MOST_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} distinct values; the limit is {MOST_CLASSES:,} classes. "
            "Is it an identifier or a measurement?"
        )
    return labelled, classes, labels


def split_labelled(table: Table, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Which rows have a label, and those labels in their plainest type."""
    if y is None:
        raise ValueError("A classifier requires y to be passed, but the target y is None.")
    if isinstance(y, list | tuple | pd.Series):  # NumPy would turn NaN beside text into "nan"
        y = np.asarray(y, object)
    y = column_or_1d(np.asarray(y), warn=True)
    check_consistent_length(table, y)
    labelled = ~pd.isna(y)
    if not labelled.any():
        raise ValueError("Input y contains NaN in every row: no row has a label.")
    known = y[labelled]
    if known.dtype == object and pd.api.types.infer_dtype(known) != "string":
        known = np.array(known.tolist())
    return labelled, known


def looks_measured(classes: np.ndarray, labels: np.ndarray) -> bool:
    """Many numbers, which either do not count up from 0 or 1, or often occur just once."""
    if classes.dtype.kind not in "iuf" or len(classes) < _FEWEST_MEASURED_VALUES:
        return False
    counts_up = classes[0] in (0, 1) and (np.diff(classes) == 1).all()
    lone_share = np.mean(np.bincount(labels) == 1)
    return bool(not counts_up or lone_share > _LONE_CLASS_SHARE)


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """One finite weight for each row, none of them negative."""
    if sample_weight is None:
        return np.ones(n_rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    if (weights < 0).any():
        raise ValueError(f"sample_weight is negative, in row {np.argmax(weights < 0)}.")
    return np.asarray(weights)


def read_groups(groups: Any, n_rows: int) -> np.ndarray:
    """Each row's group as a whole number. A row with no group is a group of its own."""
    if isinstance(groups, str):
        raise ValueError(f"groups takes one value for each row: pass X[{groups!r}], not its name.")
    names = np.asarray(groups, object)
    if names.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"groups has shape {names.shape}, but X has {n_rows} rows.")
    numbers, distinct = pd.factorize(names.ravel())
    unnamed = numbers < 0
    numbers[unnamed] = len(distinct) + np.arange(unnamed.sum())
    return np.asarray(numbers)


def read_costs(costs: dict[Any, float], columns: pd.Index) -> np.ndarray:
    """Each column's cost, which is 1 unless it is named."""
    if unknown := [name for name in costs if name not in columns]:
        raise ValueError(f"costs names {unknown}, but the columns are {columns.tolist()}.")
    prices = np.array([costs.get(name, 1) for name in columns], float)
    if not (prices >= 0).all():
        raise ValueError(f"A cost must be zero or more; see {columns[~(prices >= 0)].tolist()}.")
    return prices
