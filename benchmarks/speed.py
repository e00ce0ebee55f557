"""The time and memory of every function, estimator, slider and notebook, on generated inputs."""

import argparse
import io
import itertools
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from tempfile import TemporaryDirectory
from typing import Any

import librosa
import nbformat
import numpy as np
import pandas as pd
import solver
import spams
from measure import Case, report
from nbclient import NotebookClient
from nltk.classify import MaxentClassifier
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import KNNImputer
from sklearn.model_selection import cross_validate

import sparse_missing as sm
from sparse_missing import datasets, explorers, speech, studies, tables


def _signals(n_rows: int, n_atoms: int, n_features: int) -> tuple[np.ndarray, np.ndarray]:
    """Noisy mixes of five correlated atoms, with half of the cells missing."""
    rng = np.random.default_rng(0)
    atoms = rng.normal(size=(n_atoms, 20)) @ rng.normal(size=(20, n_features))
    atoms += 2 * rng.normal(size=atoms.shape)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    rows = sum(atoms[rng.integers(n_atoms, size=n_rows)] for _ in range(5))
    rows += rng.normal(size=rows.shape) / 5 / np.sqrt(n_features)
    return np.where(rng.random(rows.shape) < 0.5, np.nan, rows), atoms


def coding() -> Iterator[Case]:
    for shape in [
        (1, 2000, 500),
        (10_000, 200, 50),
        (100_000, 200, 50),
        (100, 27_000, 800),
        (50, 1000, 10_000),
    ]:
        X, atoms = _signals(*shape)
        alpha, few = solver.penalties(X, atoms, 0.05), min(len(X), 10_000)
        peer, name = (
            (solver.spams_masked, "SPAMS, masked")
            if len(X) > 100
            else (solver.spams_by_row, "SPAMS, by row")
        )
        label = "sparse_encode: {:,} rows, {:,} atoms, {:,} features".format(*shape)
        yield Case(
            label,
            partial(sm.sparse_encode, X, atoms, alpha=alpha),
            name,
            partial(peer, X[:few], atoms, alpha[:few]),
            few / len(X),
        )
    X, atoms = _signals(200, 2000, 500)
    alpha, weights = (
        solver.penalties(X, atoms, 0.05),
        np.random.default_rng(0).uniform(0.1, 1, X.shape),
    )
    encode, known = partial(sm.sparse_encode, X, atoms), np.isfinite(X)

    def by_row(roots: np.ndarray, penalty: np.ndarray, mode: int) -> None:
        for x, seen, root, value in zip(X, known, roots, penalty, strict=True):
            design = np.asfortranarray((atoms[:, seen] * root[seen]).T)
            spams.lasso(
                np.asfortranarray((x * root)[seen, None]), D=design, lambda1=value, mode=mode
            )

    yield Case(
        "Eq. 3: 200 rows, 2,000 atoms, 500 features",
        partial(encode, epsilon=0.2),
        "SPAMS, by row",
        partial(by_row, known, np.full(200, 0.04), 1),
    )
    yield Case(
        "the same, soft mask",
        partial(encode, alpha=alpha, weights=weights),
        "SPAMS, by row",
        partial(by_row, weights**0.5, alpha, 2),
    )
    yield Case(
        "the same, bounds",
        partial(encode, alpha=alpha, upper=0.05),
        "SPAMS, with no bounds",
        partial(solver.spams_by_row, X, atoms, alpha),
    )


def _table(n_rows: int, n_columns: int, n_classes: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Three columns in ten are categories, and 30% of the cells are missing."""
    values, y = make_classification(
        n_rows, n_columns, n_informative=10, n_classes=n_classes, random_state=0
    )
    X = pd.DataFrame(values).add_prefix("x")
    for name in X.columns[: n_columns * 3 // 10]:
        X[name] = pd.qcut(X[name], 5, labels=list("abcde"))
    return X.mask(np.random.default_rng(0).random(X.shape) < 0.3), y


def estimators() -> Iterator[Case]:
    for shape in [(1000, 20, 2), (10_000, 50, 2), (100_000, 50, 2), (300, 1000, 2), (5000, 20, 50)]:
        X, y = _table(*shape)
        size, trees = "{:,} × {:,}, {} classes".format(*shape), HistGradientBoostingClassifier()
        for model in (sm.MaxEntClassifier(), sm.SparseClassifier()):
            name = type(model).__name__
            yield Case(
                f"{name}.fit: {size}",
                partial(model.fit, X, y),
                "HistGradientBoosting",
                partial(trees.fit, X, y),
            )
            for rows, what in [(X, "all rows"), (X[:1], "one row")][: 1 + (len(X) == 1000)]:
                yield Case(
                    f"{name}.predict: {what}",
                    partial(model.predict, rows),
                    "HistGradientBoosting",
                    partial(trees.predict, rows),
                )
            if len(X) == 1000:
                yield Case(
                    f"{name}.explain: one row",
                    lambda model=model, row=X[:1]: model.explain(row).contributions,
                )
                yield Case(f"{name}.next_cell: one row", partial(model.next_cell, X[:1]))
        if shape[2] == 2:
            coded, few = pd.get_dummies(X, dtype=float), min(len(X), 300)
            peer = partial(KNNImputer().fit(coded).transform, coded[:few])
            yield Case(
                f"SparseImputer.fit_transform: {len(X):,} × {shape[1]:,}",
                partial(sm.SparseImputer().fit_transform, X),
                "KNNImputer",
                peer,
                few / len(X),
            )


def zhao() -> Iterator[Case]:
    frame = datasets.load_mushroom().head(6000)
    X, y = frame.drop(columns="class"), frame["class"]
    examples = [
        (row.dropna().to_dict(), label) for (_, row), label in zip(X.iterrows(), y, strict=True)
    ]
    model = sm.MaxEntClassifier("gis", compensation="global", max_iter=20, tol=0)
    peer = partial(
        MaxentClassifier.train, examples, "GIS", trace=0, max_iter=21
    )  # it counts from 1
    yield Case("GIS fit: 20 iterations on Mushroom", partial(model.fit, X, y), "NLTK", peer)
    yield Case("training_set_study: 16 sets, all methods", studies.training_set_study)
    yield Case("edr_curve: one seed", studies.edr_curve)


def functions() -> Iterator[Case]:
    for n_rows in (1000, 100_000):
        X, y = _table(n_rows, 50, 2)
        text = X.round(4).to_csv(index=False).encode()
        yield Case(
            f"read_table: {n_rows:,} × 50",
            lambda text=text: sm.read_table(io.BytesIO(text), quiet=True),
            "pandas.read_csv",
            lambda text=text: pd.read_csv(io.BytesIO(text)),
        )
    yield Case("remove_cells: 100,000 × 50", partial(tables.remove_cells, X, 0.3))
    X, y = _table(500, 20, 2)
    compare = partial(sm.compare, X.assign(y=y), "y", cache=False)
    yield Case(
        "compare: 500 × 20, five methods",
        compare,
        "cross_validate, one method",
        partial(cross_validate, HistGradientBoostingClassifier(), X, y),
    )
    corpus, noise = datasets.load_synthetic_digits(), datasets.load_noise("car")
    wave = corpus.waves[0]
    peer = partial(
        librosa.feature.melspectrogram, y=wave, sr=8000, n_fft=256, hop_length=80, n_mels=23
    )
    yield Case("log_mel: one word", partial(speech.log_mel, wave), "librosa", peer)
    yield Case("mix and observe: one word", lambda: speech.observe(speech.mix(wave, noise, 0)))
    recognizer, clip = speech.WordRecognizer(), speech.mix(wave, noise, 0).wave
    yield Case("WordRecognizer.fit: 1,080 words", partial(recognizer.fit, corpus.train))
    yield Case("WordRecognizer.predict: one clip", partial(recognizer.predict, [clip], 8000))
    yield Case("WordRecognizer.explain: one clip", partial(recognizer.explain, clip, 8000))
    first = "from sparse_missing.explorers import DigitsExplorer; DigitsExplorer().set()"
    for name, code in [
        ("import sparse_missing", "import sparse_missing"),
        ("the first picture", first),
    ]:
        yield Case(
            f"a new Python, then {name}",
            partial(subprocess.run, [sys.executable, "-c", code], check=True),
        )


def _drag(control: Any) -> float:
    """The median milliseconds of twenty moves along the middle of the slider."""
    places, times = (
        np.linspace(getattr(control, "min", 0), getattr(control, "max", 1), 26)[3:-3].round(2),
        [],
    )
    for value in control.base**places if hasattr(control, "base") else places:
        start, before = time.perf_counter(), control.value
        control.value = value
        times += [time.perf_counter() - start] * (control.value != before)
    return 1e3 * float(np.median(times))


def sliders(corpus: str) -> Iterator[str]:
    builders = {
        f"digits, {corpus}": partial(explorers.DigitsExplorer, corpus=corpus),
        f"digits, {corpus}, no oracle": partial(
            explorers.DigitsExplorer, corpus=corpus, mask="no oracle"
        ),
        "recovery": explorers.RecoveryExplorer,
        "maximum entropy": explorers.MaxEntExplorer,
        "recordings": explorers.RecordingsExplorer,
        "table, penguins": sm.explore,
        "table, Mushroom": partial(sm.explore, datasets.load_mushroom()),
    }
    for name, build in builders.items():
        explorer, times = build().set(), []
        for key, control in explorer.controls.items():
            if hasattr(control, "orientation"):
                times.append(f"{key} {_drag(control):.0f}")
                explorer.set()
        explorer.close()
        yield f"| {name} | {', '.join(times)} |"


def notebooks() -> Iterator[str]:
    for path in sorted(files("sparse_missing.notebooks").iterdir(), key=str):
        if path.name.endswith(".ipynb"):
            with TemporaryDirectory() as folder:
                # The study would otherwise come from its cache.
                text = path.read_text("utf-8").replace(
                    "speech_study(quick,", "speech_study(quick, cache=False,"
                )
                start = time.perf_counter()
                NotebookClient(nbformat.reads(text, 4)).execute(cwd=folder)
                yield f"| {path.name} | {time.perf_counter() - start:.0f} s |"


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (coding, estimators, zhao, functions)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[*jobs, "sliders", "notebooks"])
    parser.add_argument("--corpus", choices=["synthetic", "FSDD"], default="synthetic")
    chosen = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Job | ms | MB | Peer | Times faster |")
    others = {"sliders": partial(sliders, chosen.corpus), "notebooks": notebooks}
    parts = (map(report, jobs[part]()) if part in jobs else others[part]() for part in chosen.only)
    for line in itertools.chain.from_iterable(parts):
        print(line, flush=True)
