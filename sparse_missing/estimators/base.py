"""What all the estimators share: reading tables, checking parameters, and fitting whole."""

from collections.abc import Callable
from copy import copy
from functools import wraps
from numbers import Real
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ..runtime.notices import warn
from ..tables.encoding import Cells, ColumnWarning, Table, as_table
from ..tables.fitting import fit_encoder

Fit = TypeVar("Fit", bound=Callable[..., Any])


class LeftOutWarning(UserWarning):
    """Part of the training table was not used."""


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
