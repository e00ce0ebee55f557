"""What the estimators share: reading X and y, class weights, and answers about single rows."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, wraps
from numbers import Real
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from ..runtime.notices import warn
from ..runtime.progress import progress
from ..tables.encoding import Cells, ColumnWarning, Table, as_table
from ..tables.fitting import fit_encoder
from . import answers
from .completion import Completer
from .labels import read_labels

Fit = TypeVar("Fit", bound=Callable[..., Any])


class LeftOutWarning(UserWarning):
    """Part of the training table was not used."""


@dataclass
class Explanation:
    """Why each row of X was classified as it was. Tables are indexed like X."""

    prediction: pd.Series
    probabilities: pd.DataFrame
    _attribute: Callable[[], tuple[pd.DataFrame, pd.Series]] = field(repr=False)

    @cached_property
    def _attribution(self) -> tuple[pd.DataFrame, pd.Series]:
        return self._attribute()

    @property
    def contributions(self) -> pd.DataFrame:
        """What each attribute's value, or its gap, adds to the predicted class's log-odds."""
        return self._attribution[0]

    @property
    def baseline(self) -> pd.Series:
        """Those log-odds with nothing known. With the contributions it sums to the answer."""
        return self._attribution[1]


def all_or_nothing(fit: Fit) -> Fit:
    """Run `fit` on a fresh estimator, and take over what it learnt only if it succeeds."""

    @wraps(fit)
    def fit_whole(self: Any, *arguments: Any, **options: Any) -> Any:
        draft = copy(self)
        draft.__dict__ = {name: value for name, value in vars(self).items() if name[-1] != "_"}
        fit(draft, *arguments, **options)
        self.__dict__ = draft.__dict__
        return self

    return cast(Fit, fit_whole)


def row_index(table: Table) -> pd.Index:
    return table.index if isinstance(table, pd.DataFrame) else pd.RangeIndex(len(table))


class TableEstimator(BaseEstimator):
    random_state: Any
    n_jobs: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _learn_columns(
        self,
        table: Table,
        keep_constant: bool = False,
        labels: np.ndarray | None = None,
        groups: np.ndarray | None = None,
    ) -> Cells:
        """Describe the columns, and give the cells to train on."""
        encoder, cells = fit_encoder(
            table, labels, groups, owner=type(self).__name__, keep_constant=keep_constant
        )
        self.encoder_ = encoder
        self.n_features_in_ = len(encoder.names)
        self.left_out_ = encoder.left_out
        if all(isinstance(name, str) for name in encoder.names):
            self.feature_names_in_ = np.array(encoder.names, object)
        for notice in encoder.notices:
            warn(notice, LeftOutWarning)
        return cells

    def _read(self, X: Any) -> tuple[Table, Cells]:
        """A later table and its cells, checked against the training table."""
        check_is_fitted(self, "model_")
        table = as_table(X)
        cells = self.encoder_.encode(table)
        for finding in self.encoder_.check(table, cells):
            warn(finding, ColumnWarning)
        return table, cells

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31))

    def _check_choice(self, name: str, *choices: Any) -> None:
        if getattr(self, name) not in choices:
            raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")

    def _check_number(self, name: str, low: float, high: float = np.inf, *others: Any) -> None:
        value = getattr(self, name)
        if value not in others and not (isinstance(value, Real) and low <= float(value) <= high):
            alternatives = "".join(f" or {other!r}" for other in others)
            raise ValueError(f"{name} must be from {low} to {high}{alternatives}, not {value!r}.")


class TableClassifier(ClassifierMixin, TableEstimator):
    """`model_` turns cells into probabilities; it is None when no column or class can differ."""

    class_weight: Any
    model_: Any

    def _learn(self, X: Any, y: Any, keep_constant: bool = False) -> tuple[Cells, np.ndarray, Any]:
        """The labelled rows' cells, class indices and index in X."""
        table = as_table(X)
        labelled, self.classes_, labels = read_labels(table, y)
        self.n_unlabelled_, index = int((~labelled).sum()), row_index(table)
        if self.n_unlabelled_:
            message = f"Left out {self.n_unlabelled_} rows that have no label."
            warn(message, LeftOutWarning)
            table, index = table[labelled], index[labelled]
        self.class_prior_ = np.bincount(labels) / len(labels)
        self.class_weight_ = compute_class_weight(
            self.class_weight, classes=self.classes_, y=self.classes_[labels]
        )
        if not (self.class_weight_ >= 0).all() or not self.class_weight_.any():
            raise ValueError("class_weight must not be negative, nor zero for every class.")
        return self._learn_columns(table, keep_constant), labels, index

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n_rows, n_classes), in the order of `classes_`. An empty row gets the priors."""
        return self._probabilities(self._read(X)[1])

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _probabilities(self, cells: Cells) -> np.ndarray:
        found = None if self.model_ is None else self.model_.probabilities(cells)
        return self._weigh(cells, found)

    def _weigh(self, cells: Cells, found: np.ndarray | None) -> np.ndarray:
        """Bayes' rule with each class's prior multiplied by its weight."""
        empty = np.isnan(cells.values).all(axis=1, keepdims=True)
        known = np.where(empty, self.class_prior_, self.class_prior_ if found is None else found)
        return self._apply_class_weights(known)

    def _apply_class_weights(self, probabilities: np.ndarray) -> np.ndarray:
        weighted = (probabilities + 1e-300) * self.class_weight_
        return weighted / weighted.sum(axis=1, keepdims=True)

    def _explanation(self, table: Table, cells: Cells, probabilities: np.ndarray) -> dict[str, Any]:
        index, best = row_index(table), probabilities.argmax(axis=1)

        def partly_known(cells: Cells) -> np.ndarray:
            return self._apply_class_weights(self.model_.probabilities(cells))

        def attribute() -> tuple[pd.DataFrame, pd.Series]:
            shares, baseline = np.zeros(cells.gaps.shape), np.empty(len(best))
            for row, label in enumerate(progress(best, "Explaining")):
                baseline[row] = answers.log_odds(probabilities[row], label)
                if self.model_ is not None and not np.isnan(cells.values[row]).all():
                    shares[row], baseline[row] = answers.attribute(
                        partly_known, cells.take(row), label
                    )
            return self._by_attribute(shares, index, 0.0), pd.Series(baseline, index)

        return {
            "prediction": pd.Series(self.classes_[best], index),
            "probabilities": pd.DataFrame(probabilities, index, self.classes_),
            "_attribute": attribute,
        }

    def worth_collecting(self, X: Any) -> pd.DataFrame:
        """For each gap, the bits that its value is expected to tell about the row's class.

        Observed cells are NaN. The largest entry of a row is the cell to collect next.
        """
        table, cells = self._read(X)
        bits = np.where(cells.gaps, 0.0, np.nan)
        step = max(2000 // max(bits.shape[1], 1), 1)
        for start in progress(range(0, len(bits) if self.model_ else 0, step), "Weighing gaps"):
            part = cells.take(slice(start, start + step))
            model = self.model_
            completer = Completer.from_values(model.values, self.encoder_.n_levels, model.labels)
            draws = completer.draw_values(part.values, model.probabilities(part))
            plausible = np.sort(draws.transpose(0, 2, 1))
            bits[start : start + step] = answers.information(self._probabilities, part, plausible)
        return self._by_attribute(bits, row_index(table), np.nan)

    def next_cell(self, X: Any) -> pd.Series:
        """For each row, the column most worth collecting next, or None if it has no gap."""
        bits = self.worth_collecting(X)
        best = bits.fillna(-1).idxmax(axis=1).astype(object)
        return best.where(bits.notna().any(axis=1), None)

    def _by_attribute(self, values: np.ndarray, index: pd.Index, unused: float) -> pd.DataFrame:
        full = np.full((len(values), self.n_features_in_), unused)
        full[:, self.encoder_.used] = values
        return pd.DataFrame(full, index, self.encoder_.names)
