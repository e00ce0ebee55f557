"""Choose the default MaxEnt model's settings, on tables that no reported result uses.

    apt-get install r-cran-mlbench r-cran-kernlab && pip install rdata
    python benchmarks/tuning.py /usr/lib/R/site-library [SETTING=VALUE ...]

Each setting is changed alone, and scored beside the defaults. With none given, it tries all of
`ALTERNATIVES`. mlbench's BreastCancer, HouseVotes84 and Soybean are among the reported tables, so
they are left out here.
"""

import argparse
import ast
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from sklearn import datasets as bundled

from sparse_missing import MaxEntClassifier, datasets

Table = tuple[pd.DataFrame, pd.Series]
REMOVED = (0.0, 0.3, 0.6)
SMALL_ROWS = 450
LARGER_ROWS = 1500
MOST_TEST_ROWS = 800
# Few of these tables have gaps, so every other one loses this share of its cells.
TRAINING_GAPS = 0.12
# A table that cannot spare test rows is cross-validated instead.
FOLDS = 3
ALTERNATIVES: dict[str, list[Any]] = {
    "estimators.calibration._PRIOR_ROWS": [8, 80],
    "estimators.completion._KNOTS": [5, 12],
    "estimators.completion._MOST_COMPONENTS": [1200],
    "estimators.maxent.fold_fit._MOST_COMPLETIONS": [3],
    "estimators.maxent.fold_fit._SLOPE_SCALE": [0.7, 3],
    "estimators.maxent.marginal._LEAST_PROBABILITY": [1e-4],
    "estimators.maxent.neighbours._BANDWIDTH_PER_DISTANCE": [0.4],
    "estimators.maxent.neighbours._LEAST_BANDWIDTH": [0.07, 0.6],
    "estimators.maxent.selection._LEAST_PRIOR_GAIN": [0, 0.05, 0.15],
    "solvers.maxent.induction._COLUMN_SHARE": [0.4],
    "solvers.maxent.induction._STEP": [0.15, 0.3],
    "solvers.maxent.mixture._CLASS_PRIOR_ROWS": [10],
    "solvers.maxent.mixture._COMPONENT_PRIOR_ROWS": [1, 2],
    "solvers.maxent.mixture._ITERATIONS": [2, 5],
}


@dataclass
class Split:
    size: str
    name: str
    train: Table
    test: Table


def read_r_table(library: Path, package: str, name: str) -> pd.DataFrame:
    import rdata

    frame = rdata.read_rda(library / package / "data" / f"{name}.rda")[name]
    return frame.rename(columns=str).reset_index(drop=True)


def with_target(frame: pd.DataFrame, target: str, n_ranges: int | None = None) -> Table:
    """A numeric target is cut into `n_ranges` equally common classes."""
    frame = frame.dropna(subset=target)
    labels = pd.qcut(frame[target], n_ranges, labels=False) if n_ranges else frame[target]
    return frame.drop(columns=target), labels.astype(str)


def generated(n_rows: int, n_classes: int) -> Table:
    """Clusters in twelve columns, half of which are cut into four unordered levels."""
    values, labels = bundled.make_classification(
        n_rows, 12, n_informative=6, n_classes=n_classes, flip_y=0.05, random_state=1
    )
    frame = pd.DataFrame(values).add_prefix("x")
    for name in frame.columns[::2]:
        frame[name] = pd.qcut(frame[name], 4, labels=list("cadb"))
    return frame, pd.Series(labels).astype(str)


def logical(n_rows: int) -> Table:
    """A noiseless rule over independent categories, as in games and scoring sheets."""
    cells = np.random.default_rng(1).integers(4, size=(n_rows, 7))
    grade = np.minimum(cells[:, 0] + cells[:, 1], cells[:, 2] + cells[:, 3]) // 2
    grade[(cells[:, 4] == 0) & (cells[:, 5] < 2)] = 0
    return pd.DataFrame(cells).add_prefix("x").astype("category"), pd.Series(grade).astype(str)


def small_tables(library: Path) -> dict[str, Table]:
    def mlbench(name: str) -> pd.DataFrame:
        return read_r_table(library, "mlbench", name)

    income = read_r_table(library, "kernlab", "income")
    mushroom = datasets.load_mushroom()
    return {
        "penguin sex": with_target(datasets.load_penguins(), "sex"),
        "mushroom habitat": with_target(mushroom, "habitat"),
        "mushroom, ten columns": with_target(mushroom.iloc[:, [*range(5), *range(6, 12)]], "class"),
        "wine": with_target(bundled.load_wine(as_frame=True).frame, "target"),
        "tumour nuclei": with_target(bundled.load_breast_cancer(as_frame=True).frame, "target"),
        "diabetes": with_target(bundled.load_diabetes(as_frame=True).frame, "target", 2),
        "pima": with_target(mlbench("PimaIndiansDiabetes2"), "diabetes"),
        "glass": with_target(mlbench("Glass"), "Type"),
        "ionosphere": with_target(mlbench("Ionosphere"), "Class"),
        "zoo": with_target(mlbench("Zoo"), "type"),
        "ozone": with_target(mlbench("Ozone").drop(columns="V2"), "V4", 2),
        "boston": with_target(mlbench("BostonHousing"), "medv", 2),
        "vehicle": with_target(mlbench("Vehicle"), "Class"),
        "splice": with_target(mlbench("DNA").iloc[:, [*range(72, 108), -1]], "Class"),
        "householder": with_target(income, "HOUSEHOLDER"),
        "occupation": with_target(income, "OCCUPATION"),
        "respondent sex": with_target(income, "SEX"),
        "generated": generated(2000, 2),
    }


def larger_tables(library: Path) -> dict[str, Table]:
    return {
        "satellite": with_target(read_r_table(library, "mlbench", "Satellite"), "classes"),
        "spam": with_target(read_r_table(library, "kernlab", "spam"), "type"),
        "letters": with_target(read_r_table(library, "mlbench", "LetterRecognition"), "lettr"),
        "home type": with_target(read_r_table(library, "kernlab", "income"), "HOME.TYPE"),
        "generated, 3 classes": generated(3000, 3),
        "logical": logical(3000),
    }


def splits(library: Path) -> Iterator[Split]:
    sizes = {"small": (small_tables, SMALL_ROWS), "larger": (larger_tables, LARGER_ROWS)}
    for size, (load, n_train) in sizes.items():
        for place, (name, (X, y)) in enumerate(load(library).items()):
            if place % 2:
                X = X.mask(np.random.default_rng(1).random(X.shape) < TRAINING_GAPS)
            order = np.random.default_rng(0).permutation(len(y))
            if len(y) >= n_train + MOST_TEST_ROWS:
                tests = [order[:MOST_TEST_ROWS]]
            else:
                tests = np.array_split(order, FOLDS)
            for test in tests:
                train = order[~np.isin(order, test)][:n_train]
                yield Split(
                    size, name, (X.iloc[train], y.iloc[train]), (X.iloc[test], y.iloc[test])
                )


def score(build: Callable[[], Any], all_splits: list[Split]) -> pd.DataFrame:
    """Error in per cent and log-loss, for each table and share of test cells removed."""
    rows = []
    for split in all_splits:
        model = build().fit(*split.train)
        X, y = split.test
        is_truth = y.to_numpy()[:, None] == model.classes_
        draws = np.random.default_rng(0).random(X.shape)
        for removed in REMOVED:
            probabilities = model.predict_proba(X.mask(draws < removed))
            of_truth = (probabilities * is_truth).sum(axis=1)
            rows.append(
                {
                    "size": split.size,
                    "table": split.name,
                    "removed": removed,
                    "error": 100 * np.mean(of_truth < probabilities.max(axis=1)),
                    "log_loss": -np.log(np.maximum(of_truth, 1e-6)).mean(),
                }
            )
    return pd.DataFrame(rows).groupby(["size", "table", "removed"], sort=False).mean()


def report(label: str, scores: pd.DataFrame) -> None:
    means = scores.groupby(["size", "removed"], sort=False).mean()
    cells = [f"{error:5.2f} / {loss:.4f}" for error, loss in means.to_numpy()]
    print(f"{label:58}", *cells, sep="  ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="the folder that holds R's packages")
    parser.add_argument("settings", nargs="*", help="such as solvers.maxent.induction._STEP=0.2")
    arguments = parser.parse_args()
    given = [setting.split("=") for setting in arguments.settings]
    changes = [(name, ast.literal_eval(value)) for name, value in given]
    listed = [(name, value) for name, values in ALTERNATIVES.items() for value in values]

    all_splits = list(splits(arguments.library))
    print(f"Error / log-loss with {REMOVED} of the cells removed: small tables, then larger ones")
    report("defaults", score(MaxEntClassifier, all_splits))
    for name, value in changes or listed:
        with mock.patch(f"sparse_missing.{name}", value):
            report(f"{name}={value}", score(MaxEntClassifier, all_splits))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
