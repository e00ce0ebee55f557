"""The one encoding that every estimator shares: a mixed table as a matrix of numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from .columns import Cells as Cells
from .columns import Column
from .drift import FEWEST_CELLS, UsualRanges, sample_rows
from .wording import listed

MOST_CELLS = 250_000_000  # 2 GB as float64
_MOST_SHIFTS_TOLD = 3  # columns described one by one; any more are only named
_MOST_UNNAMED_CHECKED = 50  # columns; a wider array is an image or a signal, which noise shifts
Table: TypeAlias = pd.DataFrame | np.ndarray


class ColumnWarning(UserWarning):
    """A column is so unlike that of the training table that the answers are in doubt."""


def as_table(X: Any) -> Table:
    """A DataFrame, or a 2-D array if X is nothing but numbers."""
    if hasattr(X, "to_pandas") and not isinstance(X, pd.DataFrame):
        X = X.to_pandas()
    if (size := np.prod(getattr(X, "shape", 0), dtype=float)) > MOST_CELLS:
        raise ValueError(f"The table has {size:,.0f} cells; the limit is {MOST_CELLS:,}.")
    if isinstance(X, pd.DataFrame):
        if X.columns.has_duplicates:
            repeated = X.columns[X.columns.duplicated()].unique().tolist()
            raise ValueError(f"Columns need distinct names; repeated: {repeated}.")
        if not X.size:
            raise ValueError(f"The table is empty: its shape is {X.shape}.")
        return X
    array = X.toarray() if sparse.issparse(X) else np.asarray(X)
    if array.dtype.kind in "US" and not isinstance(X, np.ndarray):
        array = np.asarray(X, object)  # NumPy would turn the numbers beside text into text
    if np.ma.is_masked(X):
        gap: Any = np.nan if array.dtype.kind in "iuf" else None
        array = np.where(X.mask, gap, array)
    if array.ndim != 2 or not array.size or array.dtype.kind == "c":
        check_array(array, dtype=None, ensure_all_finite=False)  # raises, in the usual words
    return array if array.dtype.kind in "iuf" else pd.DataFrame(array)


def split_target(frame: Any, target: Any) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.DataFrame(as_table(frame))
    if target not in frame.columns:
        raise ValueError(f"There is no column {target!r}. The columns are {list(frame.columns)}.")
    return frame.drop(columns=[target]), frame[target]


def refuse_infinity(values: np.ndarray, columns: list[Column]) -> None:
    if np.isinf(values).any():
        row, place = np.argwhere(np.isinf(values))[0]
        raise ValueError(
            f"Column {columns[place].name!r} holds infinity, in row {row}. "
            "Replace it with a number, or with NaN if it means a gap."
        )


@dataclass(frozen=True, eq=False)
class TableEncoder:
    """The description of a training table's columns, as `fit_encoder` learns it.

    It never warns. `notices` and `check` give the sentences for a public entry point to warn with.
    """

    all_columns: list[Column]
    used: np.ndarray
    """The places of the columns that can carry evidence."""
    by_name: bool
    owner: str
    constants: dict[int, float]
    left_out: dict[Any, str]
    repeated_ids: list[Any]
    notices: list[str]
    ranges: UsualRanges

    @cached_property
    def names(self) -> list[Any]:
        return [column.name for column in self.all_columns]

    @cached_property
    def columns(self) -> list[Column]:
        return [self.all_columns[place] for place in self.used]

    @cached_property
    def used_names(self) -> pd.Index:
        return pd.Index([column.name for column in self.columns], tupleize_cols=False)

    @cached_property
    def n_levels(self) -> np.ndarray:
        """Zero for a number, a date or a duration."""
        return np.array([len(column.levels) for column in self.columns], np.intp)

    @cached_property
    def _kinds(self) -> np.ndarray:
        return np.array([column.kind for column in self.columns], str)

    def encode(self, table: Table) -> Cells:
        """The used columns' cells, (n_rows, n_used)."""
        places = self.locate(table)
        if isinstance(table, np.ndarray) and (self._kinds == "number").all():
            values = table.take(places, axis=1).astype(float, copy=False)
            cells = Cells(values, np.isnan(values))
        else:
            cells = self._encode_frame(pd.DataFrame(table), places)
        refuse_infinity(cells.values, self.columns)
        return cells

    def _encode_frame(self, frame: pd.DataFrame, places: np.ndarray) -> Cells:
        values = np.zeros((len(frame), len(places)))
        holds_numbers = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
        is_plain = holds_numbers[places] & (self._kinds == "number")
        if is_plain.any():
            numbers = frame.take(places[is_plain], axis=1)
            values[:, is_plain] = numbers.to_numpy(float, na_value=np.nan)
        gaps = np.isnan(values)
        for place in np.flatnonzero(~is_plain):
            series = frame[frame.columns[places[place]]]
            values[:, place], gaps[:, place] = self.columns[place].encode(series)
        return Cells(values, gaps)

    def locate(self, table: Table) -> np.ndarray:
        """Where the used columns are: by name if both tables have names, else by position."""
        if self.by_name and isinstance(table, pd.DataFrame):
            places = table.columns.get_indexer(self.used_names)
            if (places >= 0).all():
                return places
            if not isinstance(table.columns, pd.RangeIndex) and self.names[0] != 0:
                new = [name for name in table.columns if name not in self.names]
                raise ValueError(
                    f"These columns of the training table are absent: "
                    f"{self.used_names[places < 0].tolist()}. "
                    + (f"These are new: {new}. " if new else "")
                    + "Rename them, or add them with missing values."
                )
        if table.shape[1] != len(self.names):
            raise ValueError(
                f"X has {table.shape[1]} features, but {self.owner} is expecting "
                f"{len(self.names)} features as input."
            )
        return self.used

    def check(self, table: Table, cells: Cells) -> list[str]:
        """A sentence for each way in which `table`, encoded as `cells`, is unlike training."""
        may_differ = self._kinds == "date"
        findings = []
        if len(table) >= FEWEST_CELLS:
            findings = self._describe_shifts(cells.values)
            may_differ |= (np.isnan(cells.values) & ~cells.gaps).any(axis=0)
        if not may_differ.any():
            return findings
        frame = pd.DataFrame(table)
        places = self.locate(table)
        for place in np.flatnonzero(may_differ):
            column = self.columns[place]
            series = frame[frame.columns[places[place]]]
            if finding := column.check(series, cells.take(np.s_[:, place])):
                findings.append(f"Column {column.name!r} {finding}.")
        return findings

    def _describe_shifts(self, values: np.ndarray) -> list[str]:
        if not self.by_name and len(self.names) > _MOST_UNNAMED_CHECKED:
            return []
        # Later rows have later dates, so dates are not judged.
        is_measured = (self._kinds == "number") | (self._kinds == "duration")
        shifted = np.flatnonzero(self.ranges.find_shifted(values) & is_measured)
        findings = [
            f"Column {self.columns[place].name!r} has a median of "
            f"{np.nanmedian(sample_rows(values)[:, place]):.4g} here, unlike training, where it "
            f"ran from {self.ranges.low[place]:.4g} to {self.ranges.high[place]:.4g}. "
            "Is it in other units?"
            for place in shifted[:_MOST_SHIFTS_TOLD]
        ]
        if others := self.used_names[shifted[_MOST_SHIFTS_TOLD:]].tolist():
            findings.append(f"These columns are also far from training: {listed(others)}.")
        return findings

    def snap(self, values: np.ndarray) -> np.ndarray:
        """The nearest values that the columns could hold, such as whole numbers or whole days."""
        snapped = np.empty(values.shape)
        for place, column in enumerate(self.columns):
            snapped[:, place] = column.snap(values[:, place])
        return snapped

    def _under_all_columns(self, values: np.ndarray) -> np.ndarray:
        full = np.full((len(values), len(self.names)), np.nan)
        full[:, list(self.constants)] = list(self.constants.values())
        full[:, self.used] = values
        return full

    def decode(self, values: np.ndarray, like: Table) -> Table:
        """Cells under the training table's columns, as an array or a frame like `like`."""
        full = self._under_all_columns(values)
        if isinstance(like, np.ndarray):
            return full
        known = {*self.used, *self.constants}
        columns = {
            column.name: column.decode(full[:, place]) if place in known else full[:, place]
            for place, column in enumerate(self.all_columns)
        }
        return pd.DataFrame(columns, like.index)

    def fill(self, table: Table, values: np.ndarray, exact: bool = False) -> Table:
        """A copy of `table`, in its own types, with its gaps set from `values`, (n_rows, n_used).

        They are rounded as by `snap`, unless `exact`. Columns come in the training order.
        """
        full = self._under_all_columns(values if exact else self.snap(values))
        if isinstance(table, np.ndarray):
            dtype = table.dtype if table.dtype.kind == "f" else float
            return np.where(np.isnan(table), full, table).astype(dtype, copy=False)
        frame = self._in_training_order(table).copy()
        gaps = np.column_stack([np.asarray(series.isna()) for _, series in frame.items()])
        gaps[:, self.used] = self.encode(table).gaps  # "?" among numbers is a gap too
        gaps &= ~np.isnan(full)
        for place in np.flatnonzero(gaps.any(axis=0)):
            rows = gaps[:, place]
            filled = self.all_columns[place].fill(frame.iloc[:, place], rows, full[rows, place])
            frame.isetitem(place, filled)
        return frame

    def _in_training_order(self, frame: pd.DataFrame) -> pd.DataFrame:
        """scikit-learn's `set_output` labels columns by position."""
        if not self.by_name or not self.used_names.isin(frame.columns).all():
            return frame
        if differing := frame.columns.symmetric_difference(self.names, sort=False).tolist():
            raise ValueError(
                f"These columns are in only one of this and the training table: {differing}."
            )
        return frame[self.names]
