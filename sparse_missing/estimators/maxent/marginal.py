"""The default MaxEnt model: additive features and induced rules, with gaps integrated out.

`columns` is (n_columns, n_rows) of codes, and scores are (n_classes, n_rows).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...runtime.threads import map_chunks
from ...solvers.maxent.exponentials import softmax_columns
from ...solvers.maxent.lookup import BinTable
from ...solvers.maxent.rules import Rules
from ...tables.binning import NO_VALUE, Bins
from ...tables.encoding import Cells
from ..calibration import Calibration
from ..completion import BLOCK_ROWS, Completer
from ..runs import find_runs
from .gap_evidence import GapEvidence
from .neighbours import NeighbourVote

# The weights of `Experts.scores`, for a complete and for an empty row, before calibration.
PRIOR_WEIGHTS = np.array(
    [
        [0.6, 0.45],  # the MaxEnt models
        [0.08, 0.3],  # the mixtures
        [0.04, 0.03],  # naive Bayes
        [0.2, 0.2],  # the neighbours
        [0.4, 0.4],  # the pattern of gaps
        [0.85, 1.0],  # the class priors
    ]
)
# No one expert can rule a class out.
_LEAST_PROBABILITY = 1e-6
# Cells and scores of the completions that one thread holds at once: a few MB.
_BLOCK_NUMBERS = 2_000_000


@dataclass(frozen=True)
class CompleteModel:
    """The log-linear model of rows that have no gaps."""

    additive: BinTable
    bias: np.ndarray
    rules: Rules | None
    n_trees: int

    def probabilities(self, columns: np.ndarray) -> np.ndarray:
        scores = self.additive.sums(columns)
        scores += self.bias[:, None]
        if self.rules is not None and self.n_trees:
            scores += self.rules.scores(columns, self.n_trees)
        return softmax_columns(scores)


@dataclass(frozen=True)
class Experts:
    """What has a say in a row's class."""

    models: tuple[CompleteModel, ...]
    completer: Completer
    naive_bayes: BinTable
    """Each class's log-probability of each bin."""
    neighbours: NeighbourVote
    gap_evidence: GapEvidence
    priors: np.ndarray

    def scores(self, columns: np.ndarray, gaps: np.ndarray, n_draws: int) -> np.ndarray:
        """(n_experts, n_classes, n_rows), in the order of `PRIOR_WEIGHTS`.

        Each is a log-likelihood of the row by class, and the last is the log of the priors.
        """
        firsts, runs = find_runs(columns.T)
        by_values = self._probabilities(columns.take(firsts, axis=1), n_draws)
        log_priors = np.log(self.priors)[:, None]
        scores = [
            *(np.log(by_values) - log_priors).take(runs, axis=2),
            self.gap_evidence.scores(gaps, columns.T != NO_VALUE),
            np.broadcast_to(log_priors, (len(self.priors), len(runs))),
        ]
        return np.array(scores, np.float32)

    def _probabilities(self, columns: np.ndarray, n_draws: int) -> list[np.ndarray]:
        """(n_classes, n_rows) from each expert that reads the cells' values."""
        posterior = self.completer.posterior(columns)
        naive_scores = self.naive_bayes.sums(columns)
        naive_scores += np.log(self.priors)[:, None]
        return [
            self._integrate_gaps(columns, posterior, n_draws) + _LEAST_PROBABILITY,
            self.completer.class_probabilities(posterior) + _LEAST_PROBABILITY,
            softmax_columns(naive_scores) + _LEAST_PROBABILITY,
            self.neighbours.probabilities(columns),
        ]

    def _integrate_gaps(
        self, columns: np.ndarray, posterior: np.ndarray, n_draws: int
    ) -> np.ndarray:
        """The models' mean probabilities over completions. They share the draws between them."""
        is_incomplete = (columns == NO_VALUE).any(axis=0)
        complete = columns.compress(~is_incomplete, axis=1)
        incomplete = columns.compress(is_incomplete, axis=1)
        picks = self.completer.pick(posterior, n_draws)[is_incomplete]
        total = np.zeros((len(self.priors), columns.shape[1]))
        for place, model in enumerate(self.models):
            if complete.size:
                total[:, ~is_incomplete] += model.probabilities(complete)
            if incomplete.size:
                own_picks = picks[:, place :: len(self.models)]
                drawn = model.probabilities(self.completer.fill(incomplete, own_picks))
                total[:, is_incomplete] += drawn.reshape(-1, *own_picks.shape).mean(axis=2)
        return total / len(self.models)

    def block_rows(self, n_columns: int, n_draws: int) -> int:
        """How many rows to score at once."""
        row_size = n_draws * (n_columns + len(self.priors))
        return int(np.clip(_BLOCK_NUMBERS // row_size, 1, BLOCK_ROWS))


@dataclass(frozen=True)
class MarginalModel:
    """p(class | observed cells), as the calibrated product of its experts."""

    bins: Bins
    experts: Experts
    calibration: Calibration
    n_observations: float
    n_draws: int
    n_jobs: int | None

    @property
    def completer(self) -> Completer:
        return self.experts.completer

    def probabilities(self, cells: Cells) -> np.ndarray:
        """(n_rows, n_classes)"""

        def predict(rows: slice) -> np.ndarray:
            return self.predict_binned(self.bins.columns(cells.values[rows]), cells.gaps[rows])

        n_rows, n_columns = cells.values.shape
        most_rows = self.experts.block_rows(n_columns, self.n_draws)
        if n_rows <= most_rows:
            return predict(slice(None))
        return np.concatenate(map_chunks(predict, n_rows, most_rows, self.n_jobs, "Predicting"))

    def predict_binned(self, columns: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        scores = self.experts.scores(columns, gaps, self.n_draws)
        calibrated = self.calibration.probabilities(scores, (columns == NO_VALUE).mean(axis=0))
        # One more observation, drawn from the priors: a small table cannot justify certainty.
        prior_share = 1 / (self.n_observations + 1)
        return (1 - prior_share) * calibrated + prior_share * self.experts.priors

    def with_first_trees(self, n_trees: int) -> Self:
        models = tuple(replace(model, n_trees=n_trees) for model in self.experts.models)
        return replace(self, experts=replace(self.experts, models=models))
