"""Imputation: the error of one best guess, and the coverage of multiple imputation's intervals."""

import argparse
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.datasets import load_diabetes, load_wine
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from tables import gappy_tables, interaction_tables

from sparse_missing import SparseImputer, datasets
from sparse_missing.tables import remove_cells

HIDDEN_SHARE = 0.2  # of all cells, for the error
MISSING_SHARE = 0.4  # of one column, for the coverage
N_ROWS = 300  # in one simulated study
N_STUDIES = 100  # for each table; a coverage near 95% then has a standard error of 2 points
N_IMPUTATIONS = 10


class Population(NamedTuple):
    """Studies draw rows from `frame`. `outcome` goes missing where `predictor` is high."""

    frame: pd.DataFrame
    outcome: str
    predictor: str


def as_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    """One-hot levels, NaN for a gap, under the columns (name, level)."""
    blocks = {}
    for name, column in frame.items():
        if pd.api.types.is_numeric_dtype(column):
            blocks[name] = column.astype(float).to_frame("")
        else:
            blocks[name] = pd.get_dummies(column, dtype=float).mask(column.isna(), axis=0)
    return pd.concat(blocks, axis=1)


def fill_with_peer(imputer: Any, frame: pd.DataFrame) -> pd.DataFrame:
    """The peer gets standard scores and one-hot levels. A category takes its strongest level."""
    numbers = as_numbers(frame)
    is_number = numbers.columns.get_level_values(1) == ""
    means = numbers.mean().where(is_number, 0)
    deviations = numbers.std().where(is_number & (numbers.std() > 0), 1)
    scores = imputer.fit_transform(((numbers - means) / deviations).to_numpy())
    filled = pd.DataFrame(scores, frame.index, numbers.columns) * deviations + means
    columns = {name: filled[name] for name in frame}
    return pd.DataFrame(
        {name: own.idxmax(axis=1) if own.ndim == 2 else own for name, own in columns.items()}
    )


def error(data: Path) -> pd.DataFrame:
    methods: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
        "SparseImputer": SparseImputer().fit_transform,
        "KNNImputer": lambda X: fill_with_peer(KNNImputer(), X),
        "IterativeImputer": lambda X: fill_with_peer(IterativeImputer(random_state=0), X),
        "Mean or mode": lambda X: fill_with_peer(SimpleImputer(), X),
    }
    rows = []
    for frame in gappy_tables(data).values():
        truth = frame.drop(columns="target")
        given = truth.mask(np.random.default_rng(0).random(truth.shape) < HIDDEN_SHARE)
        for name, fill in methods.items():
            start = time.perf_counter()
            filled = fill(given)
            seconds = time.perf_counter() - start
            rows.append({"imputer": name, **_misses(truth, given, filled), "seconds": seconds})
    return pd.DataFrame(rows).groupby("imputer", sort=False).mean()


def _misses(truth: pd.DataFrame, given: pd.DataFrame, filled: pd.DataFrame) -> dict[str, float]:
    is_judged = given.isna() & truth.notna()
    numbers = truth.select_dtypes("number").columns
    categories = truth.columns.difference(numbers)
    misses = (filled[numbers] - truth[numbers]) / given[numbers].std()
    is_wrong = filled[categories].astype(object) != truth[categories].astype(object)
    return {
        "RMSE, in deviations": np.sqrt(_mean_where(misses**2, is_judged[numbers])),
        "categories wrong, %": 100 * _mean_where(is_wrong, is_judged[categories]),
    }


def _mean_where(values: pd.DataFrame, is_counted: pd.DataFrame) -> float:
    return pd.Series(values.to_numpy(float)[is_counted.to_numpy(bool)]).mean()


def populations(data: Path) -> dict[str, Population]:
    gappy = gappy_tables(data)
    adult = interaction_tables(data)["adult-test.csv"]
    adult = adult[["x0", "x4", "x9", "x12", "target"]].set_axis(
        ["age", "schooling", "sex", "hours", "income"], axis=1
    )
    return {
        "penguins": Population(datasets.load_penguins(), "body_mass_g", "flipper_length_mm"),
        "diabetes": Population(load_diabetes(as_frame=True).frame, "target", "bmi"),
        "wine": Population(load_wine(as_frame=True).data, "proline", "alcohol"),
        "adult": Population(adult, "hours", "age"),
        "titanic": Population(gappy["titanic"], "age", "fare"),
    }


def estimate(frame: pd.DataFrame, population: Population) -> np.ndarray:
    """Rows for the outcome's mean and for its slope; columns for the estimate and its variance.

    The slope's variance is HC3, as these tables' residuals are not equally spread.
    """
    y = frame[population.outcome].to_numpy(float)
    x = frame[population.predictor].to_numpy(float)
    x = x - x.mean()
    slope = x @ y / (x @ x)
    leverages = 1 / len(x) + x**2 / (x @ x)
    terms = x * (y - y.mean() - slope * x) / (1 - leverages) / (x @ x)
    return np.array([[y.mean(), y.var(ddof=1) / len(y)], [slope, terms @ terms]])


def rubins_interval(results: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The pooled estimates, and the half-widths of their 95% intervals."""
    estimates, variances = np.transpose(results, (2, 0, 1))
    within = variances.mean(axis=0)
    if len(results) == 1:
        return estimates[0], stats.norm.ppf(0.975) * np.sqrt(within)
    between = (1 + 1 / len(results)) * estimates.var(axis=0, ddof=1)
    freedom = (len(results) - 1) * (1 + within / between) ** 2
    return estimates.mean(axis=0), stats.t.ppf(0.975, freedom) * np.sqrt(within + between)


def completions(whole: pd.DataFrame, given: pd.DataFrame, seed: int) -> dict[str, list[Any]]:
    imputer = SparseImputer(random_state=seed).fit(given)
    numbers = as_numbers(given)
    numbers.columns = [f"{name}{level}" for name, level in numbers.columns]
    # With gaps in one column, further rounds only repeat the first.
    peer = IterativeImputer(sample_posterior=True, max_iter=1, skip_complete=True)
    peer.set_output(transform="pandas")
    peer_seeds = range(seed * N_IMPUTATIONS, (seed + 1) * N_IMPUTATIONS)
    return {
        "SparseImputer.sample": imputer.sample(given, N_IMPUTATIONS),
        "IterativeImputer's draws": [
            peer.set_params(random_state=own).fit_transform(numbers) for own in peer_seeds
        ],
        "one best guess": [imputer.transform(given)],
        "no gaps (oracle)": [whole],
    }


def coverage(data: Path) -> pd.DataFrame:
    """How often each interval holds the population's value, and its width over the oracle's."""
    rows = []
    for name, population in populations(data).items():
        frame = population.frame.dropna()
        truth = estimate(frame, population)[:, 0]
        for seed in range(N_STUDIES):
            whole = frame.sample(N_ROWS, replace=True, random_state=seed, ignore_index=True)
            options = {"columns": [population.outcome], "by": population.predictor, "seed": seed}
            given = remove_cells(whole, MISSING_SHARE, "column", **options)
            _, oracle_width = rubins_interval([estimate(whole, population)])
            for method, tables in completions(whole, given, seed).items():
                pooled, width = rubins_interval([estimate(own, population) for own in tables])
                is_covered = abs(pooled - truth) <= width
                rows.append((name, method, *(100 * is_covered), *(width / oracle_width)))
    measures = ["mean covered, %", "slope covered, %", "mean's width", "slope's width"]
    results = pd.DataFrame(rows, columns=["table", "method", *measures])
    with_totals = pd.concat([results, results.assign(table="all")])
    return with_totals.groupby(["table", "method"], sort=False).mean()


def main() -> None:
    parts = {"error": error, "coverage": coverage}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public files in docs/data.md")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    chosen = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in chosen.only:
        print(part, parts[part](chosen.data).round(2).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
