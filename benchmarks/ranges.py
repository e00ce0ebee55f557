"""How often `predict_range` holds the probability that the complete row gets.

    python benchmarks/ranges.py DATA

Complete held-out rows lose cells at random. Coverage is over the rows that lost any, and over the
classes. It should be near the level of 90%.
"""

import argparse
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets as bundled
from sklearn.model_selection import train_test_split

from sparse_missing import MaxEntClassifier, SparseClassifier, datasets, read_table

LEVEL = 0.9
REMOVED = (0.3, 0.6)
MOST_ROWS = 2000
MOST_TEST_ROWS = 300
TEST_SHARE = 0.4
REPORTED_TABLES = ("breast_w", "crx", "dermatology", "mammographic", "vote")


def development_tables() -> dict[str, pd.DataFrame]:
    """The tables on which the way to draw completions was chosen."""
    return {
        "penguins": datasets.load_penguins().rename(columns={"species": "target"}),
        "mushroom": datasets.load_mushroom().rename(columns={"class": "target"}),
        "wine": bundled.load_wine(as_frame=True).frame,
        "tumour nuclei": bundled.load_breast_cancer(as_frame=True).frame,
        "digits": bundled.load_digits(as_frame=True).frame,
    }


def reported_tables(data: Path) -> dict[str, pd.DataFrame]:
    """Of the ten tables with gaps, five that have enough complete rows."""
    folder = data / "tables"
    kinds = json.loads((folder / "categorical.json").read_text())
    return {
        name: read_table(folder / f"{name}.csv", categorical=[*kinds[name], "target"], quiet=True)
        for name in REPORTED_TABLES
    }


def coverage(model: Any, complete: pd.DataFrame, removed: float) -> dict[str, float]:
    hidden = np.random.default_rng(0).random(complete.shape) < removed
    has_gaps = hidden[:, ~complete.columns.isin(list(model.left_out_))].any(axis=1)
    truth = model.predict_proba(complete[has_gaps])
    low, high = model.predict_range(complete.mask(hidden)[has_gaps], LEVEL)
    is_held = (low <= truth) & (truth <= high)
    return {"held, %": 100 * is_held.mean(), "width, points": 100 * np.mean(high - low)}


def measure(tables: dict[str, pd.DataFrame], models: list[Any]) -> pd.DataFrame:
    rows = []
    for name, frame in tables.items():
        frame = frame.sample(min(len(frame), MOST_ROWS), random_state=0)
        train, test = train_test_split(frame, test_size=TEST_SHARE, random_state=0)
        complete = test.drop(columns="target").dropna().head(MOST_TEST_ROWS)
        for model in models:
            model.fit(train.drop(columns="target"), train["target"])
            for removed in REMOVED:
                case = {"table": name, "model": type(model).__name__, "removed": removed}
                rows.append(case | coverage(model, complete, removed))
    return pd.DataFrame(rows).pivot_table(index="table", columns=["model", "removed"], sort=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder of files in docs/data.md")
    folder = parser.parse_args().data
    warnings.simplefilter("ignore")
    chosen = development_tables() | (reported_tables(folder) if folder else {})
    print(measure(chosen, [MaxEntClassifier(), SparseClassifier()]).round(1).to_string())
