"""Run the named notebooks and save them with pictures in place of their widgets."""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

if __name__ == "__main__":
    os.environ["SPARSE_MISSING_QUIET"] = "1"
    for path in map(Path, sys.argv[1:]):
        notebook = nbformat.read(path, 4)
        client = NotebookClient(notebook, store_widget_state=False, record_timing=False)
        client.execute(cwd=path.parent)
        for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
        notebook.metadata.language_info = {"name": "python"}
        nbformat.write(notebook, path)
