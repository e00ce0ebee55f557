"""The measures of Zhao et al. Rates are in per cent, as in the paper's tables."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def precision_rate(truth: ArrayLike, predicted: ArrayLike) -> float:
    """PR: the share of rows classified correctly.

    >>> precision_rate(["a", "b", "b", "b"], ["a", "b", "b", "a"])
    75.0
    """
    truth = np.asarray(truth)
    predicted = np.asarray(predicted)
    if truth.shape != predicted.shape or not truth.size:
        raise ValueError(f"Got {truth.size} true labels and {predicted.size} predictions.")
    return 100 * float(np.mean(truth == predicted))


def error_rate(truth: ArrayLike, predicted: ArrayLike) -> float:
    """ER = 100 − PR."""
    return 100 - precision_rate(truth, predicted)


def learning_rate(precision: float, n_iterations: int) -> float:
    """LR: PR at the stop, for each iteration that it took."""
    return precision / n_iterations


def error_descent_rate(error_c1: float, error_c2: float) -> float:
    """EDR: the share of C1's errors that C2 avoids. It is negative where C2 is worse.

    >>> round(error_descent_rate(4.95, 1.57), 1)
    68.3
    """
    if error_c1 == 0:
        raise ValueError("EDR is undefined: C1 makes no error, so there is none for C2 to avoid.")
    return 100 * (error_c1 - error_c2) / error_c1


def entropy(attribute: Any) -> float:
    """In base 10, with a gap counted as a value: the reading that gives the paper's Table 3."""
    codes, _ = pd.factorize(pd.Series(attribute), use_na_sentinel=False)
    shares = np.bincount(codes) / len(codes)
    return float(shares @ np.log10(1 / shares))


def average_information_entropy(attribute: Any) -> float:
    """AIE (Eq. 20): the attribute's entropy over its number of values, gaps aside."""
    n_values = pd.Series(attribute).nunique()
    return entropy(attribute) / max(n_values, 1)
