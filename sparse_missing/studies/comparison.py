"""Cross-validated scores of our classifiers and others while cells are removed."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from ..estimators.base import LeftOutWarning, read_labels
from ..estimators.folds import deal_folds
from ..estimators.maxent.classifier import MaxEntClassifier
from ..estimators.sparse.classifier import SparseClassifier
from ..estimators.sparse.exemplars import Space
from ..tables.encoding import IDENTIFIER, TableEncoder, split_target
from ..tables.removal import remove_cells
from .intervals import mean_interval, wilson
from .runner import Cache, run_cells


class _Encoded(BaseEstimator):
    """Our encoding in front of a scikit-learn model, so that it takes any table too."""

    def __init__(self, model: Any, one_hot: bool = False) -> None:
        self.model, self.one_hot = model, one_hot

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.encoder_, model = TableEncoder(X), clone(self.model)
        values, n_levels = self.encoder_.release_training_cells().values, self.encoder_.n_levels
        self.space_ = Space(values, n_levels, "vote")
        if isinstance(model, HistGradientBoostingClassifier):
            can_split = np.unique(y, return_counts=True)[1].min() > 1
            model.set_params(
                categorical_features=n_levels > 0, early_stopping="auto" if can_split else False
            )
        self.model_ = model.fit(self._features(X), y)
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.model_.predict_proba(self._features(X))

    def _features(self, X: pd.DataFrame) -> np.ndarray:
        values = self.encoder_.encode(X).values
        return self.space_.features(values) if self.one_hot else values


def usual_picks() -> dict[str, Any]:
    imputing = make_pipeline(KNNImputer(), LogisticRegression(max_iter=1000))
    return {
        "HistGradientBoosting": _Encoded(HistGradientBoostingClassifier(random_state=0)),
        "RandomForest": _Encoded(RandomForestClassifier(random_state=0)),
        "KNNImputer + logistic": _Encoded(imputing, one_hot=True),
    }


def compare(
    frame: pd.DataFrame,
    target: Any,
    *,
    rates: Iterable[float] = (0, 0.3, 0.6),
    mechanisms: str | Iterable[str] = "random",
    estimators: Mapping[str, Any] | Iterable[Any] | None = None,
    training_rate: float = 0,
    training_mechanism: str = "random",
    folds: int = 5,
    seed: int = 0,
    cache: Cache = True,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Cross-validate our classifiers and others, with cells removed from each test fold.

    Returns a row for each method, mechanism and rate: the error in per cent and the log-loss,
    each with a 95% interval over the table's rows.

    Parameters
    ----------
    rates, mechanisms
        As in `remove_cells`.
    estimators
        Your own, by name, in place of scikit-learn's usual picks. They are given the frame's
        columns as they are. Their results are not cached, since their code may change.
    training_rate, training_mechanism
        Remove cells from the training folds too.
    cache
        Finished folds are kept here: a folder, True for the user's cache folder, or False.
    """
    X, y = split_target(frame, target)
    labelled, classes, labels = read_labels(X, y)
    X = X[labelled].reset_index(drop=True)
    encoder = TableEncoder(X)
    identifiers = [name for name, why in encoder.left_out.items() if why == IDENTIFIER]
    unused = [f"{(~labelled).sum()} rows with no label"] * (not labelled.all())
    if unused := unused + [f"the columns {identifiers}"] * bool(identifiers):
        message = f"Left out {' and '.join(unused)}."
        warnings.warn(message, LeftOutWarning, stacklevel=2)
    dealt = deal_folds(labels, folds, np.random.default_rng(seed)) if folds > 1 else labels[:0]
    if len(classes) < 2 or not len(encoder.used) or len(set(dealt) - {-1}) < 2:
        raise ValueError(
            "compare needs 2 folds, 2 classes, a class with 2 rows and a column that varies."
        )
    if estimators is not None and not isinstance(estimators, Mapping):
        estimators = {str(estimator): estimator for estimator in estimators}
    ours = {
        "MaxEntClassifier": MaxEntClassifier(n_jobs=1),
        "SparseClassifier": SparseClassifier(n_jobs=1),
    }
    methods = ours | dict(usual_picks() if estimators is None else estimators)
    kinds, rates = [mechanisms] if isinstance(mechanisms, str) else list(mechanisms), list(rates)
    conditions = [(kind, float(rate)) for kind in kinds for rate in rates]
    for kind, rate in [*conditions, (training_mechanism, training_rate)]:
        remove_cells(X.iloc[:1], rate, kind, y=labels[:1])  # fail before the long work
    data = (X if estimators else X.drop(columns=identifiers), classes[labels], dealt)
    settings = conditions, (training_mechanism, training_rate), seed
    cells = [
        (name, int(fold), *settings) for name in methods for fold in np.unique(dealt[dealt >= 0])
    ]
    with warnings.catch_warnings(action="ignore", category=LeftOutWarning):
        results = run_cells(
            _score_fold,
            (methods, *data),
            joblib.hash(data),
            cells,
            "Comparing",
            cache if estimators is None else False,
            n_jobs,
        )
    rows = []
    for name in methods:
        own = np.dstack([r for cell, r in zip(cells, results, strict=True) if cell[0] == name])
        for condition, (wrong, losses) in zip(conditions, own, strict=True):
            errors = 100 * wrong.mean(), *wilson(wrong.sum(), len(wrong))
            rows.append((name, *condition, *errors, *mean_interval(losses), len(wrong)))
    measures = [f"{name}{end}" for name in ("error", "log_loss") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["method", "mechanism", "removed", *measures, "rows"])


def _score_fold(
    shared: Any,
    name: str,
    fold: int,
    conditions: list[tuple[str, float]],
    training: tuple[str, float],
    seed: int,
) -> np.ndarray:
    """(n_conditions, 2, n_rows): whether each test row is wrong, and its log-loss."""
    methods, X, y, folds = shared
    test = folds == fold
    train = remove_cells(X[~test], training[1], training[0], y=y[~test], seed=[seed, fold, 0])
    model, scores = clone(methods[name]).fit(train, y[~test]), []
    for mechanism, rate in conditions:
        # From the whole table, so that a fold that lacks a class is treated like the rest.
        rows = remove_cells(X, rate, mechanism, y=y, seed=[seed, 1])[test]
        if hasattr(model, "predict_proba"):
            probabilities = model.predict_proba(rows)
            truth = (probabilities * (model.classes_ == y[test, None])).sum(axis=1)
            wrong = model.classes_[probabilities.argmax(axis=1)] != y[test]
            scores.append([wrong, -np.log(np.clip(truth, 1e-6, 1))])
        else:
            scores.append([model.predict(rows) != y[test], np.full(len(rows), np.nan)])
    return np.array(scores, float)
