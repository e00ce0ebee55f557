"""The default MaxEnt model: additive features and induced rules, with gaps integrated out."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_softmax, softmax

from ...runtime.progress import progress
from ...runtime.threads import count_threads, map_chunks, one_blas_thread
from ...solvers.maxent.loglinear import Problem, Weights, lbfgs
from ...solvers.maxent.rules import Inducer, Rules
from ...tables.binning import NO_VALUE, Bins
from ...tables.encoding import Cells
from ..calibration import Pool, random_gaps
from ..completion import Completer
from ..copies import Sample
from ..folds import deal_folds
from .gap_evidence import GapEvidence

_VARIANCES = (0.01, 0.04, 0.15, 0.6, 2.5, 10.0, 40.0)
_KNOTS, _SLOPE_SCALE = 5, 0.7
_TREES_PER_STEP, _MOST_STEPS = 10, 16
_FOLDS, _ONE_FOLD_ABOVE, _MOST_TUNING_ROWS = 3, 6_000, 30_000
_COPIES, _DRAWS = 3, 64
_HEATS = (0.7, 0.85, 1.0)
# The weights of the MaxEnt model, the mixtures, the pattern of gaps and the class priors.
_USUAL_POOL = np.array([[0.8, 0.7], [0.15, 0.25], [0.4, 0.4], [0.0, 0.0]])


class _Fit:
    """The model on one set of training rows, grown in steps so that held-out rows can stop it."""

    def __init__(
        self,
        bins: Bins,
        codes: np.ndarray,
        gaps: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        n_classes: int,
        rng: np.random.Generator,
    ) -> None:
        self.bins, self._rng = bins, rng
        self.completer = Completer(bins, codes, labels, n_classes, rng)
        self.gap_evidence = GapEvidence(gaps, labels, n_classes)
        self._log_priors = np.log((np.bincount(labels, minlength=n_classes) + 1e-3) / len(labels))
        self._basis = sparse.hstack([bins.hats(_KNOTS)[0], _SLOPE_SCALE * bins.slopes()], "csr")
        self._codes, rows, row_weights = self.complete(codes, labels)
        design = bins.features(self._codes, self._basis)
        self._problem = Problem(
            design, labels[rows], n_classes, row_weights=row_weights * weights[rows]
        )
        self.weights: Weights = self._problem.zeros()
        self.rules: list[Rules] = []

    def complete(
        self, codes: np.ndarray, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Multiple imputation: the completed copies, the row that each came from, its weight."""
        incomplete = (codes == NO_VALUE).any(axis=1)
        copies = np.where(incomplete, np.clip(1500 // (incomplete.sum() + 1), 1, _COPIES), 1)
        rows = np.repeat(np.arange(len(codes)), copies)
        filled = [
            self.completer.complete_at_random(codes[part], labels[part], self._rng)
            for part in np.array_split(rows, -(-len(rows) // 4096))
        ]
        return np.concatenate(filled), rows, 1 / copies[rows]

    def fit_weights(self, variance: float, start: Weights | None = None) -> None:
        self.weights = lbfgs(self._problem, variance, 60, 1e-3, start or self.weights)

    def grow(self) -> Rules:
        if not self.rules:
            problem = self._problem
            self._inducer = Inducer(
                self._codes,
                self.bins.ordered,
                problem.truth,
                problem.shares * problem.total,
                self.weights.scores(problem.design),
                self._rng,
            )
        self.rules.append(self._inducer.grow(_TREES_PER_STEP))
        return self.rules[-1]

    def forget_rows(self) -> None:
        for name in ("_codes", "_problem", "_inducer"):
            vars(self).pop(name, None)

    def complete_scores(self, columns: np.ndarray) -> np.ndarray:
        """The log-linear scores of complete rows, given as (n_columns, n_rows)."""
        by_bin = Weights(self._basis @ self.weights.features, self.weights.bias)
        scores = by_bin.scores(self.bins.one_hot(columns.T, np.float32))
        for rules in self.rules:
            rules.add_scores(columns, scores)
        return scores

    def evidence(self, codes: np.ndarray, gaps: np.ndarray, n_draws: int) -> np.ndarray:
        """The scores that the pool weighs: (4, n_classes, n_rows)."""
        observed = codes != NO_VALUE
        posterior, whole = self.completer.posterior(codes), observed.all(axis=1)
        averaged = np.empty((len(self._log_priors), len(codes)))
        for rows, count in ((whole, 1), (~whole, n_draws)):
            if rows.any():
                filled = self.completer.complete(codes[rows], posterior[:, rows], count)
                drawn = softmax(self.complete_scores(filled.reshape(len(filled), -1)), axis=0)
                averaged[:, rows] = drawn.reshape(len(drawn), -1, count).mean(axis=2)
        generative = self.completer.mixtures.classes(posterior)
        pattern = self.gap_evidence.scores(gaps, observed)
        priors = np.broadcast_to(self._log_priors[:, None], averaged.shape)
        return np.array([np.log(averaged + 1e-5), np.log(generative + 1e-4), pattern, priors])


class _Trial:
    """A fit without one fold, and the fold that judges it."""

    def __init__(self, fit: _Fit, codes: np.ndarray, gaps: np.ndarray, labels: np.ndarray) -> None:
        self.fit, self.codes, self.gaps, self.labels = fit, codes, gaps, labels
        filled, rows, self._row_weights = fit.complete(codes, labels)
        self._columns, self._true_cells = filled.T.copy(), (labels[rows], np.arange(len(rows)))

    def try_variance(self, variance: float) -> tuple[float, Weights]:
        self.fit.fit_weights(variance)
        self._scores = self.fit.complete_scores(self._columns)
        return self.loss(), self.fit.weights

    def settle(self, weights: Weights) -> None:
        self.fit.weights = weights
        self._scores = self.fit.complete_scores(self._columns)

    def try_more_rules(self) -> float:
        self.fit.grow().add_scores(self._columns, self._scores)
        return self.loss()

    def loss(self) -> float:
        """At the best of a few temperatures, since the pool will mend mere overconfidence."""
        logs = [log_softmax(self._scores * heat, axis=0)[self._true_cells] for heat in _HEATS]
        return float(-max(log @ self._row_weights for log in logs))


class MarginalModel:
    """p(class | observed cells) = the mean of the MaxEnt model over plausible completions."""

    def __init__(
        self,
        sample: Sample,
        n_levels: np.ndarray,
        n_classes: int,
        variance: float | None,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        cells, labels = sample.cells, sample.labels
        self._n_jobs, self._sizes = n_jobs, np.bincount(labels)
        self.bins = Bins(cells.values, n_levels, int(np.clip(10_000 // len(n_levels), 8, 64)))
        codes = self.bins.codes(cells.values)
        self._n_draws = _DRAWS if codes.size < 500_000 else _DRAWS // 4
        folds = deal_folds(
            labels, _FOLDS if len(labels) <= _ONE_FOLD_ABOVE else 5, rng, sample.groups
        )
        tuning = rng.random(len(labels)) < _MOST_TUNING_ROWS / len(labels)
        held_out = np.unique(folds[folds >= 0])[: _FOLDS if len(labels) <= _ONE_FOLD_ABOVE else 1]

        def fit_on(rows: np.ndarray | slice, rng: np.random.Generator) -> _Fit:
            return _Fit(
                self.bins,
                codes[rows],
                cells.gaps[rows],
                labels[rows],
                sample.weights[rows],
                n_classes,
                rng,
            )

        def start_trial(fold: int, rng: np.random.Generator) -> _Trial:
            rows = tuning & (folds == fold)
            fit = fit_on(tuning & (folds != fold), rng)
            return _Trial(fit, codes[rows], cells.gaps[rows], labels[rows])

        with one_blas_thread(), ThreadPoolExecutor(count_threads(n_jobs)) as pool:
            trials = list(pool.map(start_trial, held_out, rng.spawn(len(held_out))))
            self.variance = _choose_variance(trials, variance, pool.map)
            n_steps = _choose_steps(trials, pool.map)
            calibration = pool.submit(self._calibrate, trials, rng.spawn(1)[0])
            self.fit = fit_on(slice(None), rng)
            self.fit.fit_weights(self.variance, trials[0].fit.weights if trials else None)
            for _ in progress(range(round(n_steps * 1.2)), "Inducing rules"):
                self.fit.grow()
            self.pool = calibration.result()
        self.fit.forget_rows()
        self.weights = self.fit.weights

    def _calibrate(self, trials: list[_Trial], rng: np.random.Generator) -> Pool:
        scores, missing, labels = [], [], []
        for trial in trials:
            kept = rng.permutation(len(trial.labels))[: 2000 // len(trials)]
            codes, gaps = trial.codes[kept], trial.gaps[kept]
            for hidden in (np.zeros_like(gaps), random_gaps(gaps.shape, rng)):
                masked = np.where(hidden, np.uint8(NO_VALUE), codes)
                scores.append(self._evidence(trial.fit, masked, gaps | hidden, _DRAWS // 4))
                missing.append((masked == NO_VALUE).mean(axis=1))
                labels.append(trial.labels[kept])
        pool = Pool(_USUAL_POOL)
        return (
            pool.fit(np.dstack(scores), np.hstack(missing), np.hstack(labels)) if trials else pool
        )

    def _evidence(self, fit: _Fit, codes: np.ndarray, gaps: np.ndarray, draws: int) -> np.ndarray:
        def work(rows: slice) -> np.ndarray:
            return fit.evidence(codes[rows], gaps[rows], draws)

        most_rows = max(1_000_000 // (draws * (codes.shape[1] + len(fit.weights.bias))), 1)
        jobs = self._n_jobs if len(codes) > most_rows else 1
        return np.dstack(list(map_chunks(work, len(codes), most_rows, jobs, "Predicting")))

    def probabilities(self, cells: Cells) -> np.ndarray:
        codes = self.bins.codes(cells.values)
        evidence = self._evidence(self.fit, codes, cells.gaps, self._n_draws)
        pooled = self.pool(evidence, (codes == NO_VALUE).mean(axis=1))
        # One imaginary row of doubt: a small table cannot justify near certainty.
        return (self._sizes.sum() * pooled + self._sizes / self._sizes.sum()) / (
            self._sizes.sum() + 1
        )

    @property
    def completer(self) -> Completer:
        return self.fit.completer


def _choose_variance(trials: list[_Trial], given: float | None, each: Callable[..., Any]) -> float:
    """Weaken the prior until the held-out loss rises, and leave every trial at the best."""
    if not trials:
        return given or 1.0
    best = np.inf, 1.0, ()
    for variance in progress((given,) if given else _VARIANCES, "Choosing the prior"):
        losses, weights = zip(*each(_Trial.try_variance, trials, [variance] * _FOLDS), strict=True)
        if sum(losses) > best[0]:
            break
        best = sum(losses), variance, weights
    list(each(_Trial.settle, trials, best[2]))
    return best[1]


def _choose_steps(trials: list[_Trial], each: Callable[..., Any]) -> int:
    losses = [sum(trial.loss() for trial in trials)]
    for _ in progress(range(_MOST_STEPS), "Trying rules"):
        losses.append(sum(each(_Trial.try_more_rules, trials)))
        if np.argmin(losses) < len(losses) - 2:
            break
    n_steps = int(np.argmin(losses))
    for trial in trials:
        del trial.fit.rules[n_steps:]
    return n_steps
