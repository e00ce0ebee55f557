"""From x to each class's scores, (n_scores, n_classes, n_rows), which calibration weighs."""

import numpy as np

from ..explanation import TINY_PROBABILITY
from .coding import CodedRows, Coder
from .residuals import class_residuals

_LOG_OFFSET = 0.02  # keeps the logarithm of a share, or of a relative residual, finite at zero
_LARGEST_RELATIVE_RESIDUAL = 1e3  # one wild row must not decide the calibration
# Each score's weight in a complete row and in an empty one, until held-out rows say otherwise.
PRIOR_WEIGHTS = {
    "paper": np.array([[8.0, 6.0], [1.0, 0.5]]),
    "residual": np.array([[8.0, 6.0], [1.0, 0.5], [0.2, 0.4]]),
    "vote": np.array([[2.0, 1.5], [0.5, 0.5], [0.2, 0.4]]),
}


def class_scores(coder: Coder, coded: CodedRows, priors: np.ndarray) -> np.ndarray:
    rule = coder.settings.rule
    score = vote_scores if rule == "vote" else least_residual_scores
    scores = score(coder, coded, len(priors))
    if rule != "paper":
        scores.append(np.broadcast_to(np.log(priors)[:, None], scores[0].shape))
    return np.array(scores)


def least_residual_scores(coder: Coder, coded: CodedRows, n_classes: int) -> list[np.ndarray]:
    """Eq. 5: both scores fall as the residual rises, so the least residual wins."""
    residuals, norms = class_residuals(coder, coded, n_classes)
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
