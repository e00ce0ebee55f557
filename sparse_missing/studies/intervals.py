"""95% intervals."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

_UPPER_QUANTILE = 0.975
_Z = ndtri(_UPPER_QUANTILE)
_ROUNDING = 1e-24  # a smaller variance of a share is zero but for rounding


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class Estimate(NamedTuple):
    """A statistic of rows. To first order, its error is the sum of the rows' `influence`."""

    value: float
    influence: np.ndarray


def wilson(hits: Any, total: Any) -> tuple[Any, Any]:
    """Wilson's interval for a share, in per cent."""
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    half_width = _Z * np.sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    return 100 * (centre - half_width), 100 * (centre + half_width)


def mean_estimate(values: np.ndarray) -> Estimate:
    return Estimate(values.mean(), (values - values.mean()) / len(values))


def student_interval(estimate: Estimate, groups: np.ndarray) -> Interval:
    """Rows of one group may depend on each other in any way. One group has no interval."""
    variance, n_groups = _grouped_variance(estimate, groups)
    half_width = stdtrit(n_groups - 1, _UPPER_QUANTILE) * np.sqrt(variance)
    return Interval(estimate.value, estimate.value - half_width, estimate.value + half_width)


def share_interval(estimate: Estimate, groups: np.ndarray, n_trials: int) -> Interval:
    """Wilson's, at the number of independent trials that would be as precise as these groups.

    `n_trials` stands in where the groups show no variance, as when no row is wrong.
    """
    share = float(np.clip(estimate.value, 0, 1))
    variance, n_groups = _grouped_variance(estimate, groups)
    effective = float(n_trials)
    if variance > _ROUNDING:
        widening = (stdtrit(n_groups - 1, _UPPER_QUANTILE) / _Z) ** 2  # few groups tell it poorly
        effective = share * (1 - share) / (variance * widening)
    low, high = wilson(share * effective, effective)
    return Interval(share, np.clip(low / 100, 0, share), np.clip(high / 100, share, 1))


def _grouped_variance(estimate: Estimate, groups: np.ndarray) -> tuple[float, int]:
    """The cluster-robust variance, and the number of groups. These are numbered from zero."""
    totals = np.bincount(groups, estimate.influence)
    if len(totals) < 2:
        return np.nan, len(totals)
    return float(totals @ totals) * len(totals) / (len(totals) - 1), len(totals)


def mean_interval(values: Any) -> Interval:
    """The mean of independent values, with Student's interval. NaN is skipped."""
    known = pd.Series(values, dtype=float).dropna().to_numpy()
    if not len(known):
        return Interval(np.nan, np.nan, np.nan)
    return student_interval(mean_estimate(known), np.arange(len(known)))


def over_seeds(runs: pd.DataFrame, keys: list[str], measure: str) -> pd.DataFrame:
    """The mean of a measure for each group, with columns "low" and "high"."""
    groups = runs.groupby(keys, sort=False)[measure]
    rows = [(*key, *mean_interval(values)) for key, values in groups]
    return pd.DataFrame(rows, columns=[*keys, measure, "low", "high"])
