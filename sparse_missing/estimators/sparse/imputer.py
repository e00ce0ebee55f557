"""Gemmeke's sparse imputation, for arrays and mixed tables."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from ...runtime.threads import map_threads
from ...tables.encoding import Cells, Table, as_table
from ..base import all_or_nothing, row_index
from ..copies import Sample, find_units
from .base import SparseEstimator
from .draws import ChainedEquations
from .exemplars import draw_exemplars
from .filling import Columns, fit_filler
from .settings import Settings

# Chosen on tables other than the benchmark's. Linear scales make a fill a mean, not a median.
_DEFAULTS = (
    Settings("vote", "standard scores", sparsity=0.02, ridge=1.0),
    Settings("vote", "standard scores", sparsity=0.02, ridge=3.0),
    Settings("vote", "standard scores", sparsity=0.02, ridge=0.2),
    Settings("residual", "range", sparsity=0.01),
)


class SparseImputer(OneToOneFeatureMixin, TransformerMixin, SparseEstimator):
    """Eq. 6: fills a row's gaps from the sparse mix of training rows that fits its other cells.

    Only gaps change, and they get values that the column could hold, such as whole numbers;
    rule="paper" does not round. A DataFrame comes back with its own index, columns and types. A
    column that was empty in training, or is free text, comes back as it was. The parameters are
    those of `SparseClassifier`; "auto" is judged by the error on hidden cells of the training rows.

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
        self.sparsity = sparsity
        self.rule = rule
        self.epsilon = epsilon
        self.max_exemplars = max_exemplars
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        self._check_parameters()
        table = as_table(X)
        cells = self._learn_columns(table, keep_constant=self.rule == "paper")
        rng = self._rng()
        exemplars = draw_exemplars(
            _unlabelled(cells, row_index(table)), int(self.max_exemplars), rng
        )
        candidates = self._candidates(_DEFAULTS)
        settings = candidates[0]
        self.model_ = None
        if len(self.encoder_.used):
            columns = Columns.describe(cells.values, self.encoder_.n_levels)
            self.model_ = fit_filler(exemplars, columns, candidates, rng, self.n_jobs)
            settings = self.model_.coder.settings
        self.exemplar_values_ = exemplars.cells.values
        self.rule_ = settings.rule
        self.sparsity_ = settings.sparsity
        return self

    def transform(self, X: Any, *, upper: ArrayLike | None = None) -> Any:
        """X with its gaps filled. `upper`, shaped like X, bounds the missing numbers."""
        table, cells = self._read(X)
        bounds = self._read_bounds(table, upper)
        filled = self.model_.fill(cells.values, bounds) if self.model_ else cells.values
        if self.rule_ != "paper":
            filled = self.encoder_.snap(filled)
        if bounds is not None:
            filled = self._keep_below(filled, bounds)
        return _like(X, self.encoder_.fill(table, filled, exact=True))

    def _keep_below(self, filled: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """A value past its bound takes the bound, or a value below that the column could hold."""
        if self.rule_ == "paper":
            return np.fmin(filled, bounds)
        replacements = bounds
        for candidate in (np.floor(bounds), bounds):
            snapped = self.encoder_.snap(candidate)
            replacements = np.where(snapped <= bounds, snapped, replacements)
        return np.where(filled > bounds, replacements, filled)

    def sample(self, X: Any, n: int = 10) -> list[Any]:
        """`n` completions of X, drawn at random, for multiple imputation.

        Analyse each, then pool the results by Rubin's rules. Fit on every column that the
        analysis uses, the outcome too. The draws follow `random_state`.
        """
        if not isinstance(n, Integral) or n < 1:
            raise ValueError(f"n is a number of tables, at least 1, not {n!r}.")
        table, cells = self._read(X)
        incomplete = np.flatnonzero(cells.gaps.any(axis=1))
        chain = self._start_chain(cells.values[incomplete]) if len(incomplete) else None

        def complete(rng: np.random.Generator) -> Any:
            values = cells.values.copy()
            if chain:
                values[incomplete] = chain.draw(rng)
            return _like(X, self.encoder_.fill(table, values))

        return map_threads(complete, self._rng().spawn(n), self.n_jobs, "Drawing tables")

    def _start_chain(self, values: np.ndarray) -> ChainedEquations:
        assert self.model_ is not None
        training = self.exemplar_values_
        stacked = np.vstack([training, values])
        return ChainedEquations(
            stacked, self.model_.fill(stacked), len(training), self.model_.columns
        )


def _unlabelled(cells: Cells, index: pd.Index) -> Sample:
    """Repeated rows stay, as they show how common a value is. Copies only share a fold."""
    one_class = np.zeros(len(index), np.intp)
    return Sample(
        cells=cells,
        labels=one_class,
        weights=np.ones(len(index)),
        groups=find_units(cells, one_class),
        rows=np.arange(len(index)),
        index=index,
        unit=1.0,
    )


def _like(X: Any, table: Table) -> Any:
    """An array for anything but a frame."""
    if isinstance(table, pd.DataFrame) and not hasattr(X, "columns"):
        return table.infer_objects().to_numpy()
    return table
