"""Which training rows become exemplars."""

from dataclasses import replace

import numpy as np

from ..copies import Sample

_RESERVED_SHARE = 0.1  # of the exemplars, shared equally by the classes so that none is lost


def draw_exemplars(sample: Sample, most: int, rng: np.random.Generator) -> Sample:
    """At most `most` shuffled rows. Each class keeps its total weight."""
    chosen = sample.take(choose_exemplars(sample.labels, most, rng))
    class_weights = np.bincount(sample.labels, sample.weights)
    growth = class_weights / np.bincount(chosen.labels, chosen.weights)
    return replace(chosen, weights=chosen.weights * growth[chosen.labels])


def choose_exemplars(labels: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most `most` shuffled row numbers: a few of each class, then in proportion."""
    if len(labels) <= most:
        return rng.permutation(len(labels))
    sizes = np.bincount(labels)
    by_class = np.lexsort((rng.random(len(labels)), labels))
    classes = labels[by_class]
    rank_in_class = np.arange(len(labels)) - (sizes.cumsum() - sizes)[classes]
    n_reserved = max(int(_RESERVED_SHARE * most / len(sizes)), 1)
    surplus = rank_in_class - n_reserved
    priority = np.where(surplus < 0, surplus, surplus / sizes[classes])
    return rng.permutation(by_class[np.argsort(priority, kind="stable")[:most]])


def merge_repeats(sample: Sample) -> Sample:
    """One exemplar, with their total weight, for the rows that stand for one row of X."""
    _, firsts, pattern_of_row = np.unique(sample.rows, return_index=True, return_inverse=True)
    if len(firsts) == len(sample.rows):
        return sample
    order = np.argsort(firsts)
    weights = np.bincount(pattern_of_row, sample.weights)
    return replace(sample.take(firsts[order]), weights=weights[order])
