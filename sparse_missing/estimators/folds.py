"""Dealing rows into folds."""

import numpy as np


def deal_folds(labels: np.ndarray, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's stratified fold. The only row of a class gets -1: it is never held out."""
    order = np.lexsort((rng.random(len(labels)), labels))
    folds = np.empty(len(labels), np.intp)
    folds[order] = np.arange(len(labels)) % n_folds
    return np.where(np.bincount(labels)[labels] > 1, folds, -1)
