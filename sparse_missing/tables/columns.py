"""What the description of any column can do: turn its cells into numbers, and back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd

from .wording import listed

Kind = Literal["number", "category", "date", "duration"]


class Cells(NamedTuple):
    """(n_rows, n_used_columns). An unknown category has no value, yet is not a gap."""

    values: np.ndarray
    gaps: np.ndarray

    def take(self, rows: Any) -> "Cells":
        return Cells(self.values[rows], self.gaps[rows])


@dataclass(frozen=True, eq=False)
class Column(ABC):
    """One column of the training table. `levels` is empty unless it is a category."""

    name: Any
    levels: tuple[Any, ...] = ()
    kind: ClassVar[Kind]

    @abstractmethod
    def encode(self, series: pd.Series) -> Cells:
        """The cells as numbers, (n_rows,)."""

    @abstractmethod
    def decode(self, numbers: np.ndarray) -> Any:
        """The values that the numbers stand for."""

    def snap(self, numbers: np.ndarray) -> np.ndarray:
        """The nearest numbers that the column could hold."""
        return numbers

    def check(self, series: pd.Series, cells: Cells) -> str | None:
        """How a later table's column differs from this one, if that may spoil the answers."""
        return None

    def decode_like(self, series: pd.Series, numbers: np.ndarray) -> Any:
        """The decoded values, written as `series` writes its own."""
        return self.decode(numbers)

    def fill(self, series: pd.Series, rows: np.ndarray, numbers: np.ndarray) -> pd.Series:
        """`series` with these rows set to the decoded numbers, in its own type."""
        cells = series.to_numpy(object, copy=True)
        cells[rows] = list(self.decode_like(series, numbers))
        filled = pd.Series(cells, series.index, object, series.name)
        dtype = series.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            new = [value for value in pd.unique(cells[rows]) if value not in dtype.categories]
            return filled.astype(series.cat.add_categories(new).dtype)
        # A column of nothing but gaps has whatever type its reader guessed.
        is_guessed = series.isna().all() and (dtype == np.float64 or dtype == "null[pyarrow]")
        return filled.infer_objects() if is_guessed else filled.astype(dtype)

    def mismatch(self, values: Any) -> ValueError:
        """The error for values of another kind than the column held."""
        shown = listed(dict.fromkeys(map(str, values)))
        return ValueError(f"Column {self.name!r} held {self.kind}s in training, but here: {shown}.")


def factorize(series: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's place among the distinct values, -1 for a gap, and those values."""
    try:
        codes, values = pd.factorize(series)
    except (TypeError, NotImplementedError):  # lists and dicts have no hash
        codes, values = pd.factorize(series.astype(object).map(str, na_action="ignore"))
    return codes, values.tolist()


def spread(by_value: Any, codes: np.ndarray) -> np.ndarray:
    """Each row's number, from a number for each of `factorize`'s values. A gap is NaN."""
    return np.append(np.asarray(by_value, float), np.nan)[codes]


def holds_text(series: pd.Series) -> bool:
    return pd.api.types.infer_dtype(series, skipna=True) == "string"
