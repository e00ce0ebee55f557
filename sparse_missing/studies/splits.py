"""The training and test rows of each fold of a comparison."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from ..estimators.folds import NEVER_HELD_OUT, deal_folds


class Split(NamedTuple):
    """Positions among the labelled rows."""

    train: np.ndarray
    test: np.ndarray


def make_splits(
    folds: Any,
    X: pd.DataFrame,
    labelled: np.ndarray,
    labels: np.ndarray,
    units: np.ndarray,
    seed: int,
) -> list[Split]:
    """No split parts a unit: a set of rows that are copies, or of one group."""
    if isinstance(folds, Integral):
        return _dealt_splits(int(folds), labels, units, seed)
    is_splitter = hasattr(folds, "split") or isinstance(folds, Iterable)
    if isinstance(folds, str) or not is_splitter:
        raise ValueError(f"folds is a whole number or a scikit-learn splitter, not {folds!r}.")
    splits = _given_splits(check_cv(folds), X, labelled, labels, units)
    if not splits:
        raise ValueError("The splitter gave no fold with labelled rows to both train and test on.")
    return splits


def _dealt_splits(n_folds: int, labels: np.ndarray, units: np.ndarray, seed: int) -> list[Split]:
    if n_folds < 2:
        raise ValueError(f"compare needs 2 folds or more, not {n_folds}.")
    folds = deal_folds(labels, n_folds, np.random.default_rng(seed), units)
    tested = np.unique(folds[folds != NEVER_HELD_OUT])
    if len(tested) < 2:
        raise ValueError(
            "compare needs a class with 2 rows. Copies of a row, and a group's rows, count as one."
        )
    return [Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in tested]


def _given_splits(
    splitter: Any, X: pd.DataFrame, labelled: np.ndarray, labels: np.ndarray, units: np.ndarray
) -> list[Split]:
    """A splitter's folds, in which each unit goes where its first row goes.

    The splitter sees every row of X, since it may name rows by position.
    """
    all_labels = np.full(len(X), np.bincount(labels).argmax())
    all_labels[labelled] = labels
    all_units = np.full(len(X), units[0])
    all_units[labelled] = units
    _, first_rows, unit_of_row = np.unique(units, return_index=True, return_inverse=True)
    leaders = np.flatnonzero(labelled)[first_rows[unit_of_row]]
    splits = [
        Split(np.flatnonzero(np.isin(leaders, train)), np.flatnonzero(np.isin(leaders, test)))
        for train, test in splitter.split(X, all_labels, _if_used(splitter, all_units))
    ]
    return [split for split in splits if len(split.test) and len(split.train)]


def _if_used(splitter: Any, groups: np.ndarray) -> np.ndarray | None:
    """scikit-learn's own splitters warn of groups that they ignore."""
    if not type(splitter).__module__.startswith("sklearn."):
        return groups
    return groups if splitter.get_metadata_routing().consumes("split", ["groups"]) else None
