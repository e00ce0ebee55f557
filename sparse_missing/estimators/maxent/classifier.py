"""Maximum entropy classification of rows with gaps."""

import warnings
from typing import Any, Self

import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from ...tables.binning import Bins
from ..base import all_or_nothing
from ..classifier import TableClassifier
from .compensated import COMPENSATIONS, NUMBER_BINS, CompensatedModel
from .marginal import MarginalModel


class MaxEntClassifier(TableClassifier):
    """p(class | row) = exp(sum of weight * feature) / Z, for mixed tables with gaps.

    By default the features are smooth functions of each column and induced conjunctions. The
    prior is chosen by cross-validation, gaps are integrated out, and the probabilities are
    calibrated. Naming a `compensation`, or `solver="gis"`, gives the model of Zhao et al.

    Parameters
    ----------
    solver : {"lbfgs", "gis"}
        L-BFGS with a Gaussian prior and a free bias, or generalised iterative scaling.
    compensation : {"auto", None, "global", "per_attribute", "hybrid"}
        "global" is the paper's C1 and "per_attribute" its C2. "hybrid" is C2 for attributes whose
        AIE is above `aie_threshold` and C1 for the rest. With GIS, "auto" is C2.
    stop : {"convergence", "accuracy"}
        GIS stops when every feature's expectation is within `tol` of the data's, or, as in the
        paper, when training accuracy no longer rises.
    features : {"seen", "all"}
        The paper's model has the (value, class) pairs seen in training, or the full grid.
    prior_variance : float or None
        Of each weight, for L-BFGS. None chooses it for the default model, and is 1 otherwise.
    max_iter, tol
        For the paper's model.
    class_weight : dict, "balanced" or None
        Multiplies each class's probability.

    Attributes
    ----------
    n_iter_, history_
        The number of iterations, and each one's training accuracy, log-likelihood and largest
        difference between a feature's expectation under the model and in the data.
    left_out_, n_unlabelled_
        Unused columns with the reason for each, and the number of rows without a label.

    Examples
    --------
    >>> X = [["red", 1.0], ["red", None], ["blue", 5.0], [None, 6.0]] * 5
    >>> model = MaxEntClassifier().fit(X, ["low", "low", "high", "high"] * 5)
    >>> model.predict([["blue", None], [None, 1.2]]).tolist()
    ['high', 'low']
    """

    def __init__(
        self,
        solver: str = "lbfgs",
        *,
        compensation: str | None = "auto",
        stop: str = "convergence",
        aie_threshold: float = 0.014,
        features: str = "seen",
        prior_variance: float | None = None,
        max_iter: int = 10_000,
        tol: float = 1e-5,
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.solver, self.compensation, self.stop = solver, compensation, stop
        self.aie_threshold, self.features = aie_threshold, features
        self.prior_variance, self.max_iter, self.tol = prior_variance, max_iter, tol
        self.class_weight, self.random_state, self.n_jobs = class_weight, random_state, n_jobs

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        self._check_parameters()
        default = self.solver == "lbfgs" and self.compensation == "auto"
        # The paper counts a constant attribute in k, and GIS has no other bias.
        sample = self._read_training(X, y, sample_weight, groups, self.solver == "gis")
        cells, labels = sample.cells, sample.labels
        n_levels, n_classes = self.encoder_.n_levels, len(self.classes_)
        model: Any = None
        if len(n_levels) and n_classes > 1 and default:
            model = MarginalModel(
                sample, n_levels, n_classes, self.prior_variance, self._rng(), self.n_jobs
            )
        elif len(n_levels) and n_classes > 1:
            bins = Bins(cells.values, n_levels, NUMBER_BINS)
            model = CompensatedModel(
                bins,
                bins.codes(cells.values),
                labels,
                n_classes,
                "per_attribute" if self.compensation == "auto" else self.compensation,
                self.aie_threshold,
                self.features == "all",
                sample.weights * sample.unit,
            )
            model.fit(self.solver, self.stop, self.prior_variance or 1.0, self.max_iter, self.tol)
            if not model.weights.converged:
                self._warn_unconverged(model.weights.history[-1][2])
        self.model_, history = model, model.weights.history if model else []
        self.n_iter_ = max(len(history), 1)
        self.history_ = pd.DataFrame(
            history,
            pd.RangeIndex(1, len(history) + 1, name="iteration"),
            ["accuracy", "log_likelihood", "expectation_error"],
        )
        return self

    @property
    def compensating_weights_(self) -> pd.DataFrame:
        """In the paper's model, what a gap in each attribute adds to each class's score."""
        if not isinstance(self.model_, CompensatedModel):
            raise AttributeError("Only the paper's model has compensating weights.")
        return pd.DataFrame(self.model_.gap_weights(), self.encoder_.used_names, self.classes_)

    def _check_parameters(self) -> None:
        self._check_choice("solver", "lbfgs", "gis")
        self._check_choice("compensation", "auto", "none", *COMPENSATIONS)
        self._check_choice("stop", "convergence", "accuracy")
        self._check_choice("features", "seen", "all")
        self._check_number("prior_variance", 1e-12, float("inf"), None)
        self._check_number("aie_threshold", 0)
        self._check_number("max_iter", 1)
        self._check_number("tol", 0)
        if self.stop == "accuracy" and self.solver != "gis":
            raise ValueError('stop="accuracy" is the rule for GIS: add solver="gis".')

    def _warn_unconverged(self, error: float) -> None:
        warnings.warn(
            f"Not converged in {self.max_iter} iterations: an expectation is still {error:.1e} "
            'off. On separable data GIS never converges; use stop="accuracy", solver="lbfgs" or '
            "a larger max_iter or tol.",
            ConvergenceWarning,
            stacklevel=3,
        )
