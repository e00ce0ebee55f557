"""Sparse classification with a recipe and a calibration that held-out rows chose."""

from functools import cached_property

import numpy as np

from ...tables.binning import Bins
from ...tables.encoding import Cells
from ..calibration import Pool, random_gaps
from ..completion import Completer
from ..folds import deal_folds
from .exemplars import Coded, Exemplars, Recipe, Space

_FOLDS, _MOST_JUDGES = 5, 250
_USUAL_POOLS = {
    True: np.array([[2.0, 1.5], [0.5, 0.5], [0.2, 0.4]]),
    False: np.array([[8.0, 6.0], [1.0, 0.5]]),
}


class SparseModel:
    def __init__(
        self,
        values: np.ndarray,
        n_levels: np.ndarray,
        labels: np.ndarray,
        priors: np.ndarray,
        recipes: list[Recipe],
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        self.values, self.labels, self._n_levels, self._priors = values, labels, n_levels, priors
        spaces = {rule: Space(values, n_levels, rule) for rule in {r.rule for r in recipes}}
        trials = _held_out_rows(values, labels, rng)
        pools = [self._judge(spaces[r.rule], r, trials, n_jobs) for r in recipes]
        best = int(np.argmin([pool.loss for pool in pools]))
        self._pool, recipe = pools[best], recipes[best]
        self.exemplars = Exemplars(spaces[recipe.rule], values, recipe, n_jobs)

    def _judge(
        self, space: Space, recipe: Recipe, trials: list[tuple[np.ndarray, ...]], n_jobs: int | None
    ) -> Pool:
        pool, scores = Pool(_USUAL_POOLS[recipe.votes]), []
        for kept, masked, _ in trials:
            exemplars = Exemplars(space, self.values[kept], recipe, n_jobs)
            scores += [
                self._scores(exemplars, self.labels[kept], c) for c in exemplars.code(masked)
            ]
        if not trials:
            return pool
        missing = np.concatenate([np.isnan(masked).mean(axis=1) for _, masked, _ in trials])
        return pool.fit(np.dstack(scores), missing, np.concatenate([t for *_, t in trials]))

    def _scores(self, exemplars: Exemplars, labels: np.ndarray, coded: Coded) -> np.ndarray:
        """Both scores of the residual rule fall as the residual rises, so Eq. 5 still decides."""
        if exemplars.recipe.votes:
            shares = exemplars.votes(coded, labels, len(self._priors)).T
            priors = np.broadcast_to(np.log(self._priors)[:, None], shares.shape)
            return np.array([shares, np.log(shares + 0.02), priors])
        residuals = exemplars.residuals(coded, labels, len(self._priors)).T
        relative = np.minimum((residuals[:-1] + 1e-300) / (residuals[-1] + 1e-300), 1e3)
        return np.array([-relative, -np.log(relative + 0.02)])

    def calibrated(self, coded: Coded) -> np.ndarray:
        space = self.exemplars.space
        weights = 1.0 if coded.weights is None else coded.weights[:, space.firsts]
        missing = (np.isnan(coded.features[:, space.firsts]) | (weights == 0)).mean(axis=1)
        return self._pool(self._scores(self.exemplars, self.labels, coded), missing)

    def probabilities(
        self, cells: Cells, weights: np.ndarray | None = None, upper: np.ndarray | None = None
    ) -> np.ndarray:
        chunks = self.exemplars.code(cells.values, weights, upper)
        return np.concatenate([self.calibrated(coded) for coded in chunks])

    @cached_property
    def completer(self) -> Completer:
        bins, rng = Bins(self.values, self._n_levels, 16), np.random.default_rng(0)
        return Completer(bins, bins.codes(self.values), self.labels, len(self._priors), rng)


def _held_out_rows(
    values: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> list[tuple[np.ndarray, ...]]:
    """For some folds: the other rows, the fold as it is and heavily masked, and its labels."""
    folds = deal_folds(labels, max(_FOLDS, len(labels) // _MOST_JUDGES), rng)
    trials: list[tuple[np.ndarray, ...]] = []
    room = _MOST_JUDGES
    for fold in np.unique(folds[folds >= 0]):
        rows = np.flatnonzero(folds == fold)
        masked = np.where(random_gaps(values[rows].shape, rng), np.nan, values[rows])
        trials.append((folds != fold, np.vstack([values[rows], masked]), np.tile(labels[rows], 2)))
        room -= len(rows)
        if room < len(rows):
            break
    return trials
