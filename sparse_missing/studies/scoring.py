"""Error, log-loss, AUC and average precision, with intervals that respect groups of rows."""

from collections.abc import Callable

import numpy as np

from .intervals import Estimate, Interval, mean_estimate, share_interval, student_interval

_LEAST_PROBABILITY = 1e-6  # so that one row that a model rules out costs 14 nats, not infinity
_UNKNOWN = Interval(np.nan, np.nan, np.nan)


def score_rows(
    labels: np.ndarray, probabilities: np.ndarray, groups: np.ndarray, is_graded: bool = True
) -> dict[str, float]:
    """Each measure, with its "_low" and "_high". Only the error, unless `is_graded`."""
    groups = np.unique(groups, return_inverse=True)[1]
    is_wrong = probabilities.argmax(axis=1) != labels
    error = share_interval(mean_estimate(is_wrong.astype(float)), groups, groups.max() + 1)
    intervals = {"error": Interval(*(100 * share for share in error))}
    intervals |= dict.fromkeys(["log_loss", "auc", "average_precision"], _UNKNOWN)
    if is_graded:
        of_truth = probabilities[np.arange(len(labels)), labels]
        losses = -np.log(np.clip(of_truth, _LEAST_PROBABILITY, 1))
        loss = student_interval(mean_estimate(losses), groups)
        intervals["log_loss"] = loss._replace(low=np.maximum(loss.low, 0))
        intervals["auc"] = _over_classes(auc, labels, probabilities, groups)
        intervals["average_precision"] = _over_classes(
            average_precision, labels, probabilities, groups
        )
    return {
        name + suffix: number
        for name, interval in intervals.items()
        for suffix, number in zip(("", "_low", "_high"), interval, strict=True)
    }


def _over_classes(
    measure: Callable[[np.ndarray, np.ndarray], Estimate],
    labels: np.ndarray,
    probabilities: np.ndarray,
    groups: np.ndarray,
) -> Interval:
    """Of the rarer of two classes, or else the mean over classes, each against the rest."""
    classes, counts = np.unique(labels, return_counts=True)
    if len(classes) < 2:
        return _UNKNOWN
    if len(classes) == 2:
        classes = classes[1:] if counts[1] <= counts[0] else classes[:1]
    value = 0.0
    influence = np.zeros(len(labels))
    for label in classes:
        own = measure(labels == label, probabilities[:, label])
        value += own.value / len(classes)
        influence += own.influence / len(classes)
    n_positive_groups = len(np.unique(groups[np.isin(labels, classes)]))
    return share_interval(Estimate(value, influence), groups, n_positive_groups)


def auc(is_positive: np.ndarray, scores: np.ndarray) -> Estimate:
    """The area under the ROC curve, with DeLong's influence. A tie counts half."""
    ranks, positives, negatives = _count_by_score(is_positive, scores)
    negatives_below = (negatives.sum() - negatives.cumsum() + negatives / 2) / negatives.sum()
    positives_above = (positives.cumsum() - positives / 2) / positives.sum()
    area = positives @ negatives_below / positives.sum()
    of_positive = (negatives_below - area) / positives.sum()
    of_negative = (positives_above - area) / negatives.sum()
    return Estimate(area, np.where(is_positive, of_positive[ranks], of_negative[ranks]))


def average_precision(is_positive: np.ndarray, scores: np.ndarray) -> Estimate:
    """The mean precision at the positive rows. A row's influence is the slope in its weight."""
    ranks, positives, negatives = _count_by_score(is_positive, scores)
    n_retrieved = (positives + negatives).cumsum()
    precisions = positives.cumsum() / n_retrieved
    average = positives @ precisions / positives.sum()
    # A row takes part in the precision of every positive row that scores no higher.
    gains = _sum_from_here(positives * (1 - precisions) / n_retrieved)
    losses = _sum_from_here(positives * precisions / n_retrieved)
    slopes = np.where(is_positive, (precisions - average + gains)[ranks], -losses[ranks])
    return Estimate(average, slopes / positives.sum())


def _count_by_score(
    is_positive: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's place among the distinct scores, highest first, and the rows at each place."""
    ranks = np.unique(-scores, return_inverse=True)[1]
    return ranks, np.bincount(ranks, is_positive), np.bincount(ranks, ~is_positive)


def _sum_from_here(values: np.ndarray) -> np.ndarray:
    return values[::-1].cumsum()[::-1]
