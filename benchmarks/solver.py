"""`sparse_encode` on masked words beside SPAMS and LARS, and beside the floor of its design."""

import os
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import spams
from conditions import arguments, noises, trials
from joblib import cpu_count
from sklearn.linear_model import LassoLars

from sparse_missing import datasets, sparse_encode, speech

Solver = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
THREADS = cpu_count()


def ours(X: np.ndarray, atoms: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return sparse_encode(X, atoms, alpha=alpha).coef.toarray()


def spams_masked(X: np.ndarray, atoms: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """It has one penalty, times the share observed, so the rows are rescaled to fit that."""
    known = np.isfinite(X)
    factors = known.mean(axis=1) / alpha
    codes = spams.lassoMask(
        np.where(known, X, 0).T * factors, atoms.T, known.T, lambda1=1.0, mode=2, numThreads=THREADS
    )
    return (codes.toarray() / factors).T


def _spams_one(x: np.ndarray, design: np.ndarray, alpha: float) -> np.ndarray:
    return spams.lasso(
        x.reshape(-1, 1, order="F"), D=design, lambda1=alpha, mode=2, numThreads=1
    ).toarray()[:, 0]


def _lars_one(x: np.ndarray, design: np.ndarray, alpha: float) -> np.ndarray:
    return (
        LassoLars(alpha / len(x), fit_intercept=False, precompute=False, fit_path=False)
        .fit(design, x)
        .coef_.ravel()
    )


def _each_row(
    solve: Callable[..., np.ndarray], X: np.ndarray, atoms: np.ndarray, alpha: np.ndarray
) -> np.ndarray:
    def run(row: int) -> np.ndarray:
        known = np.isfinite(X[row])
        return solve(X[row, known], np.compress(known, atoms, axis=1).T, alpha[row])

    with ThreadPoolExecutor(THREADS) as threads:
        return np.array([*threads.map(run, range(len(X)))])


spams_by_row = partial(_each_row, _spams_one)
PEERS: dict[str, Solver] = {
    "SPAMS, masked": spams_masked,
    "SPAMS, by row": spams_by_row,
    "LassoLars": partial(_each_row, _lars_one),
}


def penalties(X: np.ndarray, atoms: np.ndarray, sparsity: float) -> np.ndarray:
    return sparsity * abs(np.nan_to_num(X) @ atoms.T).max(axis=1)


def race(X: np.ndarray, atoms: np.ndarray, sparsity: float) -> dict[str, float | str]:
    alpha, times, objectives = penalties(X, atoms, sparsity), {}, {}
    for name, solve in ({"ours": ours} | PEERS).items():
        start = timeit.default_timer()
        coef = solve(X, atoms, alpha)
        times[name] = timeit.default_timer() - start
        objectives[name] = np.nansum((X - coef @ atoms) ** 2, axis=1) / 2 + alpha * abs(coef).sum(
            axis=1
        )
    excess = (objectives["ours"] / np.min([*objectives.values()], axis=0)).max() - 1
    peer = min(PEERS, key=times.__getitem__)
    single, tiles = np.nan_to_num(X).astype("f"), atoms.astype("f").T
    runs = (
        partial(ours, X, atoms, alpha),
        partial(PEERS[peer], X, atoms, alpha),
        lambda: single @ tiles,
    )
    own, theirs, one_pass = (min(timeit.repeat(run, number=1, repeat=3)) for run in runs)
    return {
        "missing, %": round(100 * np.isnan(X).mean()),
        "sparsity": sparsity,
        "ms a row": round(1e3 * own / len(X), 2),
        "fastest peer": peer,
        "times faster": round(theirs / own, 1),
        "float32 passes": round(own / one_pass, 1),
        "objective excess": f"{excess:.0e}",
    }


if __name__ == "__main__":
    chosen = arguments(__doc__, ["fsdd", "synthetic"])
    noise = noises(chosen.data)["crowded-bar"]
    for name in chosen.only:
        corpus = datasets.load_fsdd() if name == "fsdd" else datasets.load_synthetic_digits()
        atoms = np.array([speech.log_mel(wave).ravel() for wave in corpus.train.waves])
        atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
        results = []
        for snr, sparsity in [(np.inf, 0.01), (15, 0.01), (5, 0.01), (-5, 0.01), (5, 0.001)]:
            rows = [
                speech.observe(mixture).masked.ravel()
                for mixture in trials(corpus.test, noise, snr)
            ]
            results.append(race(np.array(rows), atoms, sparsity))
        print(
            f"{name}, {THREADS} of {os.cpu_count()} cores",
            pd.DataFrame(results).to_string(index=False),
            sep="\n",
            flush=True,
        )
