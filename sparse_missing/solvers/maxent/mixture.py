"""What a row's other cells may be: mixtures in which columns are independent given a component.

Each component belongs to one class. Several mixtures, from few components to many, are
fitted side by side and averaged. Anything by row is (n_components, n_rows).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from ...runtime.interrupts import check_interrupt
from .designs import Design

# One mixture for each entry. Small components follow the rows closely, and large ones smooth.
_ROWS_PER_COMPONENT = (40, 40, 20, 20, 20, 10, 10, 10, 10)
# EM stops early: the mixtures then differ more, and their average is better.
_ITERATIONS = 5
# How many rows a class's distribution takes from the table's, and a component's from its class's.
_CLASS_PRIOR_ROWS = 2.0
_COMPONENT_PRIOR_ROWS = 0.5
# Keeps every level and component possible.
_LEAST_COUNT = 1e-3
# The log-likelihood that rules a component out; minus infinity would make NaN.
_IMPOSSIBLE = -1e30


@dataclass(frozen=True)
class Mixtures:
    levels: np.ndarray
    """(n_levels, n_components): probabilities, which sum to one within each column."""
    log_shares: np.ndarray
    labels: np.ndarray
    """Each component's class."""
    sizes: np.ndarray
    """How many components each mixture has."""

    def posterior(
        self, log_likelihoods: np.ndarray, labels: np.ndarray | None = None
    ) -> np.ndarray:
        """Each row's components, given its class too if `labels` are. A row sums to one."""
        joint = log_likelihoods + self.log_shares[:, None]
        if labels is not None:
            joint = np.where(self.labels[:, None] == labels, joint, np.float32(_IMPOSSIBLE))
        for mixture in np.split(joint, self.sizes.cumsum()[:-1]):
            np.divide(softmax(mixture, axis=0), len(self.sizes), out=mixture)
        return joint


def fit_mixtures(
    counts: Design,
    owners: np.ndarray,
    labels: np.ndarray,
    row_weights: np.ndarray,
    most_components: int,
    rng: np.random.Generator,
) -> Mixtures:
    """EM, from components that each start at one random row.

    In `counts`, each observed cell adds one to its column's levels; `owners` are their columns.
    """
    row_weights = row_weights.astype(np.float32)
    seeds = _choose_seeds(labels, most_components, rng)
    component_labels = labels[np.concatenate(seeds)]
    by_class = class_levels(counts, owners, labels, row_weights, labels.max() + 1)
    prior = _COMPONENT_PRIOR_ROWS * by_class[:, component_labels]
    memberships = np.zeros((len(component_labels), len(labels)), np.float32)
    memberships[np.arange(len(memberships)), np.concatenate(seeds)] = 1

    def maximise(memberships: np.ndarray) -> Mixtures:
        return Mixtures(
            levels=_normalise(counts.totals(memberships) + prior, owners),
            log_shares=np.log(memberships.sum(axis=1) + _LEAST_COUNT),
            labels=component_labels,
            sizes=np.array([len(rows) for rows in seeds]),
        )

    mixtures = maximise(memberships)
    for _ in range(_ITERATIONS if len(memberships) > by_class.shape[1] else 1):
        check_interrupt()
        # One more row in each component, so that those that start badly are not starved.
        evened = replace(mixtures, log_shares=np.logaddexp(mixtures.log_shares, 0))
        memberships = evened.posterior(counts.scores(np.log(mixtures.levels)), labels)
        memberships *= len(seeds) * row_weights
        mixtures = maximise(memberships)
    return mixtures


def _choose_seeds(
    labels: np.ndarray, most_components: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """For each mixture that there is room for, the rows at which its components start."""
    class_sizes = np.bincount(labels)
    by_class = np.sort(labels)
    places = np.arange(len(labels)) - (class_sizes.cumsum() - class_sizes)[by_class]
    n_wanted = sum(len(labels) / n_rows for n_rows in _ROWS_PER_COMPONENT)
    growth = max(n_wanted / most_components, 1)
    n_mixtures = max(2 * most_components // np.count_nonzero(class_sizes) - 1, 1)
    seeds = []
    for n_rows in _ROWS_PER_COMPONENT[:n_mixtures]:
        n_components = np.maximum(np.rint(class_sizes / (n_rows * growth)), 1)
        shuffled = np.lexsort((rng.random(len(labels)), labels))
        seeds.append(shuffled[places < n_components[by_class]])
    return seeds


def class_levels(
    counts: Design, owners: np.ndarray, labels: np.ndarray, row_weights: np.ndarray, n_classes: int
) -> np.ndarray:
    """(n_levels, n_classes): each class's distribution, shrunk towards the whole table's."""
    tallies = counts.totals((labels == np.arange(n_classes)[:, None]) * row_weights)
    overall = _normalise(tallies.sum(axis=1, keepdims=True) + _LEAST_COUNT, owners)
    return _normalise(tallies + _CLASS_PRIOR_ROWS * overall, owners)


def _normalise(tallies: np.ndarray, owners: np.ndarray) -> np.ndarray:
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    return tallies / np.add.reduceat(tallies, firsts)[owners]
