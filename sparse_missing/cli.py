"""The `sparse-missing` command."""

import argparse
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path


def copy_notebooks(folder: Path) -> list[str]:
    """Copy those that are not there yet, and return their names."""
    folder.mkdir(parents=True, exist_ok=True)
    copied = []
    for notebook in sorted(files("sparse_missing.notebooks").iterdir(), key=str):
        target = folder / notebook.name
        if notebook.name.endswith(".ipynb") and not (target.exists() or target.is_symlink()):
            with target.open("xb") as file:
                file.write(notebook.read_bytes())
            copied.append(notebook.name)
    return copied


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="sparse-missing")
    lab = parser.add_subparsers(required=True, dest="command").add_parser(
        "lab",
        help="copy the notebooks to a folder, never over an existing file, and open JupyterLab",
        epilog="Other options go to JupyterLab, such as --no-browser or --port=8890.",
        allow_abbrev=False,
    )
    lab.add_argument("folder", nargs="?", type=Path, default=Path("sparse-missing-notebooks"))
    lab.add_argument("--copy-only", action="store_true", help="do not open JupyterLab")
    options, others = parser.parse_known_args(arguments)
    folder = options.folder.expanduser().resolve()
    try:
        copied = copy_notebooks(folder)
    except OSError as error:
        parser.exit(1, f"Cannot copy the notebooks to {folder}: {error.strerror}.\n")
    print(f"Copied {len(copied)} notebook(s) to {folder}; existing files were kept.", flush=True)
    if not options.copy_only:
        from jupyterlab.labapp import main as open_lab

        first = "--LabApp.default_url=/lab/tree/01_noisy_digits.ipynb"
        # Past Tornado's own 10 MB, an upload would drop the connection without a word.
        uploads = f"--ServerApp.tornado_settings={ {'websocket_max_message_size': 2**30} }"
        open_lab([f"--ServerApp.root_dir={folder}", first, uploads, *others])
