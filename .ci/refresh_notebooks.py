"""Run the named notebooks and save them with pictures in place of their widgets."""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, store_widget_state=False, record_timing=False)
    client.execute(cwd=path.parent)
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            output.get("data", {}).pop(WIDGET_VIEW, None)
    notebook.metadata.language_info = {"name": "python"}  # versions differ by machine
    nbformat.write(notebook, path)


if __name__ == "__main__":
    os.environ["SPARSE_MISSING_QUIET"] = "1"
    for name in sys.argv[1:]:
        refresh(Path(name))
