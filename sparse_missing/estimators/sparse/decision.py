"""From x to each class's scores, (n_scores, n_classes, n_rows), which calibration weighs."""

import numpy as np

from ..explanation import TINY_PROBABILITY
from .coding import CodedRows, Coder
from .residuals import class_residuals
from .settings import Settings

_LOG_OFFSET = 0.02  # keeps the logarithm of a share, or of a relative residual, finite at zero
_LARGEST_RELATIVE_RESIDUAL = 1e3  # one wild row must not decide the calibration
# Each score's weight in a complete row and in an empty one, until held-out rows say otherwise.
_VOTE_WEIGHTS = [(2.0, 1.5), (0.5, 0.5)]
_RESIDUAL_WEIGHTS = [(8.0, 6.0), (1.0, 0.5)]
_BY_CLASS_WEIGHTS = [(8.0, 8.0)]
_PRIOR_WEIGHTS = [(0.2, 0.4)]


def usual_weights(settings: Settings) -> np.ndarray:
    """(n_scores, 2), in the order of `class_scores`."""
    weights = list(_VOTE_WEIGHTS if settings.rule == "vote" else _RESIDUAL_WEIGHTS)
    if settings.by_class:
        weights += _BY_CLASS_WEIGHTS
    if settings.rule != "paper":
        weights += _PRIOR_WEIGHTS
    return np.array(weights)


def class_scores(coder: Coder, coded: CodedRows, priors: np.ndarray) -> np.ndarray:
    if coder.settings.rule == "vote":
        scores = vote_scores(coder, coded, len(priors))
    else:
        residuals, norms = class_residuals(coder, coded, len(priors))
        scores = least_residual_scores(residuals, norms)
        if coder.by_class and coded.alpha is not None:
            objectives = coder.by_class.objectives(
                coded.features, coded.weights, coded.upper, coded.alpha, residuals
            )
            least = objectives.min(axis=1)
            scores.append(np.log((least + TINY_PROBABILITY) / (objectives.T + TINY_PROBABILITY)))
    if coder.settings.rule != "paper":
        scores.append(np.broadcast_to(np.log(priors)[:, None], scores[0].shape))
    return np.array(scores)


def least_residual_scores(residuals: np.ndarray, norms: np.ndarray) -> list[np.ndarray]:
    """Eq. 5: both scores fall as the residual rises, so the least residual wins."""
    relative = residuals.T / np.where(norms > 0, norms, 1)
    return [-np.minimum(relative, _LARGEST_RELATIVE_RESIDUAL), -np.log(relative + _LOG_OFFSET)]


def vote_scores(coder: Coder, coded: CodedRows, n_classes: int) -> list[np.ndarray]:
    """Each class's share of x, in which an exemplar counts as much as its weight."""
    coef = coded.coef
    n_rows = coef.shape[0]
    rows = np.repeat(np.arange(n_rows), np.diff(coef.indptr))
    labels = coder.exemplars.labels[coef.indices]
    votes = coef.data * coder.exemplars.weights[coef.indices]
    totals = np.bincount(labels * n_rows + rows, votes, n_classes * n_rows).reshape(n_classes, -1)
    shares = totals / (totals.sum(axis=0) + TINY_PROBABILITY)
    return [shares, np.log(shares + _LOG_OFFSET)]
