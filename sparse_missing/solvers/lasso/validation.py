"""The arguments of `sparse_encode` as arrays, or an error that names the cause."""

from typing import Any

import numpy as np
from scipy import sparse

_LARGEST_VALUE = np.float64(1e150)  # its square, and so the objective, still fits in float64
_WEIGHT_RANGE = np.array([1e-100, 1e100])  # likewise, for a row's largest weight


def _as_numbers(values: Any, name: str) -> np.ndarray:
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


def as_matrix(values: Any, name: str, fewest_rows: int = 0) -> np.ndarray:
    array = _as_numbers(values, name)
    if array.ndim != 2:
        raise ValueError(f"{name} must be 2-D, not of shape {array.shape}. Write one row as [row].")
    if not array.shape[1] or len(array) < fewest_rows:
        raise ValueError(f"{name} is empty: its shape is {array.shape}.")
    return array


def broadcast(values: Any, name: str, shape: tuple[int, ...]) -> np.ndarray:
    array = _as_numbers(values, name)
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise ValueError(f"{name} has shape {array.shape}, which does not fit {shape}.") from None


def non_negative(values: Any, name: str, shape: tuple[int, ...]) -> np.ndarray:
    array = broadcast(values, name, shape).astype(float)
    if not (np.isfinite(array) & (array >= 0)).all():
        raise ValueError(f"{name} must be finite and not negative.")
    return array


def check_cells(
    X: np.ndarray, weights: np.ndarray, upper: np.ndarray, row_numbers: np.ndarray
) -> None:
    """`weights` and `upper` have a row for each row of X, or one for all."""

    def refuse(cells: np.ndarray, fault: str) -> None:
        if cells.any():
            row, column = np.argwhere(cells)[0]
            raise ValueError(f"{fault} in row {row_numbers[row]}, column {column}.")

    highest = np.fmax.reduce(X, axis=None, initial=0)
    lowest = np.fmin.reduce(X, axis=None, initial=0)
    if highest > _LARGEST_VALUE or lowest < -_LARGEST_VALUE:
        refuse(np.isinf(X), "X is infinite")
        refuse(abs(X) > _LARGEST_VALUE, f"X is past the limit of {_LARGEST_VALUE:.0e}")
    if (too_low := upper < -_LARGEST_VALUE).any():
        is_missing = np.isnan(X) | (weights == 0)
        refuse(too_low & is_missing, f"upper is minus infinity, or below -{_LARGEST_VALUE:.0e},")
    lightest, heaviest = _WEIGHT_RANGE
    if not ((weights >= lightest) & (weights <= heaviest)).all():
        counted = np.where(np.isnan(X), 0, weights)
        refuse(~((counted >= 0) & np.isfinite(counted)), "weights is negative or not finite")
        is_largest = (counted == counted.max(axis=1, keepdims=True)) & (counted > 0)
        is_extreme = (counted < lightest) | (counted > heaviest)
        refuse(is_largest & is_extreme, f"The largest weight is not {lightest} to {heaviest}")
