"""The jobs that users wait for, on generated inputs, each with a peer that has the same cores."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from measure import Race

import sparse_missing as sm

_MOST_KNN_ROWS = 1000  # KNNImputer is quadratic, so it transforms only these of a large table
_ROWS_ONE_BY_ONE = 100
_LIBRARIES = "numba, pandas, sklearn.base, matplotlib.figure, ipywidgets"


def signals(n_rows: int, n_atoms: int, n_features: int) -> tuple[np.ndarray, np.ndarray]:
    """Noisy mixes of five correlated atoms, with half of the cells missing."""
    rng = np.random.default_rng(0)
    atoms = rng.normal(size=(n_atoms, 20)) @ rng.normal(size=(20, n_features))
    atoms += 2 * rng.normal(size=atoms.shape)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    rows = sum(atoms[rng.integers(n_atoms, size=n_rows)] for _ in range(5))
    rows += rng.normal(size=rows.shape) / 5 / np.sqrt(n_features)
    return np.where(rng.random(rows.shape) < 0.5, np.nan, rows), atoms


def mixed_table(n_rows: int, n_columns: int, n_classes: int = 2) -> tuple[pd.DataFrame, np.ndarray]:
    """Three columns in ten are categories, and 30% of the cells are missing."""
    from sklearn.datasets import make_classification

    n_informative = 10 if n_classes < 500 else 15
    values, y = make_classification(
        n_rows, n_columns, n_informative=n_informative, n_classes=n_classes, random_state=0
    )
    X = pd.DataFrame(values).add_prefix("x")
    for name in X.columns[: n_columns * 3 // 10]:
        X[name] = pd.qcut(X[name], 5, labels=list("abcde"))
    return X.mask(np.random.default_rng(0).random(X.shape) < 0.3), y


def survey_table(n_rows: int, n_columns: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Skewed amounts, counts and categories of 30 levels; three classes; 15% missing.

    No setting of the estimators was chosen on it.
    """
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_rows, 4)) @ rng.normal(size=(4, n_columns))
    values += rng.normal(size=values.shape)
    scores = np.sin(values[:, :3] / 2) * values[:, 3:6]
    y = np.argmax(scores + rng.gumbel(size=scores.shape), axis=1)
    X = pd.DataFrame(values).add_prefix("x")
    for name in X.columns[0::3]:
        X[name] = np.exp(X[name] / 2)
    for name in X.columns[1::3]:
        X[name] = X[name].round()
    for name in X.columns[2::3]:
        X[name] = pd.cut(X[name], 30, labels=rng.permutation(30).astype(str), ordered=False)
    return X.mask(rng.random(X.shape) < 0.15), y


def _trees() -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(random_state=0)


def coding(peer_name: str, *shape: int) -> Race:
    import solver

    X, atoms = signals(*shape)
    alpha = solver.penalties(X, atoms, 0.05)
    peer = partial(solver.PEERS[peer_name], X, atoms, alpha)
    return Race(partial(sm.sparse_encode, X, atoms, alpha=alpha), peer_name, peer)


def coding_within_epsilon() -> Race:
    import solver

    X, atoms = signals(200, 2000, 500)
    epsilon = np.full(len(X), 0.2)
    peer = partial(solver.spams_within, X, atoms, epsilon)
    return Race(partial(sm.sparse_encode, X, atoms, epsilon=epsilon), "SPAMS, by row", peer)


def fit_and_predict(estimator: str, *shape: int, table: Callable[..., Any] = mixed_table) -> Race:
    X, y = table(*shape)
    return Race(
        lambda: getattr(sm, estimator)().fit(X, y).predict(X),
        "HGB",
        lambda: _trees().fit(X, y).predict(X),
    )


def fit(*shape: int, with_peer: bool = True) -> Race:
    X, y = mixed_table(*shape)
    peer_name = "HGB" if with_peer else ""
    return Race(lambda: sm.MaxEntClassifier().fit(X, y), peer_name, lambda: _trees().fit(X, y))


def predict_one_row(estimator: str) -> Race:
    X, y = mixed_table(1000, 20)
    ours = getattr(sm, estimator)().fit(X, y)
    return Race(partial(ours.predict, X[:1]), "HGB", partial(_trees().fit(X, y).predict, X[:1]))


def contributions(estimator: str) -> Race:
    X, y = mixed_table(2000, 20)
    model = getattr(sm, estimator)().fit(X, y)
    few = range(_ROWS_ONE_BY_ONE)
    return Race(
        lambda: model.explain(X).contributions,
        "itself, a row at a time",
        lambda: [model.explain(X[row : row + 1]).contributions for row in few],
        len(few) / len(X),
    )


def impute(*shape: int) -> Race:
    from sklearn.impute import KNNImputer

    X, _ = mixed_table(*shape)
    one_hot = pd.get_dummies(X, dtype=float)
    few = one_hot[:_MOST_KNN_ROWS]
    return Race(
        partial(sm.SparseImputer().fit_transform, X),
        "KNNImputer",
        lambda: KNNImputer().fit(one_hot).transform(few),
        len(few) / len(X),
    )


def gis() -> Race:
    from nltk.classify import MaxentClassifier

    frame = sm.datasets.load_mushroom().head(6000)
    X, y = frame.drop(columns="class"), frame["class"]
    rows = [row.dropna().to_dict() for _, row in X.iterrows()]
    examples = list(zip(rows, y, strict=True))
    model = sm.MaxEntClassifier("gis", compensation="global", max_iter=20, tol=0, n_jobs=1)
    peer = partial(MaxentClassifier.train, examples, "GIS", trace=0, max_iter=21)  # counts from 1
    return Race(partial(model.fit, X, y), "NLTK", peer)


def _measurements(n_rows: int) -> pd.DataFrame:
    X, y = mixed_table(n_rows, 20)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(n_rows) % 900, "D")
    return X.round(4).assign(day=days, count=np.arange(n_rows) % 97, y=y)


def _register(n_rows: int) -> pd.DataFrame:
    """Mostly text. pandas leaves its times as text too, where `read_table` converts them."""
    rng = np.random.default_rng(0)
    seconds = pd.to_timedelta(rng.integers(10**8, size=n_rows), "s")
    columns = {
        "id": np.arange(n_rows),
        "name": [f"client {number}" for number in rng.integers(10**6, size=n_rows)],
        "town": rng.choice(["Bergen", "São Paulo", "Portland, OR", "Kraków"], n_rows),
        "joined": pd.Timestamp("2020-01-01") + seconds,
        "active": rng.random(n_rows) < 0.5,
        "spent": rng.lognormal(5, 1, n_rows).round(2),
        "score": rng.normal(size=n_rows),
    }
    return pd.DataFrame(columns)


def read_csv(n_rows: int, table: Callable[[int], pd.DataFrame] = _measurements) -> Race:
    folder = TemporaryDirectory()
    table(n_rows).to_csv(Path(folder.name, "table.csv"), index=False)
    return Race(
        lambda: sm.read_table(Path(folder.name, "table.csv"), quiet=True),
        "pandas.read_csv",
        lambda: pd.read_csv(Path(folder.name, "table.csv")),
    )


def compare() -> Race:
    from sklearn.model_selection import cross_validate

    X, y = mixed_table(500, 20)
    ours = partial(sm.compare, X.assign(y=y), "y", cache=False)
    return Race(ours, "cross_validate of HGB alone", partial(cross_validate, _trees(), X, y))


def recognizer(job: str, minutes: int = 0) -> Race:
    """On one core. A recording is the synthetic test words, a second apart, in car noise."""
    corpus = sm.datasets.load_synthetic_digits()
    model = sm.speech.WordRecognizer(n_jobs=1)
    if job == "fit":
        return Race(partial(model.fit, corpus.train))
    model.fit(corpus.train)
    noise = sm.datasets.load_noise("car")
    clips = [sm.speech.mix(wave, noise, 10, margin=0.5).wave for wave in corpus.test.waves]
    sound = clips[0]
    if minutes:
        sound = np.resize(np.concatenate(clips), minutes * 60 * sm.speech.RATE)
    return Race(partial(getattr(model, job), sound, sr=sm.speech.RATE))


def first_picture(corpus: str) -> Race:
    def python(code: str) -> Callable[[], Any]:
        return partial(subprocess.run, [sys.executable, "-c", code], check=True)

    code = f"from sparse_missing.explorers import DigitsExplorer as E; E(corpus={corpus!r}).set()"
    return Race(python(code), "importing its libraries", python(f"import {_LIBRARIES}"))


JOBS: dict[str, Callable[[], Race]] = {
    **{
        "sparse_encode: {0:,} × {2:,}, {1:,} atoms".format(*shape): partial(
            coding, peer_name, *shape
        )
        for peer_name, *shape in [
            ("SPAMS, by row", 1, 2000, 500),
            ("SPAMS, masked", 10_000, 200, 50),
            ("SPAMS, masked", 100_000, 200, 50),
            ("SPAMS, by row", 100, 27_000, 800),
        ]
    },
    "sparse_encode, Eq. 3: 200 × 500, 2,000 atoms": coding_within_epsilon,
    **{
        f"{estimator}, fit and predict: {n_rows:,} × {n_columns}": partial(
            fit_and_predict, estimator, n_rows, n_columns
        )
        for estimator in ("MaxEntClassifier", "SparseClassifier")
        for n_rows, n_columns in [(1000, 20), (10_000, 50), (30_000, 20), (100_000, 50)]
    },
    **{
        f"{estimator}, fit and predict: a survey, 60,000 × 24": partial(
            fit_and_predict, estimator, 60_000, 24, table=survey_table
        )
        for estimator in ("MaxEntClassifier", "SparseClassifier")
    },
    "MaxEntClassifier.fit: 10,000 × 20, 1,000 classes": partial(
        fit, 10_000, 20, 1000, with_peer=False
    ),
    "MaxEntClassifier.fit: 2,000 × 2,000": partial(fit, 2000, 2000),
    "MaxEntClassifier.predict: one row": partial(predict_one_row, "MaxEntClassifier"),
    "SparseClassifier.predict: one row": partial(predict_one_row, "SparseClassifier"),
    "MaxEntClassifier, contributions: 2,000 × 20": partial(contributions, "MaxEntClassifier"),
    "SparseClassifier, contributions: 2,000 × 20": partial(contributions, "SparseClassifier"),
    "SparseImputer: 1,000 × 20": partial(impute, 1000, 20),
    "SparseImputer: 10,000 × 50": partial(impute, 10_000, 50),
    "GIS on one core: 20 iterations on Mushroom": gis,
    **{f"read_table: {n:,} × 23": partial(read_csv, n) for n in (1000, 30_000, 300_000)},
    "read_table: 300,000 × 7, with quotes and times": partial(read_csv, 300_000, _register),
    "compare: 500 × 20, six methods, three rates": compare,
    "WordRecognizer.fit on one core: 1,080 words": partial(recognizer, "fit"),
    "WordRecognizer.predict: one clip": partial(recognizer, "predict"),
    "WordRecognizer.explain: one clip": partial(recognizer, "explain"),
    "WordRecognizer.transcribe on one core: 1 minute": partial(recognizer, "transcribe", 1),
    "WordRecognizer.transcribe on one core: 10 minutes": partial(recognizer, "transcribe", 10),
    "The first picture in a new process": partial(first_picture, "synthetic"),
    "The first picture in a new process, on FSDD": partial(first_picture, "FSDD"),
}
