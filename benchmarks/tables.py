"""Public tables: classification as cells are removed, and the order in which to collect cells.

The hardened peers are slow. With --scores, each method's scores are kept in a folder,
and the methods that --methods does not name are shown from there.
"""

import argparse
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from sparse_missing import MaxEntClassifier, SparseClassifier, compare, read_table
from sparse_missing.studies.peers import Hardened, OneHotColumns, usual_picks

Tables = dict[str, pd.DataFrame]
OURS = {"MaxEntClassifier": MaxEntClassifier, "SparseClassifier": SparseClassifier}
MOST_ROWS = 4000  # of a table with interactions, so that the peers finish
BOOSTING_ROUNDS = 300  # CatBoost's default of 1,000 costs three times as much
BOOSTING_BINS = 64  # for each number; the default of 254 is also much slower
HIDDEN_SHARE = 0.8  # of the cells, before any is collected
N_COLLECTED = 3
MOST_COLLECTING_ROWS = 150


def gappy_tables(data: Path) -> Tables:
    folder = data / "tables"
    categorical = json.loads((folder / "categorical.json").read_text())
    tables = {}
    for name, columns in categorical.items():
        frame = read_table(folder / f"{name}.csv", categorical=[*columns, "target"], quiet=True)
        # crx pads two of its numbers with zeros, which makes them look like codes.
        tables[name] = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="category"), float))
    return tables


def interaction_tables(data: Path) -> Tables:
    """Tables on which trees beat linear models."""
    tables = {}
    for name in ("adult-test.csv", "car.arff", "tic-tac-toe.arff", "segment.arff"):
        frame = read_table(data / "as_saved" / name, quiet=True).head(MOST_ROWS)
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
        names = [f"x{place}" for place in range(frame.shape[1] - 1)]
        tables[name] = frame.set_axis([*names, "target"], axis=1)
    return tables


def peers() -> dict[str, Any]:
    from catboost import CatBoostClassifier
    from lightgbm import LGBMClassifier

    lightgbm = LGBMClassifier(random_state=0, n_jobs=1, verbose=-1)
    catboost = CatBoostClassifier(
        BOOSTING_ROUNDS,
        border_count=BOOSTING_BINS,
        thread_count=1,
        logging_level="Silent",
        allow_writing_files=False,
    )
    return usual_picks() | {
        "LightGBM": lightgbm,
        "LightGBM, hardened": Hardened(lightgbm),
        "CatBoost, hardened": Hardened(make_pipeline(OneHotColumns(gap_level=True), catboost)),
    }


def classify(tables: Tables, methods: list[str], folder: Path | None) -> pd.DataFrame:
    """The mean error and log-loss. Every method gets the same folds and the same gaps."""
    estimators = peers()
    scores = []
    for method in [*OURS, *estimators]:
        path = folder / f"{method}.csv" if folder else None
        if method in methods:
            by_table = {
                name: compare(frame, "target", estimators=estimators, methods=[method])
                for name, frame in tables.items()
            }
            scores.append(pd.concat(by_table, names=["table"]).reset_index("table"))
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                scores[-1].to_csv(path, index=False)
        elif path and path.exists():
            scores.append(pd.read_csv(path))
    return pd.concat(scores).pivot_table(["error", "log_loss"], "method", "removed", sort=False)


def _reveal(model: Any, X: pd.DataFrame, is_advised: bool) -> Iterator[np.ndarray]:
    """Predictions with most cells hidden, then after each cell that is revealed."""
    rng = np.random.default_rng(0)
    hidden = (rng.random(X.shape) < HIDDEN_SHARE) & X.notna().to_numpy()
    yield model.predict(X.mask(hidden))
    for _ in range(N_COLLECTED):
        if is_advised:
            worth = model.worth_collecting(X.mask(hidden)).fillna(0).to_numpy()
        else:
            worth = rng.random(X.shape)
        hidden[np.arange(len(X)), np.where(hidden, worth, -1).argmax(axis=1)] = False
        yield model.predict(X.mask(hidden))


def collect(tables: Tables) -> pd.DataFrame:
    """Error in per cent on held-out rows, by the number of cells revealed."""
    rows = []
    for frame in tables.values():
        n_test = min(len(frame) // 3, MOST_COLLECTING_ROWS)
        train, test = train_test_split(frame, test_size=n_test, random_state=0)
        for name, build in OURS.items():
            model = build().fit(train.drop(columns="target"), train["target"])
            for order in ("advised", "random"):
                steps = _reveal(model, test.drop(columns="target"), order == "advised")
                for n_revealed, guesses in enumerate(steps):
                    error = 100 * np.mean(guesses != test["target"].to_numpy())
                    rows.append((name, order, n_revealed, error))
    errors = pd.DataFrame(rows, columns=["model", "order", "revealed", "error"])
    return errors.pivot_table("error", ["model", "order"], "revealed")


def main() -> None:
    parts = {"classify": gappy_tables, "interactions": interaction_tables, "collect": gappy_tables}
    methods = [*OURS, *peers()]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public files in docs/data.md")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--methods", nargs="+", choices=methods, default=methods)
    parser.add_argument("--scores", type=Path, help="a folder in which to keep the scores")
    chosen = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in chosen.only:
        tables = parts[part](chosen.data)
        if part == "collect":
            result = collect(tables)
        else:
            result = classify(tables, chosen.methods, chosen.scores and chosen.scores / part)
        print(part, result.round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
