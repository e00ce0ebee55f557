"""How the package's numba kernels are compiled, and cached on disk."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.codegen import get_host_cpu_features

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
    "_nrt": False,  # kernels never allocate; without reference counts, array views cost nothing
}
_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_KEY_DIGITS = 16  # of the digest in a cached kernel's file name


def _vector_bits() -> int:
    """The width of the registers that numba compiles for. Either width runs on any processor."""
    if forced := os.environ.get("SPARSE_MISSING_VECTOR_BITS"):
        if forced not in ("256", "512"):
            raise ValueError(f"SPARSE_MISSING_VECTOR_BITS must be 256 or 512, not {forced!r}.")
        return int(forced)
    configured = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
    features = get_host_cpu_features() if configured is None else configured
    return 512 if "+avx512f" in features.split(",") else 256


VECTOR_BITS = _vector_bits()


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only other kernels call. It is inlined: arrays are dear to pass."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
    return numba.njit(**options)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    # numba watches only the kernel's own file, but compiles in its helpers and their constants.
    # It names cached files after the function, so a key in the name retires them all.
    function.__qualname__ += "_" + _cache_key(Path(function.__code__.co_filename))
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        return numba.njit(nogil=True, **_OPTIONS)(function)


def _cache_key(module: Path) -> str:
    """A digest of the vector width, the module, and all of the package that it imports."""
    modules = [module]
    for importer in modules:
        modules += [path for path in _imported_by(importer) if path not in modules]
    sources = [str(VECTOR_BITS), *map(_source, modules)]
    return hashlib.sha256("\0".join(sources).encode()).hexdigest()[:_KEY_DIGITS]


@cache
def _source(module: Path) -> str:
    return module.read_text("utf-8")


@cache
def _imported_by(module: Path) -> list[Path]:
    candidates = set()
    for dots, dotted_name, names in _RELATIVE_IMPORT.findall(_source(module)):
        origin = module.parents[len(dots) - 1].joinpath(*dotted_name.split("."))
        candidates.add(origin.with_suffix(".py"))
        candidates.add(origin / "__init__.py")
        candidates.update(origin / f"{name}.py" for name in re.findall(r"\w+", names))
    return sorted(path for path in candidates if path.is_file())
