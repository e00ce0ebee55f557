"""Sparse classification with the settings and the calibration that held-out rows chose."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...tables.encoding import Cells
from ..calibration import Calibration
from ..completion import Completer
from ..copies import Sample
from ..runs import find_runs
from .coding import CodedRows, Coder
from .decision import class_scores, usual_weights
from .exemplars import merge_repeats
from .settings import Settings, Trial, make_trials, select_settings

_HELD_OUT_ROWS = 400  # enough to rank the candidates
_PAPER_HELD_OUT_ROWS = 60  # with nothing to choose or tip the decision, enough for a temperature
_MOST_REMOVED = 0.85  # of a held-out row's cells: about what loud noise hides of a word
_LEAST_SCORE_WEIGHT = 1e-3  # at zero the classes would tie, whatever their residuals


@dataclass(frozen=True)
class SparseModel:
    coder: Coder
    calibration: Calibration
    priors: np.ndarray
    n_levels: np.ndarray

    def calibrated(self, coded: CodedRows) -> np.ndarray:
        scores = class_scores(self.coder, coded, self.priors)
        return self.calibration.probabilities(scores, coded.missing)

    def probabilities(
        self,
        cells: Cells,
        weights: np.ndarray | None = None,
        upper: np.ndarray | None = None,
        sparsity: float | None = None,
    ) -> np.ndarray:
        firsts, runs = find_runs(cells.values, weights, upper)
        weights = None if weights is None else weights[firsts]
        upper = None if upper is None else upper[firsts]
        parts = []
        for coded in self.coder.code(cells.values[firsts], weights, upper, sparsity):
            parts.append(self.calibrated(coded))
        return np.concatenate(parts)[runs]

    @cached_property
    def completer(self) -> Completer:
        rows = self.coder.exemplars
        return Completer.from_values(rows.cells.values, self.n_levels, rows.labels, rows.weights)


def fit_sparse_model(
    exemplars: Sample,
    n_levels: np.ndarray,
    priors: np.ndarray,
    candidates: Sequence[Settings],
    rng: np.random.Generator,
    n_jobs: int | None,
) -> SparseModel:
    is_paper = candidates[0].rule == "paper"
    n_held_out = _PAPER_HELD_OUT_ROWS if is_paper else _HELD_OUT_ROWS
    trials = make_trials(exemplars, n_held_out, _MOST_REMOVED, rng)
    settings, calibration = select_settings(
        candidates, lambda settings: _calibrate(settings, trials, n_levels, priors, n_jobs)
    )
    exemplars = merge_repeats(exemplars)
    if settings.rule != "vote":  # the vote needs its shuffle, to sample tied exemplars fairly
        exemplars = exemplars.take(np.argsort(exemplars.rows))
    return SparseModel(Coder(exemplars, n_levels, settings, n_jobs), calibration, priors, n_levels)


def _calibrate(
    settings: Settings,
    trials: list[Trial],
    n_levels: np.ndarray,
    priors: np.ndarray,
    n_jobs: int | None,
) -> Calibration:
    """Fitted on the held-out rows, both as they are and masked."""
    calibration = Calibration(usual_weights(settings))
    if not trials:
        return calibration
    scores = []
    missing = []
    for trial in trials:
        coder = Coder(merge_repeats(trial.kept), n_levels, settings, n_jobs)
        for coded in coder.code(np.vstack([trial.held_out.cells.values, trial.masked])):
            scores.append(class_scores(coder, coded, priors))
            missing.append(coded.missing)
    labels = np.concatenate([np.tile(trial.held_out.labels, 2) for trial in trials])
    weights = np.concatenate([np.tile(trial.held_out.weights, 2) for trial in trials])
    calibration.fit(np.dstack(scores), np.concatenate(missing), labels, weights)
    calibration.weights = np.maximum(calibration.weights, _LEAST_SCORE_WEIGHT)
    return calibration
