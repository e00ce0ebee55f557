"""Training rows as a dictionary: coding, class residuals (Eq. 4, 5) and votes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ...runtime.buffers import read_only
from ...runtime.compiling import kernel
from ...runtime.progress import progress
from ...solvers.lasso.dictionary import Dictionary
from ...solvers.lasso.encode import sparse_encode

_CHUNK_CELLS = 1_000_000
_LIFT, _CATEGORY_SCALE = 1.0, 0.7
# With few cells observed, thousands of exemplars tie and a ridge would share the vote among them
# all, at cubic cost. Five rounds admit at most 112, and a shuffle makes those a fair sample.
_VOTE_ROUNDS = 5


@dataclass(frozen=True)
class Recipe:
    """How rows are coded. "paper" and "residual" differ only in that the latter scales columns."""

    rule: str
    sparsity: float
    ridge: float = 0.0
    epsilon: float | None = None

    @property
    def votes(self) -> bool:
        return self.rule == "vote"


class Space:
    """Cells as features: a number keeps one, and a category gets one for each level."""

    def __init__(self, values: np.ndarray, n_levels: np.ndarray, rule: str) -> None:
        widths = np.maximum(n_levels, 1)
        self.owners, self.firsts = (
            np.repeat(np.arange(len(widths)), widths),
            widths.cumsum() - widths,
        )
        self._levels = np.arange(widths.sum()) - self.firsts[self.owners]
        self._numeric, self._lifted = n_levels[self.owners] == 0, rule == "vote"
        raw = self._raw(values)
        count = np.maximum((~np.isnan(raw)).sum(axis=0), 1)
        self.means = np.nansum(raw, axis=0) / count
        misses = raw - self.means
        unit = np.fmax.reduce(abs(misses), initial=1e-300)  # squares could overflow without it
        spread = unit * np.sqrt(np.nansum((misses / unit) ** 2, axis=0) / count)
        self.spreads = np.where(spread > 0, spread, 1.0)
        span = np.fmax.reduce(raw) - np.fmin.reduce(raw) if rule == "residual" else self.spreads
        self._scales = np.where(self._numeric & (rule != "paper") & (span > 0), span, 1.0)
        self._centres = self.means if rule == "vote" else np.zeros_like(self.means)
        if rule == "vote":
            self._scales[~self._numeric] = _CATEGORY_SCALE

    def _raw(self, values: np.ndarray) -> np.ndarray:
        if self._numeric.all():
            return values
        spread = values[:, self.owners]
        return np.where(self._numeric | np.isnan(spread), spread, spread == self._levels)

    def features(self, values: np.ndarray, fill: bool = False) -> np.ndarray:
        raw = self._raw(values)
        raw = np.where(np.isnan(raw), self.means, raw) if fill else raw
        return self._lift((raw - self._centres) / self._scales, _LIFT)

    def bounds(self, upper: np.ndarray) -> np.ndarray:
        scaled = (upper[:, self.owners] - self._centres) / self._scales
        return self._lift(np.where(self._numeric, scaled, np.nan), np.nan)

    def weights(self, weights: np.ndarray) -> np.ndarray:
        return self._lift(weights[:, self.owners], 1.0)

    def _lift(self, features: np.ndarray, value: float) -> np.ndarray:
        """One constant feature, so that the angle between centred rows reflects their distance."""
        return (
            np.pad(features, ((0, 0), (0, 1)), constant_values=value) if self._lifted else features
        )

    def values(self, features: np.ndarray) -> np.ndarray:
        """Back to cells: a category takes its strongest level."""
        raw = features[:, : len(self.owners)] * self._scales + self._centres
        if self._numeric.all():
            return raw
        strongest = raw == np.maximum.reduceat(raw, self.firsts, axis=1)[:, self.owners]
        levels = np.maximum.reduceat(strongest * self._levels, self.firsts, axis=1)
        return np.where(self._numeric[self.firsts], raw[:, self.firsts], levels)


@dataclass
class Coded:
    """Some rows' features, soft mask and bounds, and their coefficients over the exemplars."""

    features: np.ndarray
    weights: np.ndarray | None
    upper: np.ndarray | None
    coef: sparse.csr_array


class Exemplars:
    """Unit-norm atoms; a gap in an exemplar takes its column's mean."""

    def __init__(
        self, space: Space, values: np.ndarray, recipe: Recipe, n_jobs: int | None
    ) -> None:
        self.space, self.recipe, self._n_jobs = space, recipe, n_jobs
        atoms = space.features(values, fill=True)
        norms = np.sqrt(np.einsum("ij,ij->i", atoms, atoms))
        atoms /= np.where(norms > 0, norms, 1)[:, None]
        self.dictionary = Dictionary(atoms)

    def code(
        self,
        values: np.ndarray,
        weights: np.ndarray | None = None,
        upper: np.ndarray | None = None,
        sparsity: float | None = None,
    ) -> Iterator[Coded]:
        """Consecutive chunks of rows, so that memory stays bounded."""
        recipe, step = self.recipe, int(np.clip(_CHUNK_CELLS // len(self.space.owners), 64, 2000))
        recipe = recipe if sparsity is None else replace(recipe, sparsity=sparsity, epsilon=None)
        level: dict[str, Any] = (
            {"sparsity": recipe.sparsity} if recipe.epsilon is None else {"epsilon": recipe.epsilon}
        )
        if recipe.votes:
            level |= {"max_iter": _VOTE_ROUNDS, "warn": False, "positive": True, "normalize": True}
        for start in progress(range(0, len(values), step), "Coding rows"):
            rows = slice(start, start + step)
            features = self.space.features(values[rows])
            soft = None if weights is None else self.space.weights(weights[rows])
            bounds = None if upper is None else self.space.bounds(upper[rows])
            codes = sparse_encode(
                features,
                self.dictionary,
                **level,
                weights=soft,
                upper=bounds,
                ridge=recipe.ridge,
                n_jobs=self._n_jobs,
            )
            yield Coded(features, soft, bounds, codes.coef)

    def residuals(self, coded: Coded, labels: np.ndarray, n_classes: int) -> np.ndarray:
        """(n_rows, n_classes + 1): the misfit of each class's own exemplars, then of none."""
        features, coef = coded.features, coded.coef
        weights = np.where(np.isnan(features), 0.0, 1.0 if coded.weights is None else coded.weights)
        targets = np.where(weights > 0, features, np.inf if coded.upper is None else coded.upper)
        squares = np.empty((len(features), n_classes + 1))
        _class_misfits(
            self.dictionary.atoms,
            read_only(labels, np.intp),
            read_only(coef.indptr, np.intp),
            read_only(coef.indices, np.intp),
            read_only(coef.data),
            read_only(targets),
            read_only(weights),
            np.empty(features.shape[1]),
            squares,
        )
        return np.sqrt(squares)

    def votes(self, coded: Coded, labels: np.ndarray, n_classes: int) -> np.ndarray:
        """(n_rows, n_classes): each class's share of the coefficients' mass."""
        coef = coded.coef
        rows = np.repeat(np.arange(coef.shape[0]), np.diff(coef.indptr))
        places, size = rows * n_classes + labels[coef.indices], coef.shape[0] * n_classes
        mass = np.bincount(places, abs(coef.data), size).reshape(-1, n_classes)
        return mass / (mass.sum(axis=1, keepdims=True) + 1e-300)

    def reconstruct(self, coded: Coded) -> np.ndarray:
        """Eq. 6, as cells."""
        return self.space.values(coded.coef @ self.dictionary.atoms)


@kernel
def _class_misfits(
    atoms: np.ndarray,
    labels: np.ndarray,
    ends: np.ndarray,
    members: np.ndarray,
    coef: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    fit: np.ndarray,
    squares: np.ndarray,
) -> None:
    """A cell of weight zero holds a bound, which counts only where the fit exceeds it."""
    for row in range(len(targets)):
        target, weight, nobody = targets[row], weights[row], squares.shape[1] - 1
        for label in range(nobody, -1, -1):
            used = label == nobody
            for j in range(ends[row], ends[row + 1]):
                used |= labels[members[j]] == label
            if not used:
                squares[row, label] = squares[row, nobody]
                continue
            for cell in range(len(fit)):
                fit[cell] = 0.0
            for j in range(ends[row], ends[row + 1]):
                if labels[members[j]] == label:
                    atom, value = atoms[members[j]], coef[j]
                    for cell in range(len(fit)):
                        fit[cell] += value * atom[cell]
            total = 0.0
            for cell in range(len(fit)):
                excess = fit[cell] - target[cell]
                bound = excess * excess if excess > 0 else 0.0
                total += weight[cell] * excess * excess if weight[cell] > 0 else bound
            squares[row, label] = total


def choose_exemplars(labels: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most `most` shuffled rows, in proportion to the classes, small classes kept first."""
    if len(labels) <= most:
        return rng.permutation(len(labels))
    order, sizes = np.lexsort((rng.random(len(labels)), labels)), np.bincount(labels)
    turn = np.arange(len(labels)) - (sizes.cumsum() - sizes)[labels[order]]
    floor = max(most // (10 * len(sizes)), 1)
    urgency = np.where(turn < floor, turn - floor, (turn - floor) / sizes[labels[order]])
    return rng.permutation(order[np.argsort(urgency, kind="stable")[:most]])
