"""The training and test rows of each fold of a comparison."""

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


def dealt_splits(
    labels: np.ndarray, units: np.ndarray, n_folds: Integral, seed: int
) -> list[Split]:
    """Stratified folds of whole units: sets of rows that are copies, or of one group."""
    if n_folds < 2:
        raise ValueError(f"compare needs 2 folds or more, not {n_folds}.")
    folds = deal_folds(labels, int(n_folds), np.random.default_rng(seed), units)
    return [
        Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        for fold in np.unique(folds[folds != NEVER_HELD_OUT])
    ]


def given_splits(
    splitter: Any, X: pd.DataFrame, labelled: np.ndarray, labels: np.ndarray, units: np.ndarray
) -> list[Split]:
    """A splitter's folds, in which each unit goes where its first row goes.

    The splitter sees every row of X, since it may name rows by position.
    """
    splitter = check_cv(splitter)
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
