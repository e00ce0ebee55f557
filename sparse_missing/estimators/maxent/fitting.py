"""Fitting the default model: one MaxEnt model for each fold, tuned and calibrated on the folds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...runtime.progress import progress
from ...solvers.maxent.designs import BinnedDesign
from ...solvers.maxent.loglinear import Iteration, Problem
from ...tables.binning import Bins
from ..copies import Sample
from ..folds import NEVER_HELD_OUT, deal_folds
from .fold_fit import BinnedRows, additive_basis, fit_untuned_experts
from .marginal import MarginalModel
from .selection import TREES_PER_ROUND, Search
from .settings import MarginalSettings, choose_effort, count_bins

# A fold that holds more of the rows, as one large group does, would leave too few to learn from.
_LARGEST_HELD_OUT_SHARE = 0.6
# A fold's untuned experts serve for the whole table if they lack no more of its rows than this.
_NEGLIGIBLE_SHARE = 0.15
# Training rows that are kept, to measure the history on.
_HISTORY_ROWS = 1_000


@dataclass(frozen=True)
class MarginalFit:
    model: MarginalModel
    n_rounds: int
    converged: bool
    """False if the user's `max_iter` ended the fit."""
    some_rows: BinnedRows

    @cached_property
    def history(self) -> list[Iteration]:
        """The whole model on training rows: with no rules, and after each round of them."""
        rows = self.some_rows
        bins = self.model.bins
        design = BinnedDesign(rows.columns, bins.starts, additive_basis(bins))
        problem = Problem(design, rows.labels, len(self.model.experts.priors), rows.weights)
        history = []
        for n_rounds in progress(range(self.n_rounds + 1), "Measuring the history"):
            model = self.model.with_first_trees(n_rounds * TREES_PER_ROUND)
            probabilities = model.predict_binned(rows.columns, rows.gaps).T
            excess = problem.expect(probabilities - problem.truth())
            history.append(Iteration(*problem.judge(probabilities), excess.largest()))
        return history


def fit_marginal_model(
    sample: Sample, n_levels: np.ndarray, settings: MarginalSettings, rng: np.random.Generator
) -> MarginalFit:
    n_rows, n_columns = sample.cells.values.shape
    n_classes = sample.labels.max() + 1
    effort = choose_effort(n_rows, n_columns, n_classes)
    bins = Bins(sample.cells.values, n_levels, count_bins(n_columns))
    columns = bins.columns(sample.cells.values)
    rows = BinnedRows(columns, sample.cells.gaps, sample.labels, sample.weights)
    folds = deal_folds(sample.labels, effort.n_folds, rng, sample.groups)
    held_out = _choose_held_out(folds, effort.n_models)

    search = Search(bins, rows, held_out, effort, settings, rng)
    additive_converged = search.choose_prior()
    n_rounds, rules_converged = search.choose_rounds()
    models = search.models(n_rounds)
    experts = search.first_experts
    if held_out[0].mean() > _NEGLIGIBLE_SHARE:
        experts = fit_untuned_experts(bins, rows, n_classes, effort.most_voters(bins), rng)
    model = MarginalModel(
        bins=bins,
        experts=replace(experts, models=models),
        calibration=search.calibrate(models),
        n_observations=float(sample.weights.sum()),
        n_draws=effort.n_draws,
        n_jobs=settings.n_jobs,
    )
    converged = settings.max_iter is None or (additive_converged and rules_converged)
    some_rows = rows.take(rng.permutation(n_rows)[:_HISTORY_ROWS])
    return MarginalFit(model, n_rounds, converged, some_rows)


def _choose_held_out(folds: np.ndarray, n_models: int) -> list[np.ndarray]:
    """A mask of rows for each model. If no fold can be spared, one model gets every row."""
    masks = [folds == fold for fold in np.unique(folds[folds != NEVER_HELD_OUT])]
    spared = [mask for mask in masks if mask.mean() <= _LARGEST_HELD_OUT_SHARE]
    return spared[:n_models] or [np.zeros(len(folds), bool)]
