"""Multiple imputation: random completions that carry both the noise and the model's doubt.

Chained equations, started from the sparse imputation. Each visit to a column draws a regression on
the other columns, then adds the residual of a *donor*: a training row with a like prediction and a
like chance of a gap. A category takes its donor's level.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ...runtime.interrupts import check_interrupt
from .features import OneHot
from .filling import Columns

_SWEEPS = 5  # over the columns; from so good a start the chain settles within these
_MOST_PREDICTORS = 40  # features for one column, which bounds the cost on wide tables
_ROWS_PER_PREDICTOR = 5  # with fewer rows than this, a regression mostly fits noise
_RIDGE = 0.1  # in rows; it only settles collinear predictors, such as a category's levels
_N_DONORS = 15  # near enough to share the residuals' shape, and enough to show it
_JITTER = 1e-6  # standard deviations; it spreads the draws over donors that tie


@dataclass(frozen=True)
class _Regression:
    """A ridge regression of one column's features, on the training rows that have it."""

    coef: np.ndarray
    drawn_coef: np.ndarray
    """`coef` plus a draw from its sampling distribution, which allows for unequal variances."""
    residuals: np.ndarray
    """Scaled to the size of the true errors."""

    @classmethod
    def draw(
        cls, design: np.ndarray, targets: np.ndarray, rng: np.random.Generator
    ) -> "_Regression":
        influence = _influence(design)
        coef = influence @ targets
        residuals = targets - design @ coef
        leverages = np.einsum("ij,ji->i", design, influence)[:, None]
        slack = np.maximum(1 - leverages, 1 / len(design))
        noise = residuals / slack * rng.standard_normal((len(design), 1))  # the wild bootstrap
        return cls(
            coef=coef,
            drawn_coef=coef + influence @ noise,
            residuals=residuals / np.sqrt(slack),
        )


class ChainedEquations:
    """Training rows stand first, then the rows to complete. Only the former are learnt from."""

    def __init__(
        self, values: np.ndarray, start: np.ndarray, n_training: int, columns: Columns
    ) -> None:
        self._n_training = n_training
        self._gaps = np.isnan(values)
        self._one_hot = OneHot(columns.n_levels)
        is_number = self._one_hot.is_number
        self._centres = np.where(is_number, columns.usual, 0)
        self._spreads = np.where(is_number, columns.deviations, 1)
        lowest, highest = _hard_limits(values[:n_training], columns)
        self._lowest = self._standardise(lowest)
        self._highest = self._standardise(highest)
        features = self._one_hot.expand(self._standardise(columns.clip(start)))
        self._start = np.asfortranarray(features)  # it is read and written by column
        self._predictors = self._choose_predictors()

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """One completion of the rows after the training rows."""
        features = self._start.copy(order="F")
        # The Bayesian bootstrap: how common each donor's kind is, is itself in doubt.
        donor_weights = rng.exponential(size=self._n_training)
        for _ in range(_SWEEPS if len(self._predictors) > 1 else 1):
            for column in self._predictors:
                check_interrupt()
                self._redraw(features, column, donor_weights, rng)
        return self._one_hot.collapse(features[self._n_training :]) * self._spreads + self._centres

    def _standardise(self, values: np.ndarray) -> np.ndarray:
        return (values - self._centres) / self._spreads

    def _choose_predictors(self) -> dict[int, np.ndarray]:
        """For each column to draw, the other features that go most with it, or with its gaps."""
        directions = _unit_deviations(self._start)
        n_known = (~self._gaps[: self._n_training]).sum(axis=0)
        predictors = {}
        for column in np.flatnonzero(self._gaps.any(axis=0) & (n_known > 0)).tolist():
            check_interrupt()
            is_own = self._one_hot.columns == column
            own = np.hstack([directions[:, is_own], _unit_deviations(self._gaps[:, [column]])])
            correlations = abs(directions.T @ own).max(axis=1)
            ranked = np.argsort(-correlations, kind="stable")
            most = min(_MOST_PREDICTORS, n_known[column] // _ROWS_PER_PREDICTOR)
            predictors[column] = ranked[~is_own[ranked]][:most]
        return predictors

    def _redraw(
        self, features: np.ndarray, column: int, donor_weights: np.ndarray, rng: np.random.Generator
    ) -> None:
        own = np.flatnonzero(self._one_hot.columns == column)
        known = np.flatnonzero(~self._gaps[: self._n_training, column])
        unknown = np.flatnonzero(self._gaps[:, column])
        design = np.column_stack([features[:, self._predictors[column]], np.ones(len(features))])
        targets = features[np.ix_(known, own)]
        regression = _Regression.draw(design[known], targets, rng)
        predictions = design @ regression.drawn_coef
        weights = donor_weights[known]
        if self._one_hot.is_number[column]:
            # Matching on both corrects a regression that is wrong just where the gaps are.
            propensities = _propensities(design, self._gaps[:, column])
            places = np.column_stack([design @ regression.coef, propensities])
            donors = _draw_donors(places[known], places[unknown], weights, rng)
            drawn = predictions[unknown] + regression.residuals[donors]
            drawn = np.clip(drawn, self._lowest[column], self._highest[column])
        else:
            drawn = targets[_draw_donors(predictions[known], predictions[unknown], weights, rng)]
        features[np.ix_(unknown, own)] = drawn


def _influence(design: np.ndarray) -> np.ndarray:
    """The matrix that takes targets to a ridge regression's coefficients."""
    penalties = np.full(design.shape[1], _RIDGE)
    penalties[-1] = 0  # the intercept
    return np.linalg.inv(design.T @ design + np.diag(penalties)) @ design.T


def _propensities(design: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """A linear score of each row's chance of a gap, in standard deviations."""
    chances = design @ (_influence(design) @ gaps)
    return chances / max(chances.std(), _JITTER)


def _draw_donors(
    donor_places: np.ndarray, places: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each of `places`, one of the nearest donors, with chances in proportion to `weights`."""
    tree = KDTree(donor_places + rng.normal(0, _JITTER, donor_places.shape))
    ranks = np.arange(min(_N_DONORS, len(donor_places))) + 1
    _, nearest = tree.query(places + rng.normal(0, _JITTER, places.shape), ranks)
    cumulative = weights[nearest].cumsum(axis=1)
    thresholds = rng.random((len(places), 1)) * cumulative[:, -1:]
    return nearest[np.arange(len(places)), (cumulative < thresholds).sum(axis=1)]


def _hard_limits(values: np.ndarray, columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """A draw may pass the range seen, but not zero, nor an end at which the values pile up."""
    is_floor = (values == columns.low).sum(axis=0) > 1
    is_ceiling = (values == columns.high).sum(axis=0) > 1
    by_sign_low = np.where(columns.low >= 0, 0, -np.inf)
    by_sign_high = np.where(columns.high <= 0, 0, np.inf)
    return (
        np.where(is_floor, columns.low, by_sign_low),
        np.where(is_ceiling, columns.high, by_sign_high),
    )


def _unit_deviations(values: np.ndarray) -> np.ndarray:
    """Columns whose products are correlations. A constant one is zero."""
    deviations = values - values.mean(axis=0)
    norms = np.linalg.norm(deviations, axis=0)
    return deviations / np.where(norms > 0, norms, 1)
