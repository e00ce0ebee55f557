import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sparse_missing

KERNEL = """
from ..runtime.compiling import VECTOR_BITS, kernel
from . import inner

@kernel
def answer():
    return inner.twice() + VECTOR_BITS
"""
HELPER = """
from ..runtime.compiling import helper
from .constants import VALUE

@helper
def twice():
    return 2 * VALUE
"""
RUN = """
from sparse_missing.solvers.outer import answer
print(answer(), "loaded" if answer.stats.cache_hits else "compiled")
"""


def run(code, folder, **variables):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | variables
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).strip()


def test_a_kernel_recompiles_when_a_helper_a_constant_or_the_width_changes(tmp_path):
    copy = tmp_path / "sparse_missing"
    shutil.copytree(
        Path(sparse_missing.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__")
    )
    (copy / "solvers/outer.py").write_text(KERNEL)
    (copy / "solvers/inner.py").write_text(HELPER)
    (copy / "solvers/constants.py").write_text("VALUE = 1")
    assert run(RUN, tmp_path, SPARSE_MISSING_VECTOR_BITS="256") == "258 compiled"
    assert run(RUN, tmp_path, SPARSE_MISSING_VECTOR_BITS="256") == "258 loaded"
    (copy / "solvers/inner.py").write_text(HELPER.replace("2 *", "3 *"))
    assert run(RUN, tmp_path, SPARSE_MISSING_VECTOR_BITS="256") == "259 compiled"
    (copy / "solvers/constants.py").write_text("VALUE = 2")
    assert run(RUN, tmp_path, SPARSE_MISSING_VECTOR_BITS="256") == "262 compiled"
    assert run(RUN, tmp_path, SPARSE_MISSING_VECTOR_BITS="512") == "518 compiled"


@pytest.mark.parametrize(
    ("target", "bits"),
    [({"NUMBA_CPU_NAME": "generic"}, "256"), ({"NUMBA_CPU_FEATURES": "+avx2,+avx512f"}, "512")],
)
def test_the_vector_width_follows_numbas_target(tmp_path, target, bits):
    code = "from sparse_missing.runtime.compiling import VECTOR_BITS; print(VECTOR_BITS)"
    assert run(code, tmp_path, SPARSE_MISSING_VECTOR_BITS="", **target) == bits
