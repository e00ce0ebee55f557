"""Plausible ways to complete a row, drawn from mixtures fitted to the training rows."""

import numpy as np

from ..solvers.maxent.mixture import Mixtures
from ..tables.binning import NO_VALUE, Bins

_KNOTS = 8
_MOST_DRAWS = N_DRAWS = 64


class Completer:
    """All random numbers are drawn at fitting, so a row's answer depends on that row alone."""

    def __init__(
        self,
        bins: Bins,
        codes: np.ndarray,
        labels: np.ndarray,
        n_classes: int,
        rng: np.random.Generator,
    ) -> None:
        self._bins = bins
        self._hats, owners = bins.hats(_KNOTS)
        self.mixtures = Mixtures(bins.features(codes, self._hats), owners, labels, n_classes, rng)
        # Sorted by class, evenly spaced draws give each class its share.
        self._order = np.argsort(self.mixtures.labels, kind="stable")
        per_knot = self.mixtures.levels / (bins.shares @ self._hats + 1e-12)
        chances = (self._hats @ per_knot.T).T * bins.shares
        self._draws = np.empty((len(bins.ordered), len(chances), _MOST_DRAWS), np.uint8)
        for place, column in enumerate(np.split(chances, bins.starts[1:-1], axis=1)):
            self._draws[place] = _spread(column, _MOST_DRAWS)[:, rng.permutation(_MOST_DRAWS)]

    @classmethod
    def from_values(
        cls,
        values: np.ndarray,
        n_levels: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> "Completer":
        bins = Bins(values, n_levels, 32)
        return cls(bins, bins.codes(values), labels, labels.max() + 1, np.random.default_rng(0))

    def draw_values(self, values: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """(n_rows, N_DRAWS, n_columns): completions whose classes have these probabilities."""
        codes = self._bins.codes(values)
        posterior = self.posterior(codes) + 1e-30
        posterior *= (probabilities.T / self.mixtures.classes(posterior).clip(1e-30))[
            self.mixtures.labels
        ]
        draws = self.complete(codes, posterior, N_DRAWS).transpose(1, 2, 0)
        return self._bins.centres[draws + self._bins.starts[:-1]]

    def posterior(self, codes: np.ndarray, labels: np.ndarray | None = None) -> np.ndarray:
        return self.mixtures.posterior(self._bins.features(codes, self._hats), labels)

    def complete(self, codes: np.ndarray, posterior: np.ndarray, n_draws: int) -> np.ndarray:
        """(n_columns, n_rows, n_draws) of codes, equal to the row's wherever it has a value."""
        components = self._order[_spread(posterior[self._order].T, n_draws)]
        slots = np.arange(n_draws) + components * _MOST_DRAWS
        return self._fill(codes, slots)

    def complete_at_random(
        self, codes: np.ndarray, labels: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """One completion of each training row, given its class too."""
        reach = self.posterior(codes, labels).cumsum(axis=0)
        components = (reach < rng.random(len(codes)) * reach[-1]).sum(axis=0)
        slots = rng.integers(_MOST_DRAWS, size=len(codes)) + components * _MOST_DRAWS
        return self._fill(codes, slots[:, None])[:, :, 0].T

    def plausible_values(self, values: np.ndarray) -> np.ndarray:
        """(n_rows, n_columns, n_draws): equally likely values of each cell, given the row."""
        codes = self._bins.codes(values)
        draws = np.sort(self.complete(codes, self.posterior(codes), _MOST_DRAWS))
        # Four values stand for a number, as each distinct one costs a prediction.
        ordered, step = self._bins.ordered, _MOST_DRAWS // 4
        draws[ordered] = draws[ordered, :, step // 2 :: step].repeat(step, axis=2)
        return self._bins.centres[draws.transpose(1, 0, 2) + self._bins.starts[:-1, None]]

    def _fill(self, codes: np.ndarray, slots: np.ndarray) -> np.ndarray:
        filled = np.repeat(codes.T[:, :, None], slots.shape[1], axis=2)
        places, rows = np.nonzero(codes.T == NO_VALUE)
        filled[places, rows] = self._draws.take(slots[rows] + places[:, None] * self._draws[0].size)
        return filled


def _spread(chances: np.ndarray, n_draws: int) -> np.ndarray:
    """For each row of chances, the outcomes at `n_draws` evenly spaced quantiles."""
    reach = chances.cumsum(axis=1, dtype=float)
    taken = np.rint(reach * (n_draws / reach[:, -1:])).astype(np.intp)
    outcomes = np.tile(np.arange(chances.shape[1]), len(chances))
    return outcomes.repeat(np.diff(taken, axis=1, prepend=0).ravel()).reshape(-1, n_draws)
