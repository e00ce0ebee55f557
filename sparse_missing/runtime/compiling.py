"""How the package's numba kernels are compiled, and the buffers that they work in."""

from collections.abc import Callable
from typing import Any

import numba

# Kernels never allocate, so reference counting is off: array views then cost nothing.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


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
