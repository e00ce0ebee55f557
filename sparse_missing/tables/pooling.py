"""Rare levels of a category, pooled by the class that they point to.

As in target encoding, a training row is pooled by the labels of other folds alone. Otherwise a
level seen once would give away its own row's class.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .category_columns import MOST_LEVELS, CategoryColumn, level_key
from .columns import spread

_FOLDS = 10  # so that a training row is pooled on nine tenths of what a later row is
_FEWEST_ROWS = 30  # a level with this many can be learnt by itself
_MOST_SINGLE_LEVELS = 100  # the rest of MOST_LEVELS is for pools
_STRENGTHS = 5  # pools for each class, from a weak sign of it to a sure one
_PRIOR_ROWS = 1.0  # weight of the class shares in a level's profile


def pool_rare_levels(
    name: Any, codes: np.ndarray, values: list[Any], labels: np.ndarray, units: np.ndarray
) -> tuple[CategoryColumn, np.ndarray]:
    """The column and its training cells. Rows with the same number in `units` share a fold."""
    counts = np.bincount(codes[codes >= 0], minlength=len(values))
    n_single = min(int((counts >= _FEWEST_ROWS).sum()), _MOST_SINGLE_LEVELS)
    column = CategoryColumn.learn(name, codes, values, n_single)
    keys = [level_key(value) for value in values]
    cells = spread([column.places[key] for key in keys], codes)
    is_rare = np.isnan(cells) & (codes >= 0)

    prior = np.bincount(labels) / len(labels)
    rare_codes = codes[is_rare]
    rare_labels = labels[is_rare]
    folds = np.random.default_rng(0).permutation(units.max() + 1)[units[is_rare]] % _FOLDS
    pool_of_row = np.empty(len(rare_codes), np.intp)
    for fold in range(_FOLDS):
        others = folds != fold
        pools = _choose_pools(rare_codes[others], rare_labels[others], len(values), prior)
        pool_of_row[~others] = pools[rare_codes[~others]]
    pool_of_value = _choose_pools(rare_codes, rare_labels, len(values), prior)

    # A pool gets a level only if training rows show what it is worth.
    is_usable = (pool_of_row >= 0) & np.isin(pool_of_row, pool_of_value)
    kept = pd.Series(pool_of_row[is_usable]).value_counts().index[: MOST_LEVELS - n_single]
    kept = kept.sort_values()
    pool_levels = len(column.levels) + np.arange(len(kept))
    cells[is_rare] = spread(pool_levels, kept.get_indexer(pool_of_row))
    level_of_value = spread(pool_levels, kept.get_indexer(pool_of_value))
    pooled = {keys[place]: level_of_value[place] for place in np.unique(rare_codes)}
    commonest = [values[np.argmax(counts * (pool_of_value == pool))] for pool in kept]
    levels = (*column.levels, *commonest)
    places = {**column.places, **pooled}
    return replace(column, levels=levels, places=places, n_pools=len(kept)), cells


def _choose_pools(
    codes: np.ndarray, labels: np.ndarray, n_values: int, prior: np.ndarray
) -> np.ndarray:
    """Each value's pool, by the class that it favours most and how strongly; -1 if unseen."""
    counts = sparse.coo_array((np.ones(len(codes)), (codes, labels)), (n_values, len(prior)))
    counts.sum_duplicates()
    totals = np.bincount(codes, minlength=n_values)[counts.row]
    class_share = prior[counts.col]
    posterior = (counts.data + _PRIOR_ROWS * class_share) / (totals + _PRIOR_ROWS)
    # From 0, where the value says nothing of the class, to 1, where it makes it certain.
    strength = (posterior - class_share) / np.maximum(1 - class_share, np.finfo(float).eps)
    n_strengths = np.clip((MOST_LEVELS - _MOST_SINGLE_LEVELS) // len(prior), 1, _STRENGTHS)
    grades = np.clip(strength * n_strengths, 0, n_strengths - 1).astype(np.intp)
    strongest_first = np.argsort(-strength, kind="stable")
    seen, firsts = np.unique(counts.row[strongest_first], return_index=True)
    pools = np.full(n_values, -1)
    pools[seen] = (counts.col * n_strengths + grades)[strongest_first[firsts]]
    return pools
