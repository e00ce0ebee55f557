"""What the pattern of a row's gaps says about its class."""

import numpy as np
from scipy.special import betaln, expit, log_softmax, logsumexp

# A row may also have lost cells for a reason that training never showed. These are the shares
# that it may have lost so, and their prior chances.
_ACCIDENTS = np.array([0.001, 0.1, 0.3, 0.6, 0.9])
_LOG_CHANCES = np.log([0.6, 0.1, 0.1, 0.1, 0.1])
_PRIOR_ROWS, _LOG_ODDS_OF_MEANING = 2.0, -2.0


class GapEvidence:
    """A column's gap rate differs by class only as far as a Bayes factor supports that."""

    def __init__(self, gaps: np.ndarray, labels: np.ndarray, n_classes: int) -> None:
        sizes = np.bincount(labels, minlength=n_classes)[:, None]
        counts = np.array([gaps[labels == label].sum(axis=0) for label in range(n_classes)])
        shared = (counts.sum(axis=0) + 0.01) / (len(labels) + 0.02)
        absent, present = _PRIOR_ROWS * shared, _PRIOR_ROWS * (1 - shared)
        by_class = betaln(absent + counts, present + sizes - counts) - betaln(absent, present)
        alike = counts * np.log(shared) + (sizes - counts) * np.log1p(-shared)
        trust = expit((by_class - alike).sum(axis=0) + _LOG_ODDS_OF_MEANING)
        self.rates = shared + trust * ((counts + absent) / (sizes + _PRIOR_ROWS) - shared)
        self.rates[:, ~gaps.any(axis=0)] = 0

    def scores(self, gaps: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """(n_classes, n_rows). A cell that is neither a gap nor observed does not count."""
        rates = 1 - (1 - self.rates) * (1 - _ACCIDENTS[:, None, None])
        evidence = np.log(rates) @ gaps.T.astype(float) + np.log1p(-rates) @ observed.T.astype(
            float
        )
        return log_softmax(logsumexp(evidence + _LOG_CHANCES[:, None, None], axis=0), axis=0)
