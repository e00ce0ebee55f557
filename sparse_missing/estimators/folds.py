"""Dealing rows into folds, so that copies of a row, and rows of a group, stay together."""

from typing import Any

import numpy as np

from ..tables.encoding import as_table
from ..tables.fitting import fit_encoder
from .copies import find_units
from .labels import read_groups

NEVER_HELD_OUT = -1


def deal_table(
    X: Any, labels: np.ndarray, n_folds: int, rng: np.random.Generator, groups: Any = None
) -> np.ndarray:
    """`deal_folds` for a table as a user gives it: finds the copies, and reads the groups."""
    numbered = None if groups is None else read_groups(groups, len(labels))
    _, cells = fit_encoder(as_table(X), groups=numbered)
    return deal_folds(labels, n_folds, rng, find_units(cells, labels, numbered))


def deal_folds(
    labels: np.ndarray, n_folds: int, rng: np.random.Generator, groups: np.ndarray | None = None
) -> np.ndarray:
    """Each row's fold, stratified by class, with whole groups dealt in turn.

    A group that holds all of some class is `NEVER_HELD_OUT`, as no model could learn that class.

    >>> labels, groups = np.array([0, 0, 0, 0, 1]), np.array([7, 7, 8, 8, 9])
    >>> deal_folds(labels, 2, np.random.default_rng(0), groups).tolist()
    [1, 1, 0, 0, -1]
    """
    if groups is None:
        groups = np.arange(len(labels))
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    n_classes = labels.max() + 1
    pair_groups, pair_labels = np.divmod(np.unique(group_of_row * n_classes + labels), n_classes)
    groups_per_class = np.bincount(pair_labels)

    # A group is dealt with its rarest class, which has the most need of being spread.
    by_rarity = np.argsort(groups_per_class, kind="stable")
    rarity = np.argsort(by_rarity)
    strata = np.full(len(sizes), n_classes)
    np.minimum.at(strata, pair_groups, rarity[pair_labels])
    rarest_classes = by_rarity[strata]

    order = np.lexsort((rng.random(len(sizes)), -sizes, rarest_classes))
    folds = np.empty(len(sizes), np.intp)
    folds[order] = np.arange(len(sizes)) % n_folds
    folds[groups_per_class[rarest_classes] == 1] = NEVER_HELD_OUT
    return folds[group_of_row]
