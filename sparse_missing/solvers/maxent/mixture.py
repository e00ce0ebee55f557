"""What a row's other cells may be: mixtures in which columns are independent given a component.

Several mixtures, from one component a class to many, are fitted side by side and averaged.
"""

from typing import Any

import numpy as np
from scipy.special import softmax

_ROWS_PER_COMPONENT = (np.inf, 40, 15, 15, 6, 6)
_MOST_COMPONENTS, _MOST_ROWS, _ITERATIONS = 200, 20_000, 5
_CLASS_PRIOR_ROWS, _COMPONENT_PRIOR_ROWS = 2.0, 2.0


class Mixtures:
    """`counts` is (n_rows, n_levels): each observed cell adds one to its column's levels."""

    def __init__(
        self,
        counts: Any,
        owners: np.ndarray,
        labels: np.ndarray,
        n_classes: int,
        rng: np.random.Generator,
    ) -> None:
        self._owners, self._firsts = owners, np.flatnonzero(np.diff(owners, prepend=-1))
        overall = self._normalise(np.asarray(counts.sum(axis=0)).reshape(1, -1) + 1e-3)
        sizes = np.maximum(_ROWS_PER_COMPONENT, len(labels) / _MOST_COMPONENTS)
        parts = []
        for label in np.unique(labels):
            rows = np.flatnonzero(labels == label)
            n_components = np.maximum(np.rint(len(rows) / sizes), 1).astype(np.intp)
            kept = rng.permutation(rows)[: max(len(rows) * _MOST_ROWS // len(labels), 100)]
            levels, shares = self._fit_class(counts[kept], n_components, overall, rng)
            member = np.repeat(np.arange(len(sizes)), n_components)
            parts.append((levels, shares * len(rows), member, np.full(len(member), label)))
        levels, shares, member, label = (np.concatenate(part) for part in zip(*parts, strict=True))
        order = np.argsort(member, kind="stable")
        self.levels = levels[order]
        """(n_components, n_levels): probabilities, which sum to one within each column."""
        self.labels = label[order]
        self._log_levels = np.ascontiguousarray(np.log(self.levels).T)
        self._log_shares = np.log(shares[order] + 1e-6)
        self._sizes, self._n_classes = np.bincount(member), n_classes

    def posterior(self, counts: Any, labels: np.ndarray | None = None) -> np.ndarray:
        """(n_components, n_rows), summing to one for each row."""
        evidence = np.add((counts @ self._log_levels).T, self._log_shares[:, None], order="C")
        if labels is not None:
            evidence[self.labels[:, None] != labels] = -1e30
        return _softmax_by_member(evidence, self._sizes) / len(self._sizes)

    def classes(self, posterior: np.ndarray) -> np.ndarray:
        return (self.labels == np.arange(self._n_classes)[:, None]).astype(np.float32) @ posterior

    def _fit_class(
        self, counts: Any, n_components: np.ndarray, overall: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """EM, from components that each start at one random row."""
        n_rows = counts.shape[0]
        total = np.asarray(counts.sum(axis=0)).reshape(1, -1)
        prior = _COMPONENT_PRIOR_ROWS * self._normalise(total + _CLASS_PRIOR_ROWS * overall)
        belonging = np.zeros((n_components.sum(), n_rows), np.float32)
        seeds = np.concatenate([rng.choice(n_rows, n, replace=False) for n in n_components])
        belonging[np.arange(len(seeds)), seeds] = 1
        for _ in range(_ITERATIONS if n_components.max() > 1 else 1):
            levels = self._normalise(belonging @ counts + prior)
            evidence = np.log(levels) @ counts.T + np.log(belonging.sum(axis=1) + 1)[:, None]
            belonging = _softmax_by_member(evidence, n_components)
        return self._normalise(belonging @ counts + prior), belonging.mean(axis=1)

    def _normalise(self, tallies: np.ndarray) -> np.ndarray:
        totals = np.add.reduceat(tallies, self._firsts, axis=1)
        return (tallies / totals[:, self._owners]).astype(np.float32)


def _softmax_by_member(evidence: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.concatenate(
        [softmax(part, axis=0) for part in np.split(evidence, sizes.cumsum()[:-1])]
    )
