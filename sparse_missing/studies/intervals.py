"""95% intervals."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

_Z = 1.959964


def wilson(hits: Any, total: Any) -> tuple[Any, Any]:
    """Wilson's interval for a share, in per cent."""
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * np.sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    return 100 * (centre - reach), 100 * (centre + reach)


def mean_interval(values: Any) -> tuple[float, float, float]:
    """The mean, and Student's interval for it. One value has no interval."""
    series = pd.Series(values, dtype=float).dropna()
    reach = stdtrit(len(series) - 1, 0.975) * series.sem() if len(series) > 1 else np.nan
    return series.mean(), series.mean() - reach, series.mean() + reach


def over_seeds(runs: pd.DataFrame, keys: list[str], measure: str) -> pd.DataFrame:
    """The mean of a measure for each group, with columns "low" and "high"."""
    groups = runs.groupby(keys, sort=False)[measure]
    rows = [(*key, *mean_interval(values)) for key, values in groups]
    return pd.DataFrame(rows, columns=[*keys, measure, "low", "high"])
