"""Plausible ways to complete a row, drawn from mixtures fitted to the training rows.

`columns` is (n_columns, n_rows) of codes, and a posterior is (n_components, n_rows).
"""

from typing import Self

import numpy as np
from scipy import sparse

from ..runtime.interrupts import check_interrupt
from ..solvers.maxent.designs import BinnedDesign
from ..solvers.maxent.lookup import BinTable
from ..solvers.maxent.mixture import fit_mixtures
from ..solvers.maxent.sampling import fill_gaps, quantiles
from ..tables.binning import CODE, NO_VALUE, Bins
from .bases import hats

N_DRAWS = 64
# Each run of this many draws covers a cell's whole distribution, so the first run can serve alone.
FEW_DRAWS = 16
# Knots in a component's distribution of a number.
_KNOTS = 8
# A row's posterior costs as much as there are components.
_MOST_COMPONENTS = 500
# Fewer in a wide table: components times bins, of which several float32 arrays are made.
_MOST_COMPONENT_BINS = 2_000_000
# Rows whose posteriors are held at once: a few MB, which stay in the cache.
BLOCK_ROWS = 1_000
# Bins of a number, where the model that asks has none of its own.
_NUMBER_BINS = 32
# Keeps a class drawable that the mixtures rule out but the classifier does not.
_LEAST_POSTERIOR = 1e-30


class Completer:
    """All random numbers are drawn at fitting, so a row's answer depends on that row alone."""

    def __init__(
        self,
        bins: Bins,
        columns: np.ndarray,
        labels: np.ndarray,
        n_classes: int,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._bins = bins
        basis, owners = hats(bins, _KNOTS)
        counts = BinnedDesign(columns, bins.starts, basis)
        most_components = int(np.clip(_MOST_COMPONENT_BINS // bins.size, 1, _MOST_COMPONENTS))
        mixtures = fit_mixtures(counts, owners, labels, weights, most_components, rng)
        self._mixtures = mixtures
        self._log_likelihoods = BinTable(basis @ np.log(mixtures.levels), bins.starts)
        is_of_class = mixtures.labels == np.arange(n_classes)[:, None]
        self._class_of_component = sparse.csr_array(is_of_class, dtype=np.float32)
        # In order of class, evenly spaced draws give each class its share.
        self._by_class = np.argsort(mixtures.labels, kind="stable")
        # A knot's probability is shared among its bins as the whole table's rows are.
        densities = mixtures.levels / (bins.shares @ basis)[:, None].astype(np.float32)
        chances = (basis @ densities) * bins.shares[:, None].astype(np.float32)
        self._stock = _draw_stock(np.split(chances, bins.starts[1:-1]), rng)

    @classmethod
    def from_values(
        cls,
        values: np.ndarray,
        n_levels: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> Self:
        bins = Bins(values, n_levels, _NUMBER_BINS)
        weights = np.ones(len(labels)) if weights is None else weights
        rng = np.random.default_rng(0)
        return cls(bins, bins.columns(values), labels, labels.max() + 1, weights, rng)

    def posterior(self, columns: np.ndarray, labels: np.ndarray | None = None) -> np.ndarray:
        return self._mixtures.posterior(self._log_likelihoods.sums(columns), labels)

    def class_probabilities(self, posterior: np.ndarray) -> np.ndarray:
        """(n_classes, n_rows), by the mixtures alone."""
        return self._class_of_component @ posterior

    def pick(self, posterior: np.ndarray, n_draws: int) -> np.ndarray:
        """(n_rows, n_draws): evenly spread completions of each row, as `fill` takes them."""
        draws = np.arange(n_draws)
        components = self._by_class[quantiles(posterior[self._by_class], (draws + 0.5) / n_draws)]
        return components * N_DRAWS + draws

    def fill(self, columns: np.ndarray, picks: np.ndarray) -> np.ndarray:
        """(n_columns, n_rows * n_draws) of codes, equal to the row's wherever it has a value."""
        return fill_gaps(columns, self._stock, picks)

    def complete_at_random(
        self, columns: np.ndarray, labels: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """One completion of each training row, given its class too."""
        picks = rng.integers(N_DRAWS, size=(len(labels), 1))
        incomplete = np.flatnonzero((columns == NO_VALUE).any(axis=0))
        for first in range(0, len(incomplete), BLOCK_ROWS):
            check_interrupt()
            rows = incomplete[first : first + BLOCK_ROWS]
            posterior = self.posterior(columns.take(rows, axis=1), labels[rows])
            picks[rows] += N_DRAWS * quantiles(posterior, rng.random((len(rows), 1)))
        return self.fill(columns, picks)

    def draw_values(self, values: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """(n_rows, N_DRAWS, n_columns): completions, whose classes have these probabilities."""
        columns = self._bins.columns(values)
        posterior = self.posterior(columns) + _LEAST_POSTERIOR
        labels = self._mixtures.labels
        posterior *= probabilities.T[labels] / self.class_probabilities(posterior)[labels]
        codes = self.fill(columns, self.pick(posterior, N_DRAWS)).T
        return self._bins.centres[codes + self._bins.starts[:-1]].reshape(len(values), N_DRAWS, -1)


def _draw_stock(chances: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """(n_columns, n_components * N_DRAWS): codes drawn from each column's chances by component.

    The draws are a Latin hypercube: evenly spaced quantiles, in another order for each column.
    """
    levels = (np.arange(N_DRAWS) + 0.5) / N_DRAWS
    strata = np.arange(N_DRAWS).reshape(FEW_DRAWS, -1)
    stock = np.empty((len(chances), chances[0].shape[1], N_DRAWS), CODE)
    for column, column_chances in enumerate(chances):
        runs = rng.permuted(strata, axis=1).T
        stock[column] = quantiles(column_chances, levels)[:, rng.permuted(runs, axis=1).ravel()]
    return stock.reshape(len(chances), -1)
