"""What an analyst would otherwise pick from scikit-learn, made to take any table."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..tables.fitting import fit_encoder
from ..tables.removal import hide_cells

_MOST_COPIES = 5  # of the table, for a hardened model; more gain little
_MOST_COPIED_ROWS = 50_000  # a large table shows the gaps well enough in fewer copies
_MOST_REMOVED = 0.7  # of a copied row's cells


class LevelCodes(TransformerMixin, BaseEstimator):
    """Numbers as they are, and each category as its level's number. Gaps are NaN."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.encoder_, _ = fit_encoder(X)
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        return self.encoder_.encode(X).values


class OneHotColumns(TransformerMixin, BaseEstimator):
    """Numbers as standard scores, and a column of 0 and 1 for each level.

    A missing category is NaN in all of its columns or, with `gap_level`, a level of its own.
    """

    def __init__(self, gap_level: bool = False) -> None:
        self.gap_level = gap_level

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.encoder_, cells = fit_encoder(X)
        self.scaler_ = StandardScaler().fit(cells.values)
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        values = self.encoder_.encode(X).values
        n_levels = self.encoder_.n_levels
        blocks = [self.scaler_.transform(values)[:, n_levels == 0]]
        for place in np.flatnonzero(n_levels):
            codes = values[:, [place]]
            levels = codes == np.arange(n_levels[place])
            is_gap = np.isnan(codes)
            blocks += [levels, is_gap] if self.gap_level else [np.where(is_gap, np.nan, levels)]
        return np.hstack(blocks)


class Hardened(ClassifierMixin, BaseEstimator):
    """Trains `model` on the table and on copies in which each row has lost some of its cells."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        rng = np.random.default_rng(0)
        n_copies = np.clip(_MOST_COPIED_ROWS // len(X), 1, _MOST_COPIES)
        rows = np.tile(np.arange(len(X)), 1 + n_copies)
        rates = rng.uniform(0, _MOST_REMOVED, len(rows))
        rates[: len(X)] = 0
        hidden = rng.random((len(rows), X.shape[1])) < rates[:, None]
        copies = hide_cells(X.iloc[rows].reset_index(drop=True), hidden)
        self.model_ = clone(self.model).fit(copies, np.asarray(y)[rows])
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.model_.predict_proba(X)


class GradientBoosting(ClassifierMixin, BaseEstimator):
    """HistGradientBoosting, told which columns are categories."""

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.codes_ = LevelCodes().fit(X)
        can_hold_out = np.unique(y, return_counts=True)[1].min() > 1
        self.model_ = HistGradientBoostingClassifier(
            categorical_features=self.codes_.encoder_.n_levels > 0,
            early_stopping="auto" if can_hold_out else False,
            random_state=0,
        ).fit(self.codes_.transform(X), y)
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.model_.predict_proba(self.codes_.transform(X))


def usual_picks() -> dict[str, Any]:
    extra_trees = ExtraTreesClassifier(min_samples_leaf=2, max_features=0.3, random_state=0)
    logistic = LogisticRegression(max_iter=1000)
    return {
        "HistGradientBoosting": GradientBoosting(),
        "RandomForest": make_pipeline(LevelCodes(), RandomForestClassifier(random_state=0)),
        "ExtraTrees, hardened": Hardened(make_pipeline(OneHotColumns(gap_level=True), extra_trees)),
        "KNNImputer + logistic": make_pipeline(OneHotColumns(), KNNImputer(), logistic),
    }
