"""Why rows were classified as they were: each cell's Shapley share of a class's log-odds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ..runtime.threads import map_chunks
from ..tables.encoding import Cells

Predict = Callable[..., np.ndarray]
# Cells given to a model in one call: 8 MB of numbers, and well under a second of work.
BATCH_CELLS = 1_000_000
BATCH_ROWS = 4_000
TINY_PROBABILITY = 1e-300
# Orders in which cells are revealed, each also reversed. Narrow tables can afford several.
_MOST_ORDERS = 3
_STEPS_PER_ROW = 24


def rows_per_batch(n_columns: int) -> int:
    return int(np.clip(BATCH_CELLS // max(n_columns, 1), 1, BATCH_ROWS))


def log_odds(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Of one class for each row, against all the others. The rows need not sum to one."""
    is_label = labels[:, None] == np.arange(probabilities.shape[1])
    others = np.where(is_label, 0, probabilities).sum(axis=1)
    return np.log(probabilities[is_label] + TINY_PROBABILITY) - np.log(others + TINY_PROBABILITY)


@dataclass(frozen=True, eq=False)
class Attribution:
    """All that the contributions depend on, so that no later change to a model can alter them."""

    predict: Predict | None
    """`predict(cells, **by_cell)` gives probabilities before class weights; None if constant."""
    cells: Cells
    by_cell: dict[str, np.ndarray]
    """Options shaped like the cells. Each is NaN where a cell is not yet revealed."""
    class_weights: np.ndarray
    labels: np.ndarray
    """The class to explain in each row."""
    answers: np.ndarray
    """The log-odds to explain."""
    n_jobs: int | None

    def compute(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's share, and the baseline. Together they sum to the answers."""
        shares = np.zeros(self.cells.values.shape)
        baselines = self.answers.copy()
        rows = np.flatnonzero(~np.isnan(self.cells.values).all(axis=1))
        if self.predict is None or not len(rows):
            return shares, baselines
        nothing = np.zeros_like(self.cells.gaps[:1])
        uninformed = self._probabilities(rows[:1], nothing).repeat(len(rows), axis=0)
        baselines[rows] = log_odds(uninformed, self.labels[rows])
        shares[rows] = self._shapley_values(rows, baselines[rows])
        # A model may answer the steps more coarsely than it gave the answer. What that leaves
        # over goes to the cells by the size of their shares, so a share of zero stays zero.
        sizes = abs(shares) + TINY_PROBABILITY
        left_over = self.answers - baselines - shares.sum(axis=1)
        shares += left_over[:, None] * (sizes / sizes.sum(axis=1, keepdims=True))
        return shares, baselines

    def _shapley_values(self, rows: np.ndarray, baselines: np.ndarray) -> np.ndarray:
        """The mean, over a few orders, of the change in log-odds as each cell is revealed."""
        n_columns = self.cells.values.shape[1]
        turns = _turns(n_columns)
        shape = (len(rows), len(turns), n_columns)

        def odds_after(steps: slice) -> np.ndarray:
            row, order, turn = np.unravel_index(np.arange(steps.start, steps.stop), shape)
            revealed = turns[order] <= turn[:, None]
            return log_odds(self._probabilities(rows[row], revealed), self.labels[rows[row]])

        n_steps = len(rows) * turns.size
        parts = map_chunks(
            odds_after, n_steps, rows_per_batch(n_columns), self.n_jobs, "Explaining"
        )
        paths = np.concatenate(parts).reshape(shape) - baselines[:, None, None]
        changes = np.diff(paths, prepend=0)
        return np.take_along_axis(changes, turns[None], axis=2).mean(axis=1)

    def _probabilities(self, rows: np.ndarray, revealed: np.ndarray) -> np.ndarray:
        assert self.predict is not None
        values = np.where(revealed, self.cells.values[rows], np.nan)
        cells = Cells(values, revealed & self.cells.gaps[rows])
        options = {
            name: np.where(revealed, option[rows], np.nan) for name, option in self.by_cell.items()
        }
        return (self.predict(cells, **options) + TINY_PROBABILITY) * self.class_weights


def _turns(n_columns: int) -> np.ndarray:
    """(n_orders, n_columns): when each column is revealed. The same for every row."""
    rng = np.random.default_rng(0)
    n_orders = np.clip(_STEPS_PER_ROW // n_columns, 1, _MOST_ORDERS)
    forward = np.array([rng.permutation(n_columns) for _ in range(n_orders)])
    return np.concatenate([forward, n_columns - 1 - forward])


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why each row of X was classified as it was. Tables are indexed like X.

    It is a fixed value: it can be pickled, and refitting the model does not change it.
    """

    prediction: pd.Series
    probabilities: pd.DataFrame
    target: pd.Series
    """The class that `contributions` explain: the one asked for, or else the prediction."""
    _attribution: Attribution = field(repr=False)
    _columns: pd.Index = field(repr=False)
    _used: np.ndarray = field(repr=False)

    @cached_property
    def _shares_and_baselines(self) -> tuple[np.ndarray, np.ndarray]:
        return self._attribution.compute()

    @property
    def contributions(self) -> pd.DataFrame:
        """What each column's value, or its gap, adds to the target class's log-odds."""
        shares = np.zeros((len(self.target), len(self._columns)))
        shares[:, self._used] = self._shares_and_baselines[0]
        return pd.DataFrame(shares, self.target.index, self._columns)

    @property
    def baseline(self) -> pd.Series:
        """Those log-odds with nothing known. With the contributions it sums to the answer."""
        return pd.Series(self._shares_and_baselines[1], self.target.index, copy=True)
