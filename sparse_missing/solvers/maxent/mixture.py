"""What a row's other cells may be: mixtures in which columns are independent given a component.

Each component belongs to one class. Several mixtures, from few components to many, are fitted side
by side and averaged. In `counts`, each observed cell adds one to its column's levels, and `owners`
are the levels' columns. Anything by row is (n_components, n_rows).
"""

from dataclasses import dataclass

import numpy as np

from ...runtime.interrupts import check_interrupt
from .designs import BinnedDesign
from .exponentials import softmax_columns

# One mixture for each entry. Small components follow the rows closely, and large ones smooth.
_ROWS_PER_COMPONENT = np.array([10, 20, 10, 20, 40, 10, 20, 40, 10])
# Where there is no room for all, mixtures are dropped down to this many, and then made coarser.
_FEWEST_MIXTURES = 4
# EM stops early: the mixtures then differ more, and their average is better.
_ITERATIONS = 10
# The last iteration sees all rows, and each one before it this share of the next one's.
_EARLIER_SHARE = 0.7
_FEWEST_ROWS_PER_COMPONENT = 20
# More rows than this hardly change the mixtures.
_MOST_ROWS = 40_000
# Rows whose memberships are held at once: a few MB, which stay in the cache.
_BLOCK_ROWS = 2_000
# How many rows a class's distribution takes from the table's, and a component's from its class's.
_CLASS_PRIOR_ROWS = 2.0
_COMPONENT_PRIOR_ROWS = 0.5
# Keeps every level and component possible.
_LEAST_COUNT = 1e-3
# The log-likelihood that rules a component out; minus infinity would make NaN.
_IMPOSSIBLE = np.float32(-1e30)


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
        """Each row's components, given its class too if `labels` are. A row sums to one.

        It takes the place of `log_likelihoods`.
        """
        joint = log_likelihoods
        joint += self.log_shares[:, None]
        if labels is not None:
            np.copyto(joint, _IMPOSSIBLE, where=self.labels[:, None] != labels)
        return _softmax_by_mixture(joint, self.sizes, np.float32(1 / len(self.sizes)))


def fit_mixtures(
    counts: BinnedDesign,
    owners: np.ndarray,
    labels: np.ndarray,
    row_weights: np.ndarray,
    most_components: int,
    rng: np.random.Generator,
) -> Mixtures:
    class_sizes = np.bincount(labels)
    by_class = class_levels(counts, owners, labels, row_weights, len(class_sizes))
    class_totals = np.bincount(labels, row_weights)
    sizes = _count_components(class_sizes, most_components)
    # Components are in order of mixture, and then of class.
    component_labels = np.tile(np.arange(len(class_sizes)), len(sizes)).repeat(sizes.ravel())
    # A class with one component in each mixture needs no EM: that component is the class.
    levels = by_class[:, component_labels]
    totals = class_totals[component_labels]
    for label in np.flatnonzero(sizes.max(axis=0) > 1):
        rows = rng.permutation(np.flatnonzero(labels == label))
        rows = rows[: max(len(rows) * _MOST_ROWS // len(labels), sizes[:, label].max())]
        own = component_labels == label
        em = _EM(counts.take(rows), owners, row_weights[rows], by_class[:, label], sizes[:, label])
        levels[:, own], shares = em.run(rng)
        totals[own] *= shares
    log_shares = np.log(totals + _LEAST_COUNT).astype(np.float32)
    return Mixtures(levels, log_shares, component_labels, sizes.sum(axis=1))


def class_levels(
    counts: BinnedDesign,
    owners: np.ndarray,
    labels: np.ndarray,
    row_weights: np.ndarray,
    n_classes: int,
) -> np.ndarray:
    """(n_levels, n_classes): each class's distribution, shrunk towards the whole table's."""
    is_of_class = labels == np.arange(n_classes)[:, None]
    tallies = counts.totals(is_of_class * row_weights.astype(np.float32))
    overall = _normalise(tallies.sum(axis=1, keepdims=True) + _LEAST_COUNT, owners)
    return _normalise(tallies + _CLASS_PRIOR_ROWS * overall, owners)


def _count_components(class_sizes: np.ndarray, most_components: int) -> np.ndarray:
    """(n_mixtures, n_classes), about `most_components` in all, but at least one for each class."""
    wanted = (class_sizes.sum() / _ROWS_PER_COMPONENT).cumsum()
    n_mixtures = max(int(np.count_nonzero(wanted <= most_components)), _FEWEST_MIXTURES)
    # Each mixture has a component for every class, so with many classes even fewer fit.
    n_mixtures = min(n_mixtures, 2 * most_components // len(class_sizes))
    n_mixtures = max(n_mixtures, 1)
    coarsening = max(wanted[n_mixtures - 1] / most_components, 1)
    sizes = np.rint(class_sizes / (coarsening * _ROWS_PER_COMPONENT[:n_mixtures, None]))
    return np.maximum(sizes, class_sizes > 0).astype(np.intp)


@dataclass(frozen=True)
class _EM:
    """All the mixtures of one class, whose rows are shuffled."""

    counts: BinnedDesign
    owners: np.ndarray
    row_weights: np.ndarray
    class_levels: np.ndarray
    sizes: np.ndarray

    def run(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The components' levels, and their shares of their mixture. Each starts at one row."""
        n_rows = len(self.row_weights)
        seeds = np.concatenate([rng.choice(n_rows, size, replace=False) for size in self.sizes])
        tallies = self.counts.take(seeds).totals(np.eye(len(seeds), dtype=np.float32))
        totals = np.ones(len(seeds), np.float32)
        fewest_rows = _FEWEST_ROWS_PER_COMPONENT * self.sizes.max()
        for n_later in reversed(range(_ITERATIONS)):
            n_seen = min(max(int(n_rows * _EARLIER_SHARE**n_later), fewest_rows), n_rows)
            # One more row in each component, so that those that start badly are not starved.
            tallies, totals = self._expect(self._levels(tallies), np.log1p(totals), n_seen)
        return self._levels(tallies), totals / self.row_weights.sum()

    def _levels(self, tallies: np.ndarray) -> np.ndarray:
        return _normalise(tallies + _COMPONENT_PRIOR_ROWS * self.class_levels[:, None], self.owners)

    def _expect(
        self, levels: np.ndarray, log_shares: np.ndarray, n_rows: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each component's expected counts of the levels, and of rows, in the first `n_rows`."""
        log_levels = np.log(levels)
        tallies = np.zeros_like(levels)
        totals = np.zeros_like(log_shares)
        for first in range(0, n_rows, _BLOCK_ROWS):
            check_interrupt()
            rows = np.arange(first, min(first + _BLOCK_ROWS, n_rows))
            block = self.counts.take(rows)
            joint = block.scores(log_levels) + log_shares[:, None]
            weights = self.row_weights[rows].astype(np.float32)
            memberships = _softmax_by_mixture(joint, self.sizes, weights)
            tallies += block.totals(memberships)
            totals += memberships.sum(axis=1)
        return tallies, totals


def _softmax_by_mixture(
    joint: np.ndarray, sizes: np.ndarray, total: np.ndarray | np.float32
) -> np.ndarray:
    """In place. Each mixture's components then sum to `total`."""
    for mixture in np.split(joint, sizes.cumsum()[:-1]):
        softmax_columns(mixture, total)
    return joint


def _normalise(tallies: np.ndarray, owners: np.ndarray) -> np.ndarray:
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    return tallies / np.add.reduceat(tallies, firsts)[owners]
