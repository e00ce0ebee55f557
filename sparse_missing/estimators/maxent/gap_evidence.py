"""What the pattern of a row's gaps says about its class."""

import numpy as np
from scipy import sparse
from scipy.special import betaln, expit, softmax

# A row may also have lost cells for a reason that training never showed. These are the shares
# that it may have lost so, and their prior chances.
_ACCIDENT_SHARES = np.array([0.001, 0.1, 0.3, 0.6, 0.9])
_ACCIDENT_CHANCES = np.array([0.6, 0.1, 0.1, 0.1, 0.1])
# How many rows a class's gap rate takes from the whole table's.
_PRIOR_ROWS = 2.0
# Before the data are seen, about one column in eight has gaps that go with the class.
_PRIOR_LOG_ODDS = -2.0
# Keeps a column's gap rate off 0 and 1.
_LEAST_COUNT = 0.01
# The pattern alone never rules a class out.
_LEAST_PROBABILITY = 1e-6


class GapEvidence:
    """A column's gap rate differs by class only as far as a Bayes factor supports that."""

    def __init__(
        self, gaps: np.ndarray, labels: np.ndarray, weights: np.ndarray, n_classes: int
    ) -> None:
        places = (labels, np.arange(len(labels)))
        class_weights = sparse.csr_array((weights, places), (n_classes, len(labels)))
        self.rates = _gap_rates(class_weights @ gaps, class_weights.sum(axis=1)[:, None])
        """(n_classes, n_columns)"""
        rates = 1 - (1 - self.rates) * (1 - _ACCIDENT_SHARES[:, None, None])
        rates = rates.reshape(-1, gaps.shape[1])
        self._log_gap = np.log(rates).astype(np.float32)
        self._log_observed = np.log1p(-rates).astype(np.float32)
        self._log_chances = np.log(_ACCIDENT_CHANCES).repeat(n_classes)[:, None]

    def scores(self, gaps: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """(n_classes, n_rows): log-probabilities, were the classes equally common.

        Both masks are (n_rows, n_columns). A cell that is in neither does not count.
        """
        likelihoods = self._log_gap @ gaps.T.astype(np.float32)
        likelihoods += self._log_observed @ observed.T.astype(np.float32)
        joint = softmax(likelihoods + self._log_chances, axis=0)
        by_class = joint.reshape(len(_ACCIDENT_SHARES), -1, len(gaps)).sum(axis=0)
        return np.log(by_class + _LEAST_PROBABILITY)


def _gap_rates(n_gaps: np.ndarray, n_rows: np.ndarray) -> np.ndarray:
    """Each class's own rate and the shared one, averaged by their posterior chances."""
    n_observed = np.maximum(n_rows - n_gaps, 0)
    shared = (n_gaps.sum(axis=0) + _LEAST_COUNT) / (n_rows.sum() + 2 * _LEAST_COUNT)
    prior_gaps = _PRIOR_ROWS * shared
    prior_observed = _PRIOR_ROWS * (1 - shared)
    if_differing = betaln(prior_gaps + n_gaps, prior_observed + n_observed)
    if_differing -= betaln(prior_gaps, prior_observed)
    if_shared = n_gaps * np.log(shared) + n_observed * np.log1p(-shared)
    chance_of_differing = expit((if_differing - if_shared).sum(axis=0) + _PRIOR_LOG_ODDS)
    own = (n_gaps + prior_gaps) / (n_rows + _PRIOR_ROWS)
    return np.where(n_gaps.any(axis=0), shared + chance_of_differing * (own - shared), 0)
