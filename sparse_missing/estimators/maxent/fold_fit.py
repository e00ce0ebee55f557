"""The default model on all rows but one fold, grown in steps so that the fold can judge each."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from ...runtime.interrupts import check_interrupt
from ...solvers.maxent.designs import BinnedDesign
from ...solvers.maxent.induction import Inducer
from ...solvers.maxent.lbfgs import lbfgs
from ...solvers.maxent.loglinear import Problem, Solution, Weights
from ...solvers.maxent.lookup import BinTable
from ...solvers.maxent.mixture import class_levels
from ...solvers.maxent.rules import Rules, Tree
from ...tables.binning import NO_VALUE, Bins
from ..bases import hats, slopes
from ..calibration import random_gaps
from ..completion import Completer
from .gap_evidence import GapEvidence
from .marginal import CompleteModel, Experts
from .neighbours import NeighbourVote

# A number's features: this many hat functions, and a slope. Under one prior, the slope's scale
# sets how much a straight line is preferred to a bend.
_KNOTS = 5
_SLOPE_SCALE = 1.5
# Knots in a class's distribution of a number.
_NAIVE_BAYES_KNOTS = 8
# An incomplete row is completed several times, while that adds at most so many rows.
_MOST_COMPLETIONS = 5
_MOST_COMPLETED_ROWS = 3_000
# Held-out loss is taken at the best of these, since calibration will mend mere overconfidence.
_INVERSE_TEMPERATURES = (0.7, 0.85, 1.0)
# Keeps a class possible that a fold's training rows lack.
_LEAST_COUNT = 1e-3


@dataclass(frozen=True)
class BinnedRows:
    columns: np.ndarray
    """(n_columns, n_rows) of codes"""
    gaps: np.ndarray
    """(n_rows, n_columns)"""
    labels: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "BinnedRows":
        return BinnedRows(
            self.columns.take(rows, axis=1), self.gaps[rows], self.labels[rows], self.weights[rows]
        )


@dataclass(frozen=True)
class HeldOutScores:
    """What `Calibration.fit` takes."""

    scores: np.ndarray
    missing: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def additive_basis(bins: Bins) -> sparse.csr_array:
    return sparse.hstack([hats(bins, _KNOTS)[0], _SLOPE_SCALE * slopes(bins)], "csr")


def fit_untuned_experts(
    bins: Bins, rows: BinnedRows, n_classes: int, most_voters: int, rng: np.random.Generator
) -> Experts:
    """All the experts but the MaxEnt models."""
    totals = np.bincount(rows.labels, rows.weights, n_classes) + _LEAST_COUNT
    priors = totals / totals.sum()
    completer = Completer(bins, rows.columns, rows.labels, n_classes, rows.weights, rng)
    voters = rows.take(rng.permutation(len(rows.labels))[:most_voters])
    completed = completer.complete_at_random(voters.columns, voters.labels, rng)
    return Experts(
        models=(),
        completer=completer,
        naive_bayes=_naive_bayes(bins, rows, n_classes),
        neighbours=NeighbourVote(bins, completed, voters.labels, voters.weights, priors),
        gap_evidence=GapEvidence(rows.gaps, rows.labels, rows.weights, n_classes),
        priors=priors,
    )


def _naive_bayes(bins: Bins, rows: BinnedRows, n_classes: int) -> BinTable:
    basis, owners = hats(bins, _NAIVE_BAYES_KNOTS)
    counts = BinnedDesign(rows.columns, bins.starts, basis)
    levels = class_levels(counts, owners, rows.labels, rows.weights, n_classes)
    return BinTable(basis @ np.log(levels), bins.starts)


class FoldFit:
    """First `fit_additive` for each prior, then `keep_additive`, then `grow` for each round."""

    def __init__(
        self,
        bins: Bins,
        training: BinnedRows,
        held_out: BinnedRows,
        experts: Experts,
        rng: np.random.Generator,
    ) -> None:
        self._bins = bins
        self._rng = rng
        self.experts = experts
        basis = additive_basis(bins)
        completed = self._complete(training)
        self._design = BinnedDesign(completed.columns, bins.starts, basis)
        self._problem = Problem(
            self._design, completed.labels, len(experts.priors), completed.weights
        )
        self._held_out = held_out
        self._judges = self._complete(held_out)
        self._judges_design = BinnedDesign(self._judges.columns, bins.starts, basis)
        self._trees: list[Tree] = []
        self._use(self._problem.zeros())

    def fit_additive(self, variance: float, max_iter: int, tol: float) -> Solution:
        """Under this prior, starting from the last weights."""
        solution = lbfgs(self._problem, variance, max_iter, tol, self._weights)
        self._use(solution.weights)
        return solution

    def keep_additive(self, weights: Weights) -> None:
        self._use(weights)
        scores = weights.scores(self._design)
        self._inducer = Inducer(
            self._design, self._problem, self._bins.is_number, scores, self._rng
        )

    def grow(self, n_trees: int) -> None:
        trees = [self._inducer.grow() for _ in range(n_trees)]
        self._judges_scores += Rules(trees).scores(self._judges.columns)
        self._trees += trees

    def held_out_loss(self) -> float:
        judges = self._judges
        true_cells = (judges.labels, np.arange(len(judges.labels)))
        return min(
            float(-log_softmax(self._judges_scores * inverse, axis=0)[true_cells] @ judges.weights)
            for inverse in _INVERSE_TEMPERATURES
        )

    def model(self, n_trees: int) -> CompleteModel:
        additive = BinTable(self._design.basis @ self._weights.features, self._bins.starts)
        rules = Rules(self._trees[:n_trees]) if n_trees else None
        return CompleteModel(additive, self._weights.bias, rules, n_trees)

    def score_held_out(self, model: CompleteModel, most_rows: int, n_draws: int) -> HeldOutScores:
        """The experts' scores of held-out rows, both as they are and with more cells removed."""
        chosen = self._rng.permutation(len(self._held_out.labels))[:most_rows]
        rows = self._held_out.take(np.tile(chosen, 2))
        removed = random_gaps(rows.gaps.shape, self._rng)
        removed[: len(chosen)] = False
        columns = np.where(removed.T, NO_VALUE, rows.columns)
        gaps = rows.gaps | removed
        experts = replace(self.experts, models=(model,))
        step = experts.block_rows(len(columns), n_draws)
        scores = []
        for first in range(0, len(gaps), step):
            check_interrupt()
            block = slice(first, first + step)
            scores.append(experts.scores(columns[:, block], gaps[block], n_draws))
        missing = (columns == NO_VALUE).mean(axis=0)
        return HeldOutScores(np.dstack(scores), missing, rows.labels, rows.weights)

    def _use(self, weights: Weights) -> None:
        self._weights = weights
        self._judges_scores = weights.scores(self._judges_design)

    def _complete(self, rows: BinnedRows) -> BinnedRows:
        """Multiple imputation: shuffled completions, which share the weight of their row."""
        is_incomplete = (rows.columns == NO_VALUE).any(axis=0)
        affordable = _MOST_COMPLETED_ROWS // max(is_incomplete.sum(), 1)
        n_copies = np.where(is_incomplete, np.clip(affordable, 1, _MOST_COMPLETIONS), 1)
        originals = self._rng.permutation(np.arange(len(n_copies)).repeat(n_copies))
        copies = rows.take(originals)
        filled = self.experts.completer.complete_at_random(copies.columns, copies.labels, self._rng)
        return replace(copies, columns=filled, weights=copies.weights / n_copies[originals])
