import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("SPARSE_MISSING_DATA")
    if not folder or not (Path(folder) / "as_saved").is_dir():
        pytest.skip("set SPARSE_MISSING_DATA to a folder of the public files in docs/data.md")
    return Path(folder)
