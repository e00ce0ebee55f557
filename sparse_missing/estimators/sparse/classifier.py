"""Gemmeke's sparse classification, for arrays and mixed tables."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from ..base import Explanation, TableClassifier
from .base import SparseEstimator
from .exemplars import Recipe, choose_exemplars
from .model import SparseModel

_RECIPES = (Recipe("vote", 0.1, 1.0), Recipe("vote", 0.05, 0.15), Recipe("residual", 0.02))


@dataclass
class SparseExplanation(Explanation):
    coef: sparse.csr_array
    """x, (n_rows, n_exemplars), over exemplars scaled to unit norm."""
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
        least residual wins. "residual" first divides each column by its range. "vote" codes
        centred rows with non-negative weights and a ridge, and counts each class's weight.
        "auto" takes whichever of the last two does best on held-out, masked training rows.
    sparsity : float or "auto"
        The l1 penalty, as a fraction of the row's largest useful one.
    epsilon : float or None
        Solve Eq. 3 with this bound on the residual instead.
    max_exemplars : int
        A larger table gives a stratified sample of this many rows.
    class_weight : dict, "balanced" or None
        Multiplies each class's probability.

    Attributes
    ----------
    rule_, sparsity_
        What was chosen.
    exemplar_index_, exemplar_labels_
        The training rows behind the columns of x.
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
        self.sparsity, self.rule, self.epsilon = sparsity, rule, epsilon
        self.max_exemplars, self.class_weight = max_exemplars, class_weight
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        recipes, rng = self._recipes(_RECIPES), self._rng()
        cells, labels, index = self._learn(X, y)
        rows = choose_exemplars(labels, max(int(self.max_exemplars), len(self.classes_)), rng)
        if not any(recipe.votes for recipe in recipes):
            rows.sort()
        self.exemplar_index_, self.exemplar_labels_ = index[rows], self.classes_[labels[rows]]
        self.model_ = None
        if len(self.encoder_.used):
            self.model_ = SparseModel(
                cells.values[rows],
                self.encoder_.n_levels,
                labels[rows],
                self.class_prior_,
                recipes,
                rng,
                self.n_jobs,
            )
        chosen = self.model_.exemplars.recipe if self.model_ else recipes[0]
        self.rule_, self.sparsity_ = chosen.rule, chosen.sparsity
        return self

    def predict_proba(
        self, X: Any, *, weights: ArrayLike | None = None, upper: ArrayLike | None = None
    ) -> np.ndarray:
        """`weights` is a soft mask and `upper` bounds the missing cells; both are shaped like X."""
        table, cells = self._read(X)
        soft, bounds = (
            self._by_cell(table, weights, "weights"),
            self._by_cell(table, upper, "upper"),
        )
        return self._weigh(cells, self.model_ and self.model_.probabilities(cells, soft, bounds))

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
        weights: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        sparsity: float | None = None,
    ) -> SparseExplanation:
        """x, the per-class residuals, the reconstruction and the exemplars used, for each row.

        `sparsity` tries another penalty without refitting; the calibration stays as it was.
        """
        table, cells = self._read(X)
        if self.model_ is None:
            raise ValueError(f"There is nothing to explain: no column is usable. {self.left_out_}")
        soft, bounds = (
            self._by_cell(table, weights, "weights"),
            self._by_cell(table, upper, "upper"),
        )
        model, exemplars, n_classes = self.model_, self.model_.exemplars, len(self.classes_)
        parts = [
            (
                coded.coef,
                model.calibrated(coded),
                exemplars.reconstruct(coded),
                exemplars.residuals(coded, model.labels, n_classes)[:, :-1],
            )
            for coded in exemplars.code(cells.values, soft, bounds, sparsity)
        ]
        coefs, *arrays = zip(*parts, strict=True)
        probabilities, fits, residuals = map(np.concatenate, arrays)
        coef = sparse.vstack(coefs, format="csr")
        shared = self._explanation(table, cells, self._weigh(cells, probabilities))
        index = shared["prediction"].index
        return SparseExplanation(
            **shared,
            coef=coef,
            residuals=pd.DataFrame(residuals, index, self.classes_),
            reconstruction=self.encoder_.decode(fits, table),
            exemplars=self._exemplars_used(coef, index),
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
