"""How the package's numba kernels are compiled, and the buffers that they work in."""

from collections.abc import Callable
from math import prod
from typing import Any

import numba
import numpy as np

# Kernels never allocate, so reference counting is off: array views then cost nothing.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
_CACHE_LINE = 64


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only other kernels call."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return numba.njit(**options)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        return numba.njit(nogil=True, **_OPTIONS)(function)


def aligned_empty(shape: tuple[int, ...], dtype: type = np.float64) -> np.ndarray:
    """An array that starts on a cache line; a straddling vector load costs double."""
    size = prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


def frozen(array: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """A read-only C-ordered view, so that every input shares one compiled signature."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view
