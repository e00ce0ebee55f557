"""A matrix of features, (n_rows, n_features), as the few products that the solvers need of it.

Anything by row is (n_outputs, n_rows) here: NumPy reduces a short leading axis much faster.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from .lookup import BinTable, tally

# Up to this many outputs, SciPy multiplies faster by one vector at a time.
_FEW_OUTPUTS = 3


class Design(Protocol):
    @property
    def n_features(self) -> int: ...

    @property
    def dtype(self) -> type: ...

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """(features @ weights).T"""

    def totals(self, amounts: np.ndarray) -> np.ndarray:
        """features.T @ amounts.T"""

    def squared(self) -> "Design":
        """The same with each feature squared."""


class SparseDesign:
    """Features given outright, in double precision."""

    dtype: type = np.float64

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.n_features = matrix.shape[1]
        self._matrix = matrix
        self._transposed = matrix.T

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return _apply(self._matrix, weights.T)

    def totals(self, amounts: np.ndarray) -> np.ndarray:
        return _apply(self._transposed, amounts).T

    def squared(self) -> "SparseDesign":
        return SparseDesign(self._matrix.power(2))


def _apply(matrix: sparse.sparray, vectors: np.ndarray) -> np.ndarray:
    """The matrix times each row of `vectors`."""
    if len(vectors) <= _FEW_OUTPUTS:
        return np.array([matrix @ vector for vector in vectors])
    return np.ascontiguousarray((matrix @ vectors.T).T)


@dataclass(frozen=True)
class BinnedDesign:
    """Features that each depend on one column's bin: one_hot @ basis, in single precision."""

    columns: np.ndarray
    starts: np.ndarray
    basis: sparse.csr_array
    """(n_bins, n_features)"""
    dtype: type = np.float32

    @property
    def n_features(self) -> int:
        return int(self.basis.shape[1])

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return BinTable(self.basis @ weights, self.starts).sums(self.columns)

    def totals(self, amounts: np.ndarray) -> np.ndarray:
        return self.basis.T @ tally(self.columns, self.starts, amounts)

    def take(self, rows: np.ndarray) -> "BinnedDesign":
        return BinnedDesign(self.columns.take(rows, axis=1), self.starts, self.basis)

    def squared(self) -> "BinnedDesign":
        return BinnedDesign(self.columns, self.starts, self.basis.power(2))
