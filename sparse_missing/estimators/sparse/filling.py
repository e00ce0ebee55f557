"""Eq. 6: a row keeps its observed cells, and its gaps are read from its mix of exemplars."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...runtime.progress import progress
from ..copies import Sample
from ..folds import NEVER_HELD_OUT, deal_folds
from .coding import Coder
from .scaling import StandardScores
from .settings import Settings, Trial, make_trials, select_settings

_HELD_OUT_ROWS = 300  # enough to rank the candidates
_MOST_REMOVED = 0.6  # of a held-out row's cells
_N_FOLDS = 5  # in which the exemplars' own gaps are filled


@dataclass(frozen=True)
class Columns:
    """What the training rows say of each column."""

    n_levels: np.ndarray
    low: np.ndarray
    high: np.ndarray
    """A number's plausible range; all of a category's levels."""
    usual: np.ndarray
    """A number's mean, or a category's commonest level."""
    deviations: np.ndarray
    """A number's standard deviation."""

    @classmethod
    def describe(cls, values: np.ndarray, n_levels: np.ndarray) -> "Columns":
        scores = StandardScores(values)
        usual = scores.means.copy()
        for place in np.flatnonzero(n_levels):
            levels = values[:, place]
            usual[place] = np.bincount(levels[~np.isnan(levels)].astype(np.intp)).argmax()
        return cls(
            n_levels=n_levels,
            low=np.where(n_levels == 0, scores.low, 0),
            high=np.where(n_levels == 0, scores.high, n_levels - 1),
            usual=usual,
            deviations=scores.deviations,
        )

    def clip(self, values: np.ndarray) -> np.ndarray:
        return np.clip(values, self.low, self.high)


@dataclass(frozen=True)
class Filler:
    coder: Coder
    columns: Columns

    @classmethod
    def over(
        cls, exemplars: Sample, columns: Columns, settings: Settings, n_jobs: int | None
    ) -> "Filler":
        return cls(Coder(exemplars, columns.n_levels, settings, n_jobs), columns)

    def fill(self, values: np.ndarray, upper: np.ndarray | None = None) -> np.ndarray:
        """`values` with no gap left. `upper` bounds the missing numbers."""
        filled = values.copy()
        rows = np.flatnonzero(np.isnan(values).any(axis=1))
        if not len(rows):
            return filled
        incomplete = values[rows]
        gaps = np.isnan(incomplete)
        parts = []
        for coded in self.coder.code(incomplete, upper=None if upper is None else upper[rows]):
            parts.append(self.coder.reconstruct(coded))
        fits = np.concatenate(parts)
        if self.coder.settings.rule != "paper":
            fits = self.columns.clip(fits)
        fits[gaps.all(axis=1)] = self.columns.usual  # x is zero there, which says nothing
        filled[rows] = np.where(gaps, fits, incomplete)
        return filled


class _HeldOutError(NamedTuple):
    loss: float


def fit_filler(
    exemplars: Sample,
    columns: Columns,
    candidates: Sequence[Settings],
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Filler:
    settings = candidates[0]
    if len(candidates) > 1:
        trials = make_trials(exemplars, _HELD_OUT_ROWS, _MOST_REMOVED, rng)
        settings, _ = select_settings(
            candidates, lambda settings: _held_out_error(settings, trials, columns, n_jobs)
        )
    completed = _complete(exemplars, columns, settings, rng, n_jobs)
    return Filler.over(completed, columns, settings, n_jobs)


def _held_out_error(
    settings: Settings, trials: list[Trial], columns: Columns, n_jobs: int | None
) -> _HeldOutError:
    """Squared misses in standard deviations, plus one for each wrong level."""
    loss = 0.0
    for trial in trials:
        filled = Filler.over(trial.kept, columns, settings, n_jobs).fill(trial.masked)
        misses = filled - columns.clip(trial.held_out.cells.values)
        squares = (misses / columns.deviations) ** 2
        loss += np.nansum(np.where(columns.n_levels > 0, abs(misses) > 0, squares))
    return _HeldOutError(loss)


def _complete(
    exemplars: Sample,
    columns: Columns,
    settings: Settings,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Sample:
    """Fill each fold's gaps from the others. A row would otherwise explain itself, gaps too."""
    values = exemplars.cells.values.copy()
    completed = replace(exemplars, cells=exemplars.cells._replace(values=values))
    folds = deal_folds(exemplars.labels, _N_FOLDS, rng, exemplars.groups)
    is_waiting = np.isnan(values).any(axis=1) & (folds != NEVER_HELD_OUT)
    for fold in progress(np.unique(folds[is_waiting]), "Completing exemplars"):
        others = Filler.over(completed.take(folds != fold), columns, settings, n_jobs)
        values[folds == fold] = others.fill(values[folds == fold])
    return completed
