import re
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    folders = [path.parent for path in (ROOT / "sparse_missing").rglob("__init__.py")]
    found = {".".join(folder.relative_to(ROOT).parts) for folder in folders}
    assert found | set(listed["package-dir"]) == set(listed["packages"])


@pytest.mark.parametrize("package", ["", ".tables", ".speech", ".studies", ".plots", ".explorers"])
def test_the_api_page_names_everything_public(package):
    page = (ROOT / "docs/api.md").read_text("utf-8")
    names = import_module(f"sparse_missing{package}").__all__
    assert [name for name in names if not re.search(rf"(`|import ){name}\b", page)] == []
