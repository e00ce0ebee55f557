import os
import signal
from pathlib import Path

import pytest

# Progress bars come only on slow machines, and nbval compares what cells print.
os.environ["SPARSE_MISSING_QUIET"] = "1"
# A shell's background job ignores interrupts, which some tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("SPARSE_MISSING_DATA")
    if not folder or not (Path(folder) / "as_saved").is_dir():
        pytest.skip("set SPARSE_MISSING_DATA to a folder of the public files in docs/data.md")
    return Path(folder)
