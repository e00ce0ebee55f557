"""Exponentials of large float32 tables, in place.

NumPy's is three times slower where it underflows, as it does for most components and voters.
"""

import numpy as np

from ...runtime.buffers import read_only
from ...runtime.compiling import helper, kernel

_LOWEST_POWER = np.float32(-100)  # of two: negligible, yet far from the slow subnormal numbers
_LOG2_E = np.float32(np.log2(np.e))
_LN_2 = np.float32(np.log(2))
# Of exp's Taylor series, highest first. Up to ln(2) / 2, the rest is below float32's precision.
_SERIES = tuple(np.float32(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))
_EXPONENT_BIAS = np.int32(127)
_MANTISSA_BITS = np.int32(23)


def exponentiate(table: np.ndarray, origins: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """table = exp(rates * (table - origins)), with one origin and rate for each column.

    No exponent may be positive.
    """
    _exponentiate(table, read_only(origins, np.float32), read_only(rates, np.float32))
    return table


def softmax_columns(
    table: np.ndarray, totals: np.ndarray | np.floating | float = 1.0
) -> np.ndarray:
    """table = its softmax down each column, scaled to sum to `totals`."""
    exponentiate(table, table.max(axis=0), np.ones(table.shape[1], np.float32))
    table *= totals / table.sum(axis=0)
    return table


@helper
def _exp(exponent: np.float32) -> np.float32:
    """A whole power of two, written straight into the bits, times a short series for the rest."""
    power = max(exponent * _LOG2_E, _LOWEST_POWER)
    whole = np.rint(power)
    rest = (power - whole) * _LN_2
    series = np.float32(0)
    for coefficient in _SERIES:
        series = series * rest + coefficient
    bits = np.int32((np.int32(whole) + _EXPONENT_BIAS) << _MANTISSA_BITS)
    return series * bits.view(np.float32)


@kernel
def _exponentiate(table: np.ndarray, origins: np.ndarray, rates: np.ndarray) -> None:
    for row in range(len(table)):
        values = table[row]
        for column in range(len(values)):
            values[column] = _exp(rates[column] * (values[column] - origins[column]))
