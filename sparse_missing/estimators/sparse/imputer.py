"""Gemmeke's sparse imputation, for arrays and mixed tables."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from ...tables.encoding import as_table
from ..calibration import random_gaps
from ..folds import deal_folds
from .base import SparseEstimator
from .exemplars import Exemplars, Recipe, Space, choose_exemplars

_RECIPES = (Recipe("vote", 0.05, 1.5), Recipe("vote", 0.03, 0.2), Recipe("residual", 0.01))
_FOLDS, _MOST_JUDGES = 5, 200


class SparseImputer(OneToOneFeatureMixin, TransformerMixin, SparseEstimator):
    """Eq. 6: fills a row's gaps from the sparse mix of training rows that fits its other cells.

    Only gaps change. A DataFrame comes back with its own index, columns and types; a column that
    was empty in training, or is free text, comes back as it was. The parameters are those of
    `SparseClassifier`; "auto" is judged by the error on hidden cells of the training rows.

    Examples
    --------
    >>> imputer = SparseImputer(rule="paper", sparsity=0).fit([[1, 2, 0], [0, 1, 1]])
    >>> imputer.transform([[2.0, float("nan"), 1.0]]).round(6)
    array([[2., 5., 1.]])
    """

    def __init__(
        self,
        sparsity: float | str = "auto",
        *,
        rule: str = "auto",
        epsilon: float | None = None,
        max_exemplars: int = 4000,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.sparsity, self.rule, self.epsilon = sparsity, rule, epsilon
        self.max_exemplars, self.random_state, self.n_jobs = max_exemplars, random_state, n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        recipes, rng = self._recipes(_RECIPES), self._rng()
        cells = self._learn_columns(as_table(X))
        rows = choose_exemplars(np.zeros(len(cells.values), int), int(self.max_exemplars), rng)
        self.model_, self._limits = (
            None,
            (np.fmin.reduce(cells.values), np.fmax.reduce(cells.values)),
        )
        recipe, values = recipes[0], cells.values[rows]
        if values.size:
            folds = deal_folds(np.zeros(len(values), int), _FOLDS, rng)
            spaces = {r.rule: Space(values, self.encoder_.n_levels, r.rule) for r in recipes}
            if len(recipes) > 1 and len(values) > 1:
                judges = np.flatnonzero(folds == 0)[:_MOST_JUDGES]
                judges = np.resize(judges, max(len(judges), _MOST_JUDGES // 2))
                hidden = random_gaps((len(judges), values.shape[1]), rng, most=0.6)
                trial = values[folds != 0], values[judges], hidden
                recipe = min(recipes, key=lambda r: self._error(spaces[r.rule], r, *trial))
            space = spaces[recipe.rule]
            self.model_ = self._exemplars(
                space, self._complete(space, recipe, values, folds), recipe
            )
        self.rule_, self.sparsity_ = recipe.rule, recipe.sparsity
        return self

    def _exemplars(self, space: Space, values: np.ndarray, recipe: Recipe) -> Exemplars:
        return Exemplars(space, values, recipe, self.n_jobs)

    def _error(
        self, space: Space, recipe: Recipe, kept: np.ndarray, truth: np.ndarray, hidden: np.ndarray
    ) -> float:
        filled = self._fill(self._exemplars(space, kept, recipe), np.where(hidden, np.nan, truth))
        misses = (filled - truth) / space.spreads[space.firsts]
        return float(np.nansum(np.where(self.encoder_.n_levels > 0, abs(misses) > 0, misses**2)))

    def _complete(
        self, space: Space, recipe: Recipe, values: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        """Fill each fold's gaps from the others. A row would otherwise explain itself, gaps too."""
        complete, incomplete = values.copy(), np.isnan(values).any(axis=1)
        for fold in np.unique(folds[incomplete & (folds >= 0)]):
            others = self._exemplars(space, complete[folds != fold], recipe)
            complete[folds == fold] = self._fill(others, values[folds == fold])
        return complete

    def _fill(
        self, exemplars: Exemplars, values: np.ndarray, upper: np.ndarray | None = None
    ) -> np.ndarray:
        filled, rows = values.copy(), np.isnan(values).any(axis=1)
        if rows.any():
            chunks = exemplars.code(values[rows], upper=None if upper is None else upper[rows])
            fits = np.concatenate([exemplars.reconstruct(coded) for coded in chunks])
            if exemplars.recipe.rule != "paper":
                fits = np.clip(fits, *self._limits)
            # With nothing to fit, x is zero, which says nothing about a column's level.
            space = exemplars.space
            usual = space.values(space.features(np.full((1, values.shape[1]), np.nan), fill=True))
            fits[np.isnan(values[rows]).all(axis=1)] = usual
            fits = fits if upper is None else np.fmin(fits, upper[rows])
            filled[rows] = np.where(np.isnan(values[rows]), fits, values[rows])
        return filled

    def transform(self, X: Any, *, upper: ArrayLike | None = None) -> Any:
        """X with its gaps filled. `upper`, shaped like X, bounds the missing cells."""
        table, cells = self._read(X)
        bounds = self._by_cell(table, upper, "upper")
        filled = self._fill(self.model_, cells.values, bounds) if self.model_ else cells.values
        fills = dict(zip(self.encoder_.used.tolist(), filled.T, strict=True))
        fills |= {at: np.full(len(table), value) for at, value in self.encoder_.constants.items()}
        if isinstance(table, pd.DataFrame):
            frame = self._fill_frame(table, fills)
            return frame if hasattr(X, "columns") else frame.infer_objects().to_numpy()
        result = table.astype(table.dtype if table.dtype.kind == "f" else float)
        for place, values in fills.items():
            np.copyto(result[:, place], values, where=np.isnan(result[:, place]))
        return result

    def _fill_frame(self, frame: pd.DataFrame, fills: dict[int, np.ndarray]) -> pd.DataFrame:
        names = self.encoder_.names
        if self.encoder_.by_name and set(frame.columns) == set(names):
            # set_output labels columns by position, so they go out in the training order.
            frame = frame[names]
        elif self.encoder_.by_name and self.encoder_.used_names.isin(frame.columns).all():
            differing = frame.columns.symmetric_difference(names).tolist()
            raise ValueError(
                f"These columns are in only one of this and the training table: {differing}."
            )
        frame, gaps = frame.copy(), frame.isna().to_numpy()
        for place, values in fills.items():
            if (rows := gaps[:, place]).any():
                column = self.encoder_.all_columns[place]
                frame.isetitem(place, column.fill(frame.iloc[:, place], rows, values[rows]))
        return frame
