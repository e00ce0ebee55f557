"""Choosing the default model's prior, rules and calibration, by the loss on held-out folds."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ...runtime.progress import progress
from ...runtime.threads import map_threads
from ...solvers.maxent.loglinear import Solution
from ...tables.binning import Bins
from ..calibration import Calibration
from .fold_fit import BinnedRows, FoldFit, fit_untuned_experts
from .marginal import PRIOR_WEIGHTS, CompleteModel, Experts
from .settings import Effort, MarginalSettings

Result = TypeVar("Result")

# Of a weight's Gaussian prior, from strong to weak in steps of about four.
_VARIANCES = (0.01, 0.04, 0.15, 0.6, 2.5, 10.0, 40.0)
# With no rows to judge by, that of a plain logistic regression.
_UNJUDGED_VARIANCE = 1.0
# A weaker prior must lower the held-out loss by this share: rules do better from a smoother start.
_LEAST_PRIOR_GAIN = 0.02
# L-BFGS stops well inside the weights' statistical error. Each prior starts from the last one's.
_TOLERANCE = 2e-3
_MOST_ITERATIONS = 60
# With many classes it gets fewer iterations: at most this many probabilities for each prior.
_MOST_PROBABILITIES = 50_000_000
_FEWEST_ITERATIONS = 8
TREES_PER_ROUND = 10
# No more rounds are tried once the last two together have lowered the held-out loss by less than
# this share of it, or by less than this many nats, which is no evidence at all.
_PATIENCE = 2
_LEAST_RULES_GAIN = 0.003
_LEAST_NATS = 0.5
# With fewer cells and class scores, threads spend longer waiting for the interpreter than working.
_FEWEST_THREADED_NUMBERS = 15_000
# Held-out rows that calibrate: plenty for a dozen weights.
_CALIBRATION_ROWS = 2_000
# Fewer with many classes, as each row has a score for every class from every expert.
_CALIBRATION_SCORES = 500_000


def _has_stalled(losses: list[float]) -> bool:
    if len(losses) <= _PATIENCE:
        return False
    before = min(losses[:-_PATIENCE])
    return before - min(losses[-_PATIENCE:]) < max(_LEAST_RULES_GAIN * before, _LEAST_NATS)


class Search:
    """The folds' fits take each step together, and their summed held-out loss decides on it."""

    def __init__(
        self,
        bins: Bins,
        rows: BinnedRows,
        held_out: list[np.ndarray],
        effort: Effort,
        settings: MarginalSettings,
        rng: np.random.Generator,
    ) -> None:
        self._settings = settings
        self._effort = effort
        n_classes = rows.labels.max() + 1
        n_numbers = len(rows.labels) * (len(rows.columns) + n_classes)
        self._n_jobs = settings.n_jobs if n_numbers >= _FEWEST_THREADED_NUMBERS else 1
        affordable = _MOST_PROBABILITIES // (len(rows.labels) * n_classes)
        self._max_iter = settings.max_iter or int(
            np.clip(affordable, _FEWEST_ITERATIONS, _MOST_ITERATIONS)
        )
        self._has_judges = held_out[0].any()
        rngs = rng.spawn(len(held_out))

        def start(place: int) -> FoldFit:
            training = rows.take(np.flatnonzero(~held_out[place]))
            judges = rows.take(np.flatnonzero(held_out[place]))
            most_voters = effort.most_voters(bins)
            experts = fit_untuned_experts(bins, training, n_classes, most_voters, rngs[place])
            return FoldFit(bins, training, judges, experts, rngs[place])

        self._fits = map_threads(start, range(len(held_out)), self._n_jobs, "Completing rows")

    @property
    def first_experts(self) -> Experts:
        return self._fits[0].experts

    def choose_prior(self) -> bool:
        """Weaken the prior until the held-out loss rises. Gives whether the best fit converged."""
        given = self._settings.prior_variance
        if given is None and not self._has_judges:
            given = _UNJUDGED_VARIANCE
        best_loss = np.inf
        best: dict[FoldFit, Solution] = {}
        for variance in progress(_VARIANCES if given is None else (given,), "Choosing the prior"):
            solutions = self._fit_additive(variance)
            loss = sum(fit.held_out_loss() for fit in self._fits)
            if loss > (1 - _LEAST_PRIOR_GAIN) * best_loss:
                break
            best_loss = loss
            best = dict(zip(self._fits, solutions, strict=True))
        self._each(lambda fit: fit.keep_additive(best[fit].weights))
        return all(solution.converged for solution in best.values())

    def choose_rounds(self) -> tuple[int, bool]:
        """The rounds of rules with the least held-out loss, and whether more would not help."""

        def loss_after_round(fit: FoldFit) -> float:
            fit.grow(TREES_PER_ROUND)
            return fit.held_out_loss()

        most_rounds = self._effort.most_rounds
        if self._settings.max_iter is not None:
            most_rounds = self._settings.max_iter - 1  # the additive fit is the first iteration
        losses = [sum(fit.held_out_loss() for fit in self._fits)]
        for _ in progress(range(most_rounds), "Inducing rules"):
            losses.append(sum(self._each(loss_after_round)))
            if _has_stalled(losses):
                return int(np.argmin(losses)), True
        return int(np.argmin(losses)), False

    def models(self, n_rounds: int) -> tuple[CompleteModel, ...]:
        return tuple(fit.model(n_rounds * TREES_PER_ROUND) for fit in self._fits)

    def calibrate(self, models: tuple[CompleteModel, ...]) -> Calibration:
        calibration = Calibration(PRIOR_WEIGHTS)
        if not self._has_judges:
            return calibration
        model_of = dict(zip(self._fits, models, strict=True))
        n_classes = len(self.first_experts.priors)
        most_rows = min(_CALIBRATION_ROWS, _CALIBRATION_SCORES // n_classes) // len(models)
        parts = self._each(
            lambda fit: fit.score_held_out(model_of[fit], most_rows, self._effort.n_draws)
        )
        return calibration.fit(
            scores=np.dstack([part.scores for part in parts]),
            missing=np.concatenate([part.missing for part in parts]),
            labels=np.concatenate([part.labels for part in parts]),
            weights=np.concatenate([part.weights for part in parts]),
        )

    def _fit_additive(self, variance: float) -> list[Solution]:
        tol = _TOLERANCE if self._settings.tol is None else self._settings.tol
        return self._each(lambda fit: fit.fit_additive(variance, self._max_iter, tol))

    def _each(self, step: Callable[[FoldFit], Result]) -> list[Result]:
        return map_threads(step, self._fits, self._n_jobs, "Fitting the folds")
