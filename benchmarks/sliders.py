"""The time from a slider's move to its new picture, in the kernel; and each notebook's time."""

import argparse
import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.resources import files
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import numpy as np
from jobs import mixed_table
from nbclient import NotebookClient

from sparse_missing import datasets, explore, explorers

SNRS = range(-5, 15)
SHARES = [percent / 100 for percent in range(20, 100, 5)]
SPARSITIES = np.geomspace(0.003, 0.3, 16).tolist()
SEVERITIES = range(10, 100, 10)
ROWS = range(2, 20)
DIGITS = {"snr_db": SNRS, "density": SHARES, "sparsity": SPARSITIES, "severity": SEVERITIES}
ONE_ROW = {"row": ROWS, "density": SHARES, "sparsity": SPARSITIES}


def _wide_table() -> Any:
    X, y = mixed_table(600, 200, 30)
    return explore(X.assign(y=y), "y")


_digits = partial(explorers.DigitsExplorer, corpus="FSDD", damage="dropouts")
EXPLORERS: dict[str, tuple[Callable[[], Any], dict[str, Sequence[Any]]]] = {
    "Digits, FSDD": (_digits, DIGITS),
    "Digits, FSDD, no oracle": (partial(_digits, mask="no oracle"), DIGITS),
    "Recovery": (
        explorers.RecoveryExplorer,
        {"n_active": ROWS, "density": SHARES, "sparsity": SPARSITIES},
    ),
    "Maximum entropy": (
        explorers.MaxEntExplorer,
        {"n_rows": range(100, 2000, 100), "threshold": [step / 100 for step in range(1, 16)]},
    ),
    "Recordings": (
        partial(explorers.RecordingsExplorer, damage="echo"),
        {"snr_db": SNRS, "clip": ROWS, "severity": SEVERITIES},
    ),
    "Table, penguins": (explore, ONE_ROW),
    "Table, Mushroom": (lambda: explore(datasets.load_mushroom()), ONE_ROW),
    "Table, 200 columns and 30 classes": (_wide_table, ONE_ROW),
}


def _drag(explorer: Any, name: str, values: Sequence[Any]) -> str:
    times = []
    for value in values:
        start = time.perf_counter()
        explorer.controls[name].value = value
        times.append(1e3 * (time.perf_counter() - start))
    explorer.set()  # raises if a move failed
    return f"{name} {np.median(times):.0f} ({max(times):.0f})"


def sliders() -> Iterator[str]:
    yield "| Explorer | Median ms (slowest) |"
    for title, (build, moves) in EXPLORERS.items():
        explorer = build().set()
        drags = [_drag(explorer, name, values) for name, values in moves.items()]
        explorer.close()
        yield f"| {title} | {', '.join(drags)} |"


def notebooks() -> Iterator[str]:
    for path in sorted(files("sparse_missing.notebooks").iterdir(), key=str):
        if path.name.endswith(".ipynb"):
            with TemporaryDirectory() as folder:
                os.environ["XDG_CACHE_HOME"] = folder  # or a study would come from its cache
                start = time.perf_counter()
                NotebookClient(nbformat.reads(path.read_text("utf-8"), 4)).execute(cwd=folder)
                yield f"| {path.name} | {time.perf_counter() - start:.0f} s |"


if __name__ == "__main__":
    parts = {"sliders": sliders, "notebooks": notebooks}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    for part in parser.parse_args().only:
        for line in parts[part]():
            print(line, flush=True)
