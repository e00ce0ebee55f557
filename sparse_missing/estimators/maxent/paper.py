"""The model of Zhao et al.: one feature for each (value, class), and compensation for gaps.

It works on codes, (n_rows, n_attributes), so that a study can fit many models to one table.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ...runtime.progress import progress
from ...solvers.maxent.designs import SparseDesign
from ...solvers.maxent.gis import gis
from ...solvers.maxent.lbfgs import lbfgs
from ...solvers.maxent.loglinear import Iteration, Problem, Solution
from ...solvers.maxent.sampling import quantiles
from ...tables.binning import NO_VALUE, Bins
from ...tables.encoding import Cells
from ...tables.measures import average_information_entropy
from ..completion import Completer
from ..explanation import rows_per_batch

COMPENSATIONS = (None, "global", "per_attribute", "hybrid")
# The paper has only categories, so a number is cut into deciles.
NUMBER_BINS = 10
# Where the paper's Figure 2 has C2 start to beat C1.
AIE_THRESHOLD = 0.014
# Training rows that stand in for an unknown category, which gives its shares to half a per cent.
_N_DONORS = 200
# Enough rows to measure an AIE to its third decimal.
_MOST_AIE_ROWS = 200_000


@dataclass(frozen=True)
class PaperSettings:
    """`MaxEntClassifier` describes each of these."""

    compensation: str | None = "per_attribute"
    solver: str = "gis"
    stop: str = "convergence"
    aie_threshold: float = AIE_THRESHOLD
    features: str = "seen"
    prior_variance: float = 1.0
    max_iter: int = 10_000
    tol: float = 1e-5


@dataclass(frozen=True)
class Features:
    """Which features exist. Like any other, a compensating one exists only if training shows it."""

    bins: Bins
    has_global: np.ndarray
    """The attributes that C1's one global feature answers for."""
    has_own: np.ndarray
    """The attributes that have C2's features."""
    allowed: np.ndarray | bool = True
    """Which (feature, class) pairs have a weight."""

    def design(self, codes: np.ndarray) -> SparseDesign:
        """A feature for each value, and Eq. 15 and 16: one that is on when a value is missing."""
        values = self.bins.one_hot(codes)
        if not self.has_own.any():
            return SparseDesign(values)
        gaps = sparse.csr_array(codes[:, self.has_own] == NO_VALUE, dtype=float)
        return SparseDesign(sparse.hstack([values, gaps], "csr"))

    def slack(self, design: SparseDesign) -> np.ndarray | None:
        """Eq. 12, (n_classes, n_rows): k less the number of active features."""
        if not self.has_global.any():
            return None
        is_counted = np.zeros((design.n_features, 1))
        is_counted[: self.bins.size, 0] = self.has_global[self.bins.owners]
        return self.has_global.sum() - design.scores(is_counted * self.allowed)


@dataclass(frozen=True)
class TrainingRows:
    codes: np.ndarray
    labels: np.ndarray
    weights: np.ndarray

    def spread(self, n_rows: int) -> np.ndarray:
        """That many rows, each as often as its weight asks, and each class in its share."""
        by_class = np.argsort(self.labels, kind="stable")
        levels = (np.arange(n_rows) + 0.5) / n_rows
        return by_class[quantiles(self.weights[by_class, None], levels)[0]]


@dataclass(frozen=True)
class PaperModel:
    features: Features
    solution: Solution
    training: TrainingRows
    n_donors: int = _N_DONORS

    @property
    def n_iter(self) -> int:
        return len(self.solution.history)

    @property
    def history(self) -> pd.DataFrame:
        return history_frame(self.solution.history)

    @property
    def global_weight(self) -> float:
        return self.solution.weights.slack

    @property
    def gap_weights(self) -> np.ndarray:
        """(n_attributes, n_classes): what a gap adds to each class's score."""
        fitted = self.solution.weights.features
        weights = np.zeros((len(self.features.has_own), fitted.shape[1]))
        weights[self.features.has_global] = self.global_weight
        weights[self.features.has_own] = fitted[self.features.bins.size :]
        return weights

    @cached_property
    def completer(self) -> Completer:
        rows = self.training
        n_classes = len(self.solution.weights.bias)
        rng = np.random.default_rng(0)
        return Completer(
            self.features.bins, rows.codes.T, rows.labels, n_classes, rows.weights, rng
        )

    def predict(self, codes: np.ndarray) -> np.ndarray:
        """Each row's class index."""
        return self._probabilities(codes).argmax(axis=1)

    def probabilities(self, cells: Cells) -> np.ndarray:
        """An unknown category is averaged over what training rows hold there.

        Merely switching its features off would not be neutral.
        """
        codes = self.features.bins.codes(cells.values)
        probabilities = self._probabilities(codes)
        is_unknown = (codes == NO_VALUE) & ~cells.gaps
        rows = np.flatnonzero(is_unknown.any(axis=1))
        if len(rows):
            probabilities[rows] = self._average_out(codes[rows], is_unknown[rows])
        return probabilities

    def _probabilities(self, codes: np.ndarray) -> np.ndarray:
        design = self.features.design(codes)
        return self.solution.weights.probabilities(design, self.features.slack(design)).T

    def _average_out(self, codes: np.ndarray, is_unknown: np.ndarray) -> np.ndarray:
        donors = self.training.codes[self.training.spread(self.n_donors)]
        step = max(rows_per_batch(codes.shape[1]) // self.n_donors, 1)
        means = []
        for first in progress(range(0, len(codes), step), "Averaging unknown categories"):
            rows = slice(first, first + step)
            filled = np.where(is_unknown[rows, None], donors, codes[rows, None])
            drawn = self._probabilities(filled.reshape(-1, codes.shape[1]))
            means.append(drawn.reshape(len(filled), self.n_donors, -1).mean(axis=1))
        return np.concatenate(means)


def fit_paper_model(
    bins: Bins,
    codes: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    settings: PaperSettings,
    aie: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> PaperModel:
    """`aie` is each attribute's, for the hybrid. By default it is that of the observed cells."""
    weights = np.ones(len(labels)) if weights is None else weights
    training = TrainingRows(codes, labels, weights)
    features = _compensate(bins, training, settings, aie)
    design = features.design(codes)
    problem = Problem(design, labels, n_classes, weights)
    if settings.features == "seen":
        features = replace(features, allowed=problem.expect(problem.truth()).features > 0)
    problem = replace(problem, allowed=features.allowed, slack=features.slack(design))
    if settings.solver == "gis":
        tol = None if settings.stop == "accuracy" else settings.tol
        solution = gis(problem, codes.shape[1], settings.max_iter, tol)
    else:
        solution = lbfgs(problem, settings.prior_variance, settings.max_iter, settings.tol)
    return PaperModel(features, solution, training)


def _compensate(
    bins: Bins, training: TrainingRows, settings: PaperSettings, aie: np.ndarray | None
) -> Features:
    """The paper's closing proposal is the hybrid: C2 above a threshold of AIE, and C1 below."""
    has_gaps = (training.codes == NO_VALUE).any(axis=0)
    takes_c1 = np.full(len(has_gaps), settings.compensation == "global")
    takes_c2 = np.full(len(has_gaps), settings.compensation == "per_attribute")
    if settings.compensation == "hybrid":
        takes_c2 = (
            np.asarray(_observed_aie(training) if aie is None else aie) > settings.aie_threshold
        )
        takes_c1 = ~takes_c2
    return Features(bins, takes_c1 & has_gaps[takes_c1].any(), takes_c2 & has_gaps)


def _observed_aie(training: TrainingRows) -> np.ndarray:
    """Table 3 measures an attribute before cells are removed, so removal must not change it."""
    n_rows = int(np.clip(np.rint(training.weights.sum()), len(training.labels), _MOST_AIE_ROWS))
    columns = training.codes[training.spread(n_rows)].T
    return np.array([average_information_entropy(codes[codes != NO_VALUE]) for codes in columns])


def history_frame(history: list[Iteration]) -> pd.DataFrame:
    index = pd.RangeIndex(1, len(history) + 1, name="iteration")
    return pd.DataFrame(history, index, list(Iteration._fields))
