"""The arrays that kernels work in, and their sizes."""

from math import prod

import numpy as np
from numba.extending import register_jitable

_CACHE_LINE_BYTES = 64


@register_jitable
def count_blocks(size: int, block: int) -> int:
    """How many blocks it takes to hold `size` items."""
    return (size + block - 1) // block


@register_jitable
def round_up(size: int, block: int) -> int:
    """The least multiple of `block` that is at least `size`."""
    return count_blocks(size, block) * block


def aligned_empty(shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    """An array that starts on a cache line; a straddling vector load costs double."""
    n_bytes = prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(n_bytes + _CACHE_LINE_BYTES, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE_BYTES
    return raw[start : start + n_bytes].view(dtype).reshape(shape)


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    array = aligned_empty(shape, dtype)
    array.fill(0)
    return array


def read_only(array: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """A read-only C-ordered view, so that every input shares one compiled signature."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view
