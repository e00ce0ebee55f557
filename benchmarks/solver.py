"""`sparse_encode` on masked words, beside SPAMS and LARS on the same cores."""

import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import spams
from conditions import arabic_commands, arguments, noises, trials
from joblib import cpu_count

from sparse_missing import datasets, sparse_encode, speech

Solver = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
THREADS = cpu_count()
CONDITIONS = [(np.inf, 0.01), (15, 0.01), (5, 0.01), (-5, 0.01), (5, 0.001)]  # SNR and sparsity
_N_ROWS = 300
_FEW_ATOMS = 200
_SPAMS_CONSTRAINED = 1
_SPAMS_PENALISED = 2


def ours(X: np.ndarray, atoms: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return sparse_encode(X, atoms, alpha=alpha).coef.toarray()


def spams_masked(X: np.ndarray, atoms: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """It has one penalty, times the share observed, so the rows are rescaled to fit that."""
    known = np.isfinite(X)
    factors = known.mean(axis=1) / alpha
    signals = np.where(known, X, 0).T * factors
    codes = spams.lassoMask(
        signals, atoms.T, known.T, lambda1=1.0, mode=_SPAMS_PENALISED, numThreads=THREADS
    )
    return (codes.toarray() / factors).T


def _spams_one(mode: int, x: np.ndarray, design: np.ndarray, level: float) -> np.ndarray:
    signal = x.reshape(-1, 1, order="F")
    return spams.lasso(signal, D=design, lambda1=level, mode=mode, numThreads=1).toarray()[:, 0]


def _lars_one(x: np.ndarray, design: np.ndarray, alpha: float) -> np.ndarray:
    from sklearn.linear_model import LassoLars

    model = LassoLars(alpha / len(x), fit_intercept=False, precompute=False, fit_path=False)
    return model.fit(design, x).coef_.ravel()


def _each_row(
    solve: Callable[..., np.ndarray], X: np.ndarray, atoms: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    def run(row: int) -> np.ndarray:
        known = np.isfinite(X[row])
        return solve(X[row, known], np.compress(known, atoms, axis=1).T, levels[row])

    with ThreadPoolExecutor(THREADS) as threads:
        return np.array([*threads.map(run, range(len(X)))])


def spams_within(X: np.ndarray, atoms: np.ndarray, epsilon: np.ndarray) -> np.ndarray:
    return _each_row(partial(_spams_one, _SPAMS_CONSTRAINED), X, atoms, epsilon**2)


PEERS: dict[str, Solver] = {
    "SPAMS, masked": spams_masked,
    "SPAMS, by row": partial(_each_row, partial(_spams_one, _SPAMS_PENALISED)),
    "LassoLars": partial(_each_row, _lars_one),
}


def penalties(X: np.ndarray, atoms: np.ndarray, sparsity: float) -> np.ndarray:
    return sparsity * abs(np.nan_to_num(X) @ atoms.T).max(axis=1)


def race(X: np.ndarray, atoms: np.ndarray, sparsity: float) -> dict[str, float | str]:
    """Every solver runs once; then ours and the fastest peer take their best of three."""
    alpha = penalties(X, atoms, sparsity)
    solvers = {"ours": ours} | PEERS
    times = {}
    objectives = {}
    for name, solve in solvers.items():
        start = timeit.default_timer()
        coef = solve(X, atoms, alpha)
        times[name] = timeit.default_timer() - start
        squared_residuals = np.nansum((X - coef @ atoms) ** 2, axis=1)
        objectives[name] = squared_residuals / 2 + alpha * abs(coef).sum(axis=1)
    peer = min(PEERS, key=times.__getitem__)
    for name in (peer, "ours"):
        run = partial(solvers[name], X, atoms, alpha)
        times[name] = min(timeit.repeat(run, number=1, repeat=3))
    excess = (objectives["ours"] / np.min([*objectives.values()], axis=0)).max() - 1
    return {
        "missing, %": round(100 * np.isnan(X).mean()),
        "sparsity": sparsity,
        "ms a row": round(1e3 * times["ours"] / len(X), 2),
        "fastest peer": peer,
        "times faster": round(times[peer] / times["ours"], 1),
        "objective excess": f"{excess:.0e}",
    }


def measure(train: speech.Corpus, test: speech.Corpus, noise: np.ndarray) -> pd.DataFrame:
    atoms = np.array([speech.log_mel(wave).ravel() for wave in train.waves])
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    test = test.subset(np.linspace(0, len(test) - 1, _N_ROWS).astype(int))
    results = []
    for snr_db, sparsity in CONDITIONS:
        rows = [speech.observe(mixture).masked.ravel() for mixture in trials(test, noise, snr_db)]
        results.append(race(np.array(rows), atoms, sparsity))
    return pd.DataFrame(results)


if __name__ == "__main__":
    chosen = arguments(__doc__, ["fsdd", "commands", "synthetic", "few"])
    for name in chosen.only:
        if name in ("commands", "few"):
            corpus = arabic_commands(chosen.data)
            train, test = corpus.subset(corpus.takes < 3), corpus.subset(corpus.takes == 3)
        else:
            corpus = datasets.load_fsdd() if name == "fsdd" else datasets.load_synthetic_digits()
            train, test = corpus.train, corpus.test
        if name == "few":
            train = train.subset(np.linspace(0, len(train) - 1, _FEW_ATOMS).astype(int))
        table = measure(train, test, noises(chosen.data)["crowded-bar"])
        print(f"{name}, {len(train):,} atoms, {THREADS} threads")
        print(table.to_string(index=False), flush=True)
