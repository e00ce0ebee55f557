"""How much each column tells about the class, as a weight in the likeness of two rows."""

import numpy as np
from scipy.special import ndtri, xlogy

# Six equally full bins of normal scores: enough to see a bump as well as a trend.
_BIN_EDGES = ndtri(np.arange(1, 6) / 6)
# Of the mean weight. A column that tells nothing alone may still matter together with others.
_LEAST_WEIGHT = 0.5


def column_relevance(
    scores: np.ndarray, n_levels: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """A weight for each column, with mean one. `scores` holds normal scores and levels."""
    bins = np.where(n_levels == 0, _BIN_EDGES.searchsorted(scores), scores)
    n_classes = labels.max() + 1
    weights = weights / weights.mean()
    information = np.zeros(len(n_levels))
    for place, is_seen in enumerate(~np.isnan(scores.T)):
        pairs = bins[is_seen, place].astype(np.intp) * n_classes + labels[is_seen]
        n_bins = n_levels[place] or len(_BIN_EDGES) + 1
        counts = np.bincount(pairs, weights[is_seen], n_bins * n_classes)
        information[place] = _mutual_information(counts.reshape(n_bins, n_classes))
    one_row = 1 / len(labels)  # about what chance leaves, so that noise alone is not magnified
    relevance = information / (information.mean() + one_row) + _LEAST_WEIGHT
    return relevance / relevance.mean()


def _mutual_information(counts: np.ndarray) -> float:
    """In nats, less what chance would give (Miller and Madow's correction)."""
    total = counts.sum()
    if not total:
        return 0.0
    by_bin = counts.sum(axis=1)
    by_class = counts.sum(axis=0)
    log_ratio = _sum_xlogx(counts) - _sum_xlogx(by_bin) - _sum_xlogx(by_class) + _sum_xlogx(total)
    degrees_of_freedom = (np.count_nonzero(by_bin) - 1) * (np.count_nonzero(by_class) - 1)
    return float(max(log_ratio - degrees_of_freedom / 2, 0) / total)


def _sum_xlogx(counts: np.ndarray) -> float:
    return float(xlogy(counts, counts).sum())
