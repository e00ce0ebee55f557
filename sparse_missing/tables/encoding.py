"""The one encoding that every estimator shares: a mixed table as a matrix of numbers."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from .columns import Column, is_identifier

MOST_CELLS = 250_000_000
IDENTIFIER = "an identifier or free text"
Table: TypeAlias = pd.DataFrame | np.ndarray


class Cells(NamedTuple):
    """(n_rows, n_used_columns). An unknown category has no value, yet is not a gap."""

    values: np.ndarray
    gaps: np.ndarray

    def take(self, rows: Any) -> "Cells":
        return Cells(self.values[rows], self.gaps[rows])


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


class TableEncoder:
    """Learns each column's kind, and which columns can carry no evidence."""

    def __init__(self, table: Table, owner: str = "the model", keep_constant: bool = False) -> None:
        self.owner = owner
        self.by_name = isinstance(table, pd.DataFrame)
        self.names = list(table.columns if isinstance(table, pd.DataFrame) else range(len(table.T)))
        self.all_columns = [Column(name) for name in self.names]
        self.left_out: dict[Any, str] = {}
        if isinstance(table, pd.DataFrame):
            for place, (name, series) in enumerate(table.items()):
                column = self.all_columns[place] = Column.learn(series)
                if is_identifier(series, column):
                    self.left_out[name] = IDENTIFIER
        self._use([place for place, name in enumerate(self.names) if name not in self.left_out])
        values, gaps = self.encode(table)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        # One value and some gaps is a tick box: whether it is filled in may matter.
        constant = (low == high) & ~gaps.any(axis=0) & (not keep_constant)
        self.constants = dict(zip(self.used[constant].tolist(), low[constant], strict=True))
        for reason, found in {"empty": np.isnan(low), "constant": constant}.items():
            self.left_out |= {self.names[place]: reason for place in self.used[found]}
        useful = ~np.isnan(low) & ~constant
        self._use(self.used[useful])
        self._training: Cells | None = Cells(values[:, useful], gaps[:, useful])

    def _use(self, places: Sequence[int] | np.ndarray) -> None:
        self.used = np.asarray(places, np.intp)
        self.columns = [self.all_columns[place] for place in self.used]
        self.used_names = pd.Index([column.name for column in self.columns], tupleize_cols=False)
        self.n_levels = np.array([len(column.levels) for column in self.columns], np.intp)
        self._is_number = np.array([column.kind == "number" for column in self.columns], bool)

    def release_training_cells(self) -> Cells:
        """The encoded training table, handed over once so that a fitted model does not keep it."""
        cells, self._training = self._training, None
        assert cells is not None
        return cells

    def encode(self, table: Table) -> Cells:
        places = self.locate(table)
        if isinstance(table, np.ndarray) and self._is_number.all():
            values = table.take(places, axis=1).astype(float, copy=False)
            gaps = np.isnan(values)
        else:
            values, gaps = self._encode_frame(pd.DataFrame(table), places)
        if np.isinf(values).any():
            row, place = np.argwhere(np.isinf(values))[0]
            raise ValueError(
                f"Column {self.columns[place].name!r} holds infinity, in row {row}. "
                "Replace it with a number, or with NaN if it means a gap."
            )
        return Cells(values, gaps)

    def _encode_frame(self, frame: pd.DataFrame, places: np.ndarray) -> Cells:
        values = np.empty((len(frame), len(places)))
        plain = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])[places] & self._is_number
        if plain.any():
            values[:, plain] = frame.iloc[:, places[plain]].to_numpy(float, na_value=np.nan)
        unknown = np.zeros(values.shape, bool)
        for place in np.flatnonzero(~plain):
            series = frame[frame.columns[places[place]]]
            encoded = values[:, place] = self.columns[place].encode(series)
            if np.isnan(encoded).any():
                unknown[:, place] = ~pd.isna(series.array)
        return Cells(values, np.isnan(values) & ~unknown)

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

    def decode(self, values: np.ndarray, like: Table) -> Table:
        """Cells under the training table's columns, as an array or a frame like `like`."""
        full = np.full((len(values), len(self.names)), np.nan)
        full[:, list(self.constants)] = list(self.constants.values())
        full[:, self.used] = values
        if isinstance(like, np.ndarray):
            return full
        known = {*self.used, *self.constants}
        columns = {
            column.name: column.decode(full[:, place]) if place in known else full[:, place]
            for place, column in enumerate(self.all_columns)
        }
        return pd.DataFrame(columns, like.index)
