"""Public tables: classification, imputation, and the order in which to collect cells."""

import json
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from conditions import arguments
from lightgbm import LGBMClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.model_selection import train_test_split

from sparse_missing import MaxEntClassifier, SparseClassifier, SparseImputer, compare, read_table
from sparse_missing.estimators.sparse.exemplars import Space
from sparse_missing.studies.comparison import usual_picks
from sparse_missing.tables.encoding import TableEncoder

Tables = dict[str, pd.DataFrame]


def gappy_tables(data: Path) -> Tables:
    kinds = json.loads((data / "tables" / "categorical.json").read_text())
    return {
        name: read_table(
            data / "tables" / f"{name}.csv", categorical=[*columns, "target"], quiet=True
        )
        for name, columns in kinds.items()
    }


def interaction_tables(data: Path) -> Tables:
    """Tables on which trees beat linear models."""
    tables = {}
    for name in ("adult-test.csv", "car.arff", "tic-tac-toe.arff", "segment.arff"):
        frame = read_table(data / "as_saved" / name, quiet=True).head(4000)
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
        tables[name] = frame.set_axis(
            [*(f"x{i}" for i in range(frame.shape[1] - 1)), "target"], axis=1
        )
    return tables


def classify(tables: Tables) -> pd.DataFrame:
    peers = usual_picks() | {"LightGBM": LGBMClassifier(verbose=-1, n_jobs=1, random_state=0)}
    scores = pd.concat(compare(frame, "target", estimators=peers) for frame in tables.values())
    return scores.pivot_table(["error", "log_loss"], "method", "removed", sort=False)


def impute(tables: Tables) -> pd.DataFrame:
    """A fifth of the cells are hidden. The peers get standard scores and one-hot levels."""
    rows = []
    for name, frame in tables.items():
        X = frame.drop(columns="target")
        hidden = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
        encoder = TableEncoder(hidden)
        truth, given = encoder.encode(X).values, encoder.encode(hidden).values
        space, judged = Space(given, encoder.n_levels, "vote"), np.isnan(given) & ~np.isnan(truth)
        for imputer in (
            SparseImputer(),
            KNNImputer(),
            IterativeImputer(random_state=0),
            SimpleImputer(),
        ):
            start = time.perf_counter()
            ours = isinstance(imputer, SparseImputer)
            filled = imputer.fit_transform(hidden if ours else space.features(given))
            seconds = time.perf_counter() - start
            misses = (encoder.encode(filled).values if ours else space.values(filled)) - truth
            numbers = (misses / space.spreads[space.firsts])[judged & (encoder.n_levels == 0)]
            wrong = misses[judged & (encoder.n_levels > 0)] != 0
            rows.append(
                (
                    name,
                    type(imputer).__name__,
                    np.sqrt(pd.Series(numbers**2).mean()),
                    100 * pd.Series(wrong).mean(),
                    seconds,
                )
            )
    scores = pd.DataFrame(
        rows, columns=["table", "imputer", "RMSE, in spreads", "categories wrong, %", "seconds"]
    )
    return scores.drop(columns="table").groupby("imputer", sort=False).mean()


def _reveal(model: Any, X: pd.DataFrame, advised: bool) -> Iterator[np.ndarray]:
    """Predictions with 80% of the cells hidden, then after each of three cells is revealed."""
    rng = np.random.default_rng(0)
    hidden = (rng.random(X.shape) < 0.8) & X.notna().to_numpy()
    yield model.predict(X.mask(hidden))
    for _ in range(3):
        worth = (
            model.worth_collecting(X.mask(hidden)).fillna(0).to_numpy()
            if advised
            else rng.random(X.shape)
        )
        hidden[np.arange(len(X)), np.where(hidden, worth, -1).argmax(axis=1)] = False
        yield model.predict(X.mask(hidden))


def collect(tables: Tables) -> pd.DataFrame:
    """Error in per cent on up to 150 held-out rows of each table."""
    rows = []
    for frame in tables.values():
        train, test = train_test_split(frame, test_size=min(len(frame) // 3, 150), random_state=0)
        for model in (MaxEntClassifier(), SparseClassifier()):
            model.fit(train.drop(columns="target"), train["target"])
            for order in ("advised", "random"):
                for cells, guesses in enumerate(
                    _reveal(model, test.drop(columns="target"), order == "advised")
                ):
                    rows.append(
                        (
                            type(model).__name__,
                            order,
                            cells,
                            100 * np.mean(guesses != test["target"].to_numpy()),
                        )
                    )
    return pd.DataFrame(rows, columns=["model", "order", "revealed", "error"]).pivot_table(
        "error", ["model", "order"], "revealed"
    )


PARTS = {
    "classify": (classify, gappy_tables),
    "interactions": (classify, interaction_tables),
    "impute": (impute, gappy_tables),
    "collect": (collect, gappy_tables),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    chosen = arguments(__doc__, list(PARTS))
    for part in chosen.only:
        measure, load = PARTS[part]
        print(part, measure(load(chosen.data)).round(3).to_string(), sep="\n", flush=True)
