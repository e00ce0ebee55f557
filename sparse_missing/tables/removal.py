"""Ways to remove cells from a table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

MECHANISMS = ("random", "column", "value", "class")
_STEEPNESS = 4.0


def remove_cells(
    X: Any,
    rate: float,
    mechanism: str = "random",
    *,
    columns: Iterable[Any] | None = None,
    by: Any = None,
    y: ArrayLike | None = None,
    seed: Any = 0,
) -> Any:
    """A copy of X in which `rate` of the rows lose their cell, in each of `columns` (default all).

    Parameters
    ----------
    mechanism
        What makes a cell likelier to go. "random": nothing (MCAR). "column": a high value in the
        column `by`, which is left whole, or else in the next column (MAR). "value": its own high
        value (MNAR). "class": its row's class in `y`, a different one for each column. Categories
        rank in alphabetical order.

    For one seed, a higher rate only removes more cells.

    >>> remove_cells(pd.DataFrame({"a": range(10)}), 0.3)["a"].isna().sum().item()
    3
    """
    frame = pd.DataFrame(X)
    if not 0 <= rate <= 1:
        raise ValueError(f"rate is a share of the cells, from 0 to 1, not {rate}.")
    if mechanism not in MECHANISMS:
        raise ValueError(f"mechanism must be one of {MECHANISMS}, not {mechanism!r}.")
    if mechanism == "class" and (y is None or np.shape(y) != (len(frame),)):
        raise ValueError('mechanism="class" needs y, with one label for each row.')
    names = list(frame.columns)
    chosen = (
        [name for name in names if by is None or name != by] if columns is None else list(columns)
    )
    if unknown := [name for name in [*chosen, by] if name is not None and name not in names]:
        raise ValueError(f"There is no column {unknown}. The columns are {names}.")
    rng, hidden = np.random.default_rng(seed), np.zeros(frame.shape, bool)
    labels = _ranks(pd.Series(y)) if mechanism == "class" else np.zeros(len(frame))
    for place in frame.columns.get_indexer(chosen):
        risk: Any = 0.0
        if mechanism == "class":
            risk = 0.6 * (labels == np.unique(labels)[place % len(np.unique(labels))])
        elif mechanism != "random":
            other = (place + 1) % len(names) if by is None else names.index(by)
            risk = _ranks(frame.iloc[:, place if mechanism == "value" else other])
        # Gumbel noise turns the top of a ranking into a weighted sample without replacement.
        urgency = _STEEPNESS * risk + rng.gumbel(size=len(frame))
        hidden[np.argsort(-urgency)[: round(rate * len(frame))], place] = True
    result = hide_cells(frame, hidden)
    return result if isinstance(X, pd.DataFrame) else result.to_numpy()


def hide_cells(frame: pd.DataFrame, hidden: np.ndarray) -> pd.DataFrame:
    """`frame.mask(hidden)`, except that booleans stay booleans."""
    return frame.astype(
        {name: "boolean" for name, kind in frame.dtypes.items() if kind == "bool"}
    ).mask(hidden)


def _ranks(series: pd.Series) -> np.ndarray:
    if series.dtype.kind not in "iufmM":
        series = series.astype(object).map(str, na_action="ignore").astype(object)
    return series.rank(pct=True).to_numpy(float, na_value=0.5)


def gaps_by_class(frame: pd.DataFrame, target: Any) -> pd.DataFrame:
    """The share of each column's cells that is missing, (columns x classes)."""
    return frame.drop(columns=[target]).isna().groupby(frame[target], observed=True).mean().T
