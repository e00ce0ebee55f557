"""Maximum entropy classification of rows with gaps."""

from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from ...runtime.notices import warn
from ...tables.binning import Bins
from ..base import all_or_nothing
from ..classifier import TableClassifier
from ..completion import FEW_DRAWS
from ..copies import Sample
from ..explanation import Predict
from .fitting import MarginalFit, fit_marginal_model
from .marginal import MarginalModel
from .paper import (
    AIE_THRESHOLD,
    COMPENSATIONS,
    NUMBER_BINS,
    PaperModel,
    PaperSettings,
    fit_paper_model,
    history_frame,
)
from .settings import MarginalSettings

# Below this, the prior's precision swamps single precision.
_LEAST_VARIANCE = 1e-12


class MaxEntClassifier(TableClassifier):
    """p(class | row) = exp(sum of weight * feature) / Z, for mixed tables with gaps.

    By default the features are smooth functions of each column and induced conjunctions. The
    prior is chosen by cross-validation, gaps are integrated out, and the probabilities are
    calibrated. Naming a `compensation`, or `solver="gis"`, gives the model of Zhao et al.
    A parameter that the chosen model would ignore is refused.

    Parameters
    ----------
    solver : {"lbfgs", "gis"}
        L-BFGS with a Gaussian prior and a free bias, or generalised iterative scaling.
    compensation : {"auto", None, "global", "per_attribute", "hybrid"}
        "global" is the paper's C1 and "per_attribute" its C2. With GIS, "auto" is C2.
    stop : {"convergence", "accuracy"}
        GIS stops when every feature's expectation is within `tol` of the data's, or, as in the
        paper, when training accuracy no longer rises.
    aie_threshold : float
        The hybrid is C2 for attributes whose observed cells have a higher AIE, and C1 for the rest.
    features : {"seen", "all"}
        The paper's model has the (value, class) pairs seen in training, or the full grid.
    prior_variance : float or None
        Of each weight, for L-BFGS. None chooses it for the default model, and is 1 otherwise.
    max_iter : int or None
        The most iterations of the solver; None is 10,000 for the paper's model. In the default
        model it limits both L-BFGS and `n_iter_`, and None sets limits by the table's size.
    tol : float or None
        The gradient at which the solver stops. None is 0.002 for the default model, or else 1e-5.
    class_weight : dict, "balanced" or None
        Multiplies each class's probability.

    Attributes
    ----------
    n_iter_, history_
        The number of iterations, and after each the model's training accuracy, log-likelihood and
        largest difference between a feature's expectation under the model and in the data. The
        default model's first iteration is its additive fit, and each later one a round of rules.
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
        aie_threshold: float = AIE_THRESHOLD,
        features: str = "seen",
        prior_variance: float | None = None,
        max_iter: int | None = None,
        tol: float | None = None,
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.solver = solver
        self.compensation = compensation
        self.stop = stop
        self.aie_threshold = aie_threshold
        self.features = features
        self.prior_variance = prior_variance
        self.max_iter = max_iter
        self.tol = tol
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """A row of weight 2 counts as two copies. Rows of one group are held out together."""
        self._check_parameters()
        # The paper counts a constant attribute in k, and GIS has no other bias.
        sample = self._read_training(X, y, sample_weight, groups, self.solver == "gis")
        self.model_ = None
        self.n_iter_ = 1
        self.marginal_fit_: MarginalFit | None = None
        if len(self.encoder_.used) and len(self.classes_) > 1:
            self.model_ = self._fit_default(sample) if self._is_default else self._fit_paper(sample)
        return self

    @property
    def history_(self) -> pd.DataFrame:
        check_is_fitted(self, "model_")
        if isinstance(self.model_, PaperModel):
            return self.model_.history
        return history_frame([] if self.marginal_fit_ is None else self.marginal_fit_.history)

    @property
    def compensating_weights_(self) -> pd.DataFrame:
        """In the paper's model, what a gap in each attribute adds to each class's score."""
        if not isinstance(self.model_, PaperModel):
            raise AttributeError("Only the paper's model has compensating weights.")
        return pd.DataFrame(self.model_.gap_weights, self.encoder_.used_names, self.classes_)

    @property
    def _is_default(self) -> bool:
        return self.solver == "lbfgs" and self.compensation == "auto"

    def _fit_default(self, sample: Sample) -> MarginalModel:
        max_iter = None if self.max_iter is None else int(self.max_iter)
        settings = MarginalSettings(self.prior_variance, max_iter, self.tol, self.n_jobs)
        fit = fit_marginal_model(sample, self.encoder_.n_levels, settings, self._rng())
        self.marginal_fit_ = fit
        self.n_iter_ = fit.n_rounds + 1
        if not fit.converged:
            message = f"Not converged in {max_iter} iterations. Raise max_iter, or omit it."
            warn(message, ConvergenceWarning)
        return fit.model

    def _fit_paper(self, sample: Sample) -> PaperModel:
        settings = self._paper_settings()
        bins = Bins(sample.cells.values, self.encoder_.n_levels, NUMBER_BINS)
        codes = bins.codes(sample.cells.values)
        # The paper counts every row, a copy too.
        counts = sample.weights * sample.unit
        n_classes = len(self.classes_)
        model = fit_paper_model(bins, codes, sample.labels, n_classes, settings, weights=counts)
        self.n_iter_ = model.n_iter
        if not model.solution.converged:
            error = model.solution.history[-1].expectation_error
            warn(
                f"Not converged in {settings.max_iter} iterations: an expectation is still "
                f'{error:.1e} off. On separable data GIS never converges; use stop="accuracy", '
                'solver="lbfgs" or a larger max_iter or tol.',
                ConvergenceWarning,
            )
        return model

    def _paper_settings(self) -> PaperSettings:
        parameters = {field.name: getattr(self, field.name) for field in fields(PaperSettings)}
        given = {name: value for name, value in parameters.items() if value is not None}
        given["compensation"] = (
            "per_attribute" if self.compensation == "auto" else self.compensation
        )
        settings = PaperSettings(**given)
        return replace(settings, max_iter=int(settings.max_iter))

    def _step_predictor(self) -> Predict:
        if isinstance(self.model_, MarginalModel):
            return replace(self.model_, n_draws=FEW_DRAWS).probabilities
        return replace(self.model_, n_donors=FEW_DRAWS).probabilities

    def _check_parameters(self) -> None:
        self._check_choice("solver", "lbfgs", "gis")
        self._check_choice("compensation", "auto", *COMPENSATIONS)
        self._check_choice("stop", "convergence", "accuracy")
        self._check_choice("features", "seen", "all")
        self._check_number("prior_variance", _LEAST_VARIANCE, np.inf, None)
        self._check_number("aie_threshold", 0)
        self._check_number("max_iter", 1, np.inf, None)
        self._check_number("tol", 0, np.inf, None)
        if self.stop == "accuracy" and self.solver != "gis":
            raise ValueError('stop="accuracy" is the rule for GIS: add solver="gis".')
        if self.stop == "accuracy" and self.tol is not None:
            raise ValueError('tol has no effect with stop="accuracy": omit one of them.')
        if self.prior_variance is not None and self.solver == "gis":
            raise ValueError('GIS has no prior: omit prior_variance, or use solver="lbfgs".')
        if self.aie_threshold != AIE_THRESHOLD and self.compensation != "hybrid":
            raise ValueError('aie_threshold is for the hybrid: add compensation="hybrid".')
        if self.features != "seen" and self._is_default:
            raise ValueError("features is for the paper's model: name a compensation too.")
