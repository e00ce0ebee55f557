"""The `sparse-missing` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

_FIRST_NOTEBOOK = "01_noisy_digits.ipynb"
# Past Tornado's own 10 MB, an upload would drop the connection without a word.
_LARGEST_UPLOAD_BYTES = 2**30
_OWN_FLAGS = ("copy-only", "help", "h")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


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


def _takes_value(argument: str) -> bool:
    name = argument.lstrip("-")
    if name in (argument, "", *_OWN_FLAGS) or "=" in name:
        return False
    from jupyterlab.labapp import LabApp

    return name not in LabApp.flags


def _attach_values(arguments: Sequence[str]) -> list[str]:
    """`--port 8890` as `--port=8890`, so that an option's value is not taken for the folder."""
    attached: list[str] = []
    for argument in arguments:
        if attached and not argument.startswith("-") and _takes_value(attached[-1]):
            attached[-1] += f"={argument}"
        else:
            attached.append(argument)
    return attached


def _open_lab(folder: Path, options: Sequence[str]) -> None:
    from jupyterlab.labapp import LabApp

    start = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{_FIRST_NOTEBOOK}"]
    server = LabApp.initialize_server([*start, *options])
    server.web_app.settings.setdefault("websocket_max_message_size", _LARGEST_UPLOAD_BYTES)
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    # Root is usual in a container. If others could get in, JupyterLab's own refusal stands.
    if is_root and server.ip in _LOOPBACK and server.identity_provider.auth_enabled:
        server.allow_root = True
        print("JupyterLab runs as root: on this machine only, and behind its token.", flush=True)
    server.start()


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="sparse-missing")
    lab = parser.add_subparsers(required=True, dest="command").add_parser(
        "lab",
        help="copy the notebooks to a folder, never over an existing file, and open JupyterLab",
        epilog="Other options go to JupyterLab, such as --no-browser or --port 8890.",
        allow_abbrev=False,
    )
    lab.add_argument("folder", nargs="?", type=Path, default=Path("sparse-missing-notebooks"))
    lab.add_argument("--copy-only", action="store_true", help="do not open JupyterLab")
    given = sys.argv[1:] if arguments is None else arguments
    options, lab_options = parser.parse_known_args(_attach_values(given))
    folder = options.folder.expanduser().resolve()
    try:
        copied = copy_notebooks(folder)
    except OSError as error:
        parser.exit(1, f"Cannot copy the notebooks to {folder}: {error.strerror}.\n")
    print(f"Copied {len(copied)} notebook(s) to {folder}; existing files were kept.", flush=True)
    if not options.copy_only:
        _open_lab(folder, lab_options)
