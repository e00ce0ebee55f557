"""Gemmeke's sparse classification, for arrays and mixed tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from ..base import all_or_nothing, row_index
from ..classifier import TableClassifier
from ..explanation import Explanation
from .base import SparseEstimator
from .exemplars import draw_exemplars
from .model import fit_sparse_model
from .residuals import class_residuals
from .settings import Settings

# Chosen on tables other than the benchmark's, and on development words and noises.
_FOR_TABLES = (
    Settings("vote", "normal scores", sparsity=0.15, ridge=0.6, supervised=True),
    Settings("vote", "normal scores", sparsity=0.15, ridge=2.0, supervised=True),
    Settings("vote", "normal scores", sparsity=0.1, ridge=0.15, supervised=True),
    Settings("vote", "normal scores", sparsity=0.1, ridge=1.0),
)
_FOR_SIGNALS = (
    Settings("vote", "normal scores", sparsity=0.15, ridge=0.6, supervised=True),
    Settings("vote", "range", sparsity=0.05, ridge=0.1),
    Settings("residual", "peaks", sparsity=0.03, by_class=True),
)
_RESIDUAL = Settings("residual", "range", sparsity=0.02)
# With fewer numbers than this, a few exemplars of any class can fit a row.
_FEWEST_SIGNAL_COLUMNS = 32


@dataclass(frozen=True, eq=False)
class SparseExplanation(Explanation):
    coef: sparse.csr_array
    """x, (n_rows, n_exemplars). Except in the vote, exemplars are scaled to unit norm."""
    residuals: pd.DataFrame
    """Eq. 4: the misfit on the observed cells when only one class's entries of x are kept."""
    reconstruction: Any
    """All of x times the exemplars, with the columns of the training table."""
    exemplars: pd.DataFrame
    """The training rows used for each row, with their label and weight, heaviest first."""


class SparseClassifier(TableClassifier, SparseEstimator):
    """Writes a row's observed cells as a sparse mix of training rows, and sees whose they are.

    Parameters
    ----------
    rule : {"auto", "paper", "residual", "vote"}
        "paper" is Eq. 4 and 5 on the numbers as given: signed weights, and the class with the
        least residual wins. "residual" first divides each column by its range, and heeds the
        classes' priors. "vote" mixes a row's 64 nearest exemplars with non-negative weights and a
        ridge, and counts each class's weight. "auto" tries a few votes on held-out, masked
        training rows; for a signal (32 columns or more, all numbers) it also tries "residual" on
        the squared numbers, with the leading classes coded separately too.
    sparsity : float or "auto"
        The l1 penalty, as a fraction of the row's largest useful one.
    epsilon : float or None
        Solve Eq. 3 over all the exemplars instead, with this bound on the residual.
    max_exemplars : int
        A larger table gives a stratified sample of this many rows.
    class_weight : dict, "balanced" or None
        Multiplies each class's probability.

    Attributes
    ----------
    rule_, sparsity_
        What was chosen.
    exemplar_index_, exemplar_labels_
        The training rows behind the columns of x. Copies of a row are one exemplar.
    left_out_, n_unlabelled_
        Unused columns with the reason for each, and the number of rows without a label.

    Examples
    --------
    >>> X, y = [[1, 0, 1], [2, 0, 3], [0, 1, 1], [0, 3, 2]], ["a", "a", "b", "b"]
    >>> SparseClassifier(rule="paper").fit(X, y).predict([[0, 2, None]]).tolist()
    ['b']
    """

    def __init__(
        self,
        sparsity: float | str = "auto",
        *,
        rule: str = "auto",
        epsilon: float | None = None,
        max_exemplars: int = 4000,
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.sparsity = sparsity
        self.rule = rule
        self.epsilon = epsilon
        self.max_exemplars = max_exemplars
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """A row votes with its `sample_weight`. Rows of one of the `groups` are held out together.

        Under rule="paper" both affect only how sure the probabilities are.
        """
        self._check_parameters()
        sample = self._read_training(
            X, y, sample_weight, groups, keep_constant=self.rule == "paper"
        )
        rng = self._rng()
        exemplars = draw_exemplars(sample, max(int(self.max_exemplars), len(self.classes_)), rng)
        candidates = self._candidates(self._default_settings())
        settings = candidates[0]
        self.model_ = None
        if len(self.encoder_.used):
            self.model_ = fit_sparse_model(
                exemplars, self.encoder_.n_levels, self.class_prior_, candidates, rng, self.n_jobs
            )
            exemplars = self.model_.coder.exemplars
            settings = self.model_.coder.settings
        self.exemplar_index_ = exemplars.index
        self.exemplar_labels_ = self.classes_[exemplars.labels]
        self.rule_ = settings.rule
        self.sparsity_ = settings.sparsity
        return self

    def _default_settings(self) -> Sequence[Settings]:
        if self._rule() == "residual":
            return [_RESIDUAL]
        n_levels = self.encoder_.n_levels
        is_signal = len(n_levels) >= _FEWEST_SIGNAL_COLUMNS and not n_levels.any()
        return _FOR_SIGNALS if is_signal else _FOR_TABLES

    def predict_proba(
        self, X: Any, *, weights: ArrayLike | None = None, upper: ArrayLike | None = None
    ) -> np.ndarray:
        """`weights` is a soft mask and `upper` bounds the missing cells; both are shaped like X."""
        table, cells, soft_mask = self._read_weighted(X, weights)
        bounds = self._read_bounds(table, upper)
        found = self.model_.probabilities(cells, soft_mask, bounds) if self.model_ else None
        return self._weigh(cells, found)

    def predict(
        self, X: Any, *, weights: ArrayLike | None = None, upper: ArrayLike | None = None
    ) -> np.ndarray:
        """The most probable class of each row."""
        best = self.predict_proba(X, weights=weights, upper=upper).argmax(axis=1)
        return self.classes_[best]

    def explain(
        self,
        X: Any,
        *,
        target: Any = None,
        weights: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        sparsity: float | None = None,
    ) -> SparseExplanation:
        """x, the per-class residuals, the reconstruction and the exemplars used, for each row.

        Contributions are towards the class `target`, or else each row's own prediction.
        `sparsity` tries another penalty without refitting; the calibration stays as it was.
        """
        if sparsity is not None and not 0 <= sparsity <= 1:
            raise ValueError(f"sparsity must be from 0 to 1, not {sparsity!r}.")
        table, cells, soft_mask = self._read_weighted(X, weights)
        if self.model_ is None:
            raise ValueError(f"There is nothing to explain: no column is usable. {self.left_out_}")
        by_cell = {"weights": soft_mask, "upper": self._read_bounds(table, upper)}
        coder = self.model_.coder
        coefs = []
        probabilities = []
        reconstructions = []
        residuals = []
        for coded in coder.code(cells.values, **by_cell, sparsity=sparsity):
            coefs.append(coded.coef)
            probabilities.append(self.model_.calibrated(coded))
            reconstructions.append(coder.reconstruct(coded))
            residuals.append(class_residuals(coder, coded, len(self.classes_))[0])
        coef = sparse.vstack(coefs, format="csr")
        answers = self._weigh(cells, np.concatenate(probabilities))
        predict = partial(self.model_.probabilities, sparsity=sparsity)
        return SparseExplanation(
            **self._explanation(table, cells, answers, target, predict, by_cell),
            coef=coef,
            residuals=pd.DataFrame(np.concatenate(residuals), row_index(table), self.classes_),
            reconstruction=self.encoder_.decode(np.concatenate(reconstructions), table),
            exemplars=self._exemplars_used(coef, row_index(table)),
        )

    def _exemplars_used(self, coef: sparse.csr_array, index: pd.Index) -> pd.DataFrame:
        rows = np.repeat(np.arange(coef.shape[0]), np.diff(coef.indptr))
        order = np.lexsort((-abs(coef.data), rows))
        used = coef.indices[order]
        return pd.DataFrame(
            {
                "row": index[rows].to_flat_index(),
                "exemplar": self.exemplar_index_[used].to_flat_index(),
                "label": self.exemplar_labels_[used],
                "weight": coef.data[order],
            }
        )
