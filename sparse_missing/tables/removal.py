"""Ways to remove cells from a table."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

MECHANISMS = ("random", "column", "value", "class")
_STEEPNESS = 4.0  # log-odds of removal, from the lowest value of a column to the highest
_CLASS_RISK = 0.6  # on that scale: the chosen class's cells are about 11 times likelier to go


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
    rng = np.random.default_rng(seed)
    hidden = np.zeros(frame.shape, bool)
    n_removed = round(rate * len(frame))
    classes = _class_indices(y) if mechanism == "class" else None
    for place in _choose_places(frame, columns, by):
        if classes is None:
            risk = _risk_by_value(frame, place, mechanism, by)
        else:
            risk = _CLASS_RISK * (classes == place % (classes.max() + 1))
        # Gumbel noise turns the top of a ranking into a weighted sample without replacement.
        scores = _STEEPNESS * risk + rng.gumbel(size=len(frame))
        hidden[np.argsort(-scores)[:n_removed], place] = True
    result = hide_cells(frame, hidden)
    return result if isinstance(X, pd.DataFrame) else result.to_numpy()


def hide_cells(frame: pd.DataFrame, hidden: np.ndarray) -> pd.DataFrame:
    """`frame.mask(hidden)`, except that booleans stay booleans."""
    nullable = {name: "boolean" for name, dtype in frame.dtypes.items() if dtype == "bool"}
    return frame.astype(nullable).mask(hidden)


def _choose_places(frame: pd.DataFrame, columns: Iterable[Any] | None, by: Any) -> np.ndarray:
    names = list(frame.columns)
    if columns is None:
        columns = [name for name in names if by is None or name != by]
    chosen = list(columns)
    if unknown := [name for name in [*chosen, by] if name is not None and name not in names]:
        raise ValueError(f"There is no column {unknown}. The columns are {names}.")
    return frame.columns.get_indexer(chosen)


def _class_indices(y: Any) -> np.ndarray:
    return np.unique(_ranks(pd.Series(y)), return_inverse=True)[1]


def _risk_by_value(frame: pd.DataFrame, place: int, mechanism: str, by: Any) -> np.ndarray:
    """For each row, from 0 to 1, how much likelier it is to lose its cell in this column."""
    if mechanism == "random":
        return np.zeros(len(frame))
    if mechanism == "value":
        return _ranks(frame.iloc[:, place])
    next_place = (place + 1) % frame.shape[1]
    return _ranks(frame.iloc[:, next_place] if by is None else frame[by])


def _ranks(series: pd.Series) -> np.ndarray:
    if series.dtype.kind not in "iufmM":
        series = series.astype(object).map(str, na_action="ignore").astype(object)
    return series.rank(pct=True).to_numpy(float, na_value=0.5)
