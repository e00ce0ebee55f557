"""What the user sets of the default model, and how much work a table of each size is given."""

from dataclasses import dataclass

import numpy as np

from ...tables.binning import Bins
from ..completion import FEW_DRAWS, N_DRAWS

# A table is small up to this many rows, and this many cells and class scores.
_MOST_SMALL_ROWS = 6_000
_MOST_SMALL_NUMBERS = 500_000
# A number gets 64 bins; in a wide table as few as 8, to keep the total near this.
_TOTAL_BINS = 10_000
_BINS_RANGE = (8, 64)
# Voters times bins: the neighbours keep 4 bytes for each.
_MOST_VOTER_BINS = 3_000_000


@dataclass(frozen=True)
class MarginalSettings:
    """`MaxEntClassifier` describes each of these. None leaves the choice to the fit."""

    prior_variance: float | None
    max_iter: int | None
    tol: float | None
    n_jobs: int | None


@dataclass(frozen=True)
class Effort:
    """Each of these buys accuracy with time."""

    n_folds: int
    n_models: int
    """How many of the folds are held out, each for a model of its own."""
    n_draws: int
    """Completions of a row at prediction."""
    n_voters: int
    most_rounds: int

    def most_voters(self, bins: Bins) -> int:
        return int(np.clip(_MOST_VOTER_BINS // bins.size, 1, self.n_voters))


# A small table needs every row as a judge, and gains from the mean of many models and draws.
_SMALL_EFFORT = Effort(n_folds=5, n_models=5, n_draws=N_DRAWS, n_voters=1_500, most_rounds=30)
_LARGE_EFFORT = Effort(n_folds=10, n_models=2, n_draws=FEW_DRAWS, n_voters=128, most_rounds=16)


def choose_effort(n_rows: int, n_columns: int, n_classes: int) -> Effort:
    n_numbers = n_rows * (n_columns + n_classes)
    is_small = n_rows <= _MOST_SMALL_ROWS and n_numbers <= _MOST_SMALL_NUMBERS
    return _SMALL_EFFORT if is_small else _LARGE_EFFORT


def count_bins(n_columns: int) -> int:
    return int(np.clip(_TOTAL_BINS // n_columns, *_BINS_RANGE))
