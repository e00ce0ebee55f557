"""Sparse coding of many rows, each with its own missing cells, over one dictionary."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ...runtime.threads import map_chunks
from . import working_set
from .batch import Batch
from .constrained import solve_within
from .dictionary import Dictionary
from .working_set import ALPHA, ENERGY, GAP, SOLVED

_CHUNK_BYTES = 2**25
_CHUNK_ROWS = 300


@dataclass(frozen=True)
class Codes:
    """What `sparse_encode` found, one row or entry for each row of X."""

    coef: sparse.csr_array
    gap: np.ndarray
    """The duality gap: the objective is at most this far above its minimum."""
    alpha: np.ndarray
    """The penalty that was given, or that `epsilon` or `sparsity` amounts to."""
    residual: np.ndarray
    """The weighted norm of the misfit, exceeded bounds included."""


def sparse_encode(
    X: ArrayLike,
    dictionary: ArrayLike | Dictionary,
    *,
    alpha: ArrayLike | None = None,
    epsilon: ArrayLike | None = None,
    sparsity: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    positive: bool = False,
    ridge: float = 0.0,
    normalize: bool = False,
    max_iter: int = 500,
    warn: bool = True,
    n_jobs: int | None = None,
) -> Codes:
    """Write each row of X as a sparse combination of atoms, using only its observed cells.

    A row x with coefficients c has the squared residual

        r^2 = sum over observed k of weights[k] * (x[k] - (c @ dictionary)[k])^2
            + sum over missing k of max((c @ dictionary)[k] - upper[k], 0)^2

    Give one of `alpha`, `epsilon` and `sparsity`, as a number or one for each row.

    Parameters
    ----------
    X : (n_samples, n_features)
        NaN, None and `pd.NA` are missing.
    dictionary : (n_atoms, n_features)
        Used as given.
    alpha
        Minimise r^2 / 2 + alpha * |c|_1 + ridge * |c|^2 / 2.
    epsilon
        Minimise |c|_1 + ridge * |c|^2 / 2 subject to r <= epsilon. A row that cannot meet it
        gets its closest fit and an infinite gap, with a warning.
    sparsity
        `alpha`, as a fraction of the smallest one that makes the row's c zero.
    weights : broadcastable to X
        A soft mask. A cell of weight zero is missing.
    upper : broadcastable to X
        Bounds on missing cells. NaN and infinity mean no bound.
    positive
        Keep c non-negative.
    normalize
        Penalise each coefficient as if its atom had unit norm over the row's observed cells.
    max_iter
        Rounds of the working-set method; about ten are usual.
    warn
        Warn of rows that are not solved. Without it, only `gap` tells.
    n_jobs
        Threads. The default is every core.

    Examples
    --------
    >>> atoms = [[1, 0, 0], [0, 1, 1]]
    >>> sparse_encode([[3, float("nan"), 2]], atoms, alpha=0.5).coef.toarray()
    array([[2.5, 1.5]])
    """
    if not isinstance(dictionary, Dictionary):
        dictionary = Dictionary(_matrix(dictionary, "dictionary"))
    rows, (n_atoms, n_features) = _matrix(X, "X"), dictionary.atoms.shape
    if rows.shape[1] != n_features:
        raise ValueError(
            f"X has {rows.shape[1]} features but the atoms have {n_features}. "
            "The dictionary's shape is (n_atoms, n_features)."
        )
    forms = {"alpha": alpha, "epsilon": epsilon, "sparsity": sparsity}
    given = [name for name, value in forms.items() if value is not None]
    if len(given) != 1:
        raise ValueError("Give exactly one of alpha, epsilon and sparsity.")
    level = _non_negative(forms[given[0]], given[0], rows.shape[:1])
    soft = None if weights is None else _broadcast(weights, "weights", rows.shape)
    bounds = None if upper is None else _broadcast(upper, "upper", rows.shape)
    ridge = float(_non_negative(ridge, "ridge", ()))
    if max_iter < 1:
        raise ValueError(f"max_iter must be at least 1, not {max_iter}.")

    def solve(chunk: slice) -> tuple[sparse.csr_array, np.ndarray]:
        parts = [None if part is None else part[chunk] for part in (soft, bounds)]
        _check_cells(rows[chunk], parts[0], parts[1], chunk.start)
        batch = Batch(dictionary, rows[chunk], parts[0], parts[1], positive, normalize)
        if epsilon is not None:
            solve_within(batch, level[chunk], ridge, max_iter)
        elif len(batch.status):
            penalty = level[chunk] * (1 if sparsity is None else batch.largest_penalty())
            batch.solve(np.arange(len(penalty)), penalty, ridge, max_iter)
        return batch.coefficients(), batch.status

    row_bytes = 56 * n_features + (28 if normalize else 8) * n_atoms
    most_rows = min(max(_CHUNK_BYTES // row_bytes, 8), _CHUNK_ROWS * max(1, 256 // n_features))
    coefs, statuses = zip(*map_chunks(solve, len(rows), most_rows, n_jobs, "Coding"), strict=True)
    status = np.concatenate(statuses)
    if warn:
        _warn_of_failures(status, max_iter)
    coef = coefs[0] if len(coefs) == 1 else sparse.vstack(coefs, format="csr")
    return Codes(coef, status[:, GAP].copy(), status[:, ALPHA].copy(), np.sqrt(status[:, ENERGY]))


def solver_is_loaded() -> bool:
    """False until this process has compiled the kernels or read them from the disk cache."""
    return bool(working_set.advance.signatures)


def _numbers(values: Any, name: str) -> np.ndarray:
    array = values.toarray() if sparse.issparse(values) else np.asarray(values)
    if np.ma.isMaskedArray(values):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind == "O":
        from pandas import isna

        try:
            return np.where(isna(array), np.nan, array).astype(float)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} must hold real numbers: {error}") from None
    raise ValueError(f"{name} must hold real numbers, not {array.dtype}.")


def _matrix(values: Any, name: str) -> np.ndarray:
    array = _numbers(values, name)
    if array.ndim != 2:
        raise ValueError(f"{name} must be 2-D, not of shape {array.shape}. Write one row as [row].")
    if not array.shape[1] or (name == "dictionary" and not len(array)):
        raise ValueError(f"{name} is empty: its shape is {array.shape}.")
    return array


def _broadcast(values: Any, name: str, shape: tuple[int, ...]) -> np.ndarray:
    array = _numbers(values, name)
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise ValueError(f"{name} has shape {array.shape}, which does not fit {shape}.") from None


def _non_negative(values: Any, name: str, shape: tuple[int, ...]) -> np.ndarray:
    array = _broadcast(values, name, shape).astype(float)
    if not (np.isfinite(array) & (array >= 0)).all():
        raise ValueError(f"{name} must be finite and not negative.")
    return array


def _check_cells(
    X: np.ndarray, weights: np.ndarray | None, upper: np.ndarray | None, first_row: int
) -> None:
    faults = {"X is infinite": np.isinf(X)}
    if weights is not None:
        usable = (weights >= 0) & np.isfinite(weights)
        faults["weights is negative or not finite"] = ~usable & ~np.isnan(X)
    if upper is not None:
        faults["upper is minus infinity"] = np.isneginf(upper) & np.isnan(X)
    for fault, cells in faults.items():
        if cells.any():
            row, column = np.argwhere(cells)[0]
            raise ValueError(f"{fault} in row {first_row + row}, column {column}.")


def _warn_of_failures(status: np.ndarray, max_iter: int) -> None:
    stuck = status[:, SOLVED] == 0
    unmet = np.isinf(status[:, GAP]) & ~stuck
    notes = []
    if stuck.any():
        notes.append(
            f"{stuck.sum()} of {len(status)} rows did not converge in {max_iter} rounds; `gap` "
            "says how far each may be. Raise max_iter or the penalty, or add a small ridge."
        )
    if unmet.any():
        notes.append(
            f"epsilon cannot be met for {unmet.sum()} of {len(status)} rows: their least "
            f"residual is up to {np.sqrt(status[unmet, ENERGY].max()):.6g}. They hold the "
            "closest fit and an infinite gap. Raise epsilon."
        )
    if notes:
        from sklearn.exceptions import ConvergenceWarning  # slow to import, seldom needed

        warnings.warn(" ".join(notes), ConvergenceWarning, stacklevel=3)
