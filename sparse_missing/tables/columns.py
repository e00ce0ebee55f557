"""One column of a user's table as numbers, and back."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

Kind = Literal["number", "category", "date", "duration"]
MOST_LEVELS = 250
_FEWEST_IDENTIFIERS = 20
_IDENTIFIER_NAME = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[Dd]$|^Unnamed: 0$")
_EPOCH, _SECOND = pd.Timestamp(0, tz="UTC").as_unit("us"), pd.Timedelta(1, "s").as_unit("us")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal", "empty"], "number"),
    **dict.fromkeys(["datetime64", "datetime", "date", "period"], "date"),
    **dict.fromkeys(["timedelta64", "timedelta"], "duration"),
}


@dataclass(frozen=True)
class Column:
    """A category becomes its level's index, a date or duration its seconds."""

    name: Any
    kind: Kind = "number"
    levels: tuple[Any, ...] = ()

    @classmethod
    def learn(cls, series: pd.Series) -> "Column":
        if series.dtype.kind == "c":
            raise ValueError(f"Complex data not supported, in column {series.name!r}.")
        kind = _KINDS.get(pd.api.types.infer_dtype(series, skipna=True), "category")
        if kind != "category":
            return cls(series.name, kind)
        codes, values = _factorize(series)
        counts = np.bincount(codes[codes >= 0], minlength=len(values))
        commonest = sorted(range(len(values)), key=lambda i: (-counts[i], _key(values[i])))
        levels = {_key(values[i]): values[i] for i in commonest[:MOST_LEVELS]}
        return cls(series.name, kind, tuple(levels[key] for key in sorted(levels)))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {_key(level): place for place, level in enumerate(self.levels)}

    def encode(self, series: pd.Series) -> np.ndarray:
        """NaN for a gap and for a category that has no level."""
        if self.kind == "category":
            codes, values = _factorize(series)
            return np.array([*(self._index.get(_key(v), np.nan) for v in values), np.nan])[codes]
        try:
            return _to_numbers(series, self.kind)
        except (TypeError, ValueError) as error:
            message = f"Column {self.name!r} held {self.kind}s in training, but not here: {error}"
            raise ValueError(message) from None

    def decode(self, numbers: np.ndarray) -> Any:
        if self.kind == "category":
            return np.fromiter(self.levels, object, len(self.levels))[numbers.astype(int)]
        if self.kind == "number":
            return numbers
        durations = pd.TimedeltaIndex(np.rint(numbers).astype("timedelta64[s]"))
        return durations if self.kind == "duration" else _EPOCH + durations

    def fill(self, series: pd.Series, rows: np.ndarray, numbers: np.ndarray) -> pd.Series:
        """`series` with these rows set to the decoded numbers, in its own type."""
        values = self.decode(numbers)
        if self.kind == "date":
            values = _dates_like(series, values)
        elif self.kind == "number" and series.dtype.kind in "iu":
            values = np.rint(values).astype(np.int64)
        cells = series.to_numpy(object, copy=True)
        cells[rows] = list(values)
        filled, dtype = pd.Series(cells, series.index, object, series.name), series.dtype
        if isinstance(dtype, pd.CategoricalDtype):
            new = [value for value in pd.unique(cells[rows]) if value not in dtype.categories]
            dtype = series.cat.add_categories(new).dtype
        # A column of nothing but gaps has whatever type its reader guessed.
        guessed = series.isna().all() and self.kind != "number" and dtype == np.float64
        return filled.infer_objects() if guessed else filled.astype(dtype)


def is_identifier(series: pd.Series, column: Column) -> bool:
    """Text that is mostly different from row to row, or distinct whole numbers named as an ID."""
    named = column.kind == "number" and bool(_IDENTIFIER_NAME.search(str(column.name)))
    if not named and len(column.levels) < _FEWEST_IDENTIFIERS:
        return False
    codes, distinct = _factorize(series)
    share = len(distinct) / max((codes >= 0).sum(), _FEWEST_IDENTIFIERS)
    return share > 0.9 and all(value % 1 == 0 for value in distinct) if named else share > 0.5


def _factorize(series: pd.Series) -> tuple[np.ndarray, list[Any]]:
    try:
        codes, values = pd.factorize(series.array)
    except TypeError:  # lists and dicts have no hash
        codes, values = pd.factorize(series.map(str, na_action="ignore"))
    return codes, values.tolist()


def _key(value: Any) -> str:
    """Equal for 1, 1.0, True and "1": a gap elsewhere in a column changes its type."""
    whole = isinstance(value, float | np.floating | bool | np.bool_) and float(value).is_integer()
    return str(int(value) if whole else value)


def _to_numbers(series: pd.Series, kind: Kind) -> np.ndarray:
    if series.isna().all():
        return np.full(len(series), np.nan)
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(object)
    if kind == "number":
        if series.dtype.kind in "mM":
            raise ValueError("it holds times.")
        return series.to_numpy(float, na_value=np.nan)
    if series.dtype.kind in "iuf":
        raise ValueError("it holds plain numbers.")
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if series.dtype.kind in "mM" and isinstance(series.dtype, pd.ArrowDtype):
        series = series.astype(object).where(series.notna(), None)
    span = pd.to_datetime(series, utc=True) - _EPOCH if kind == "date" else pd.to_timedelta(series)
    return (span / _SECOND).to_numpy(float, na_value=np.nan)


def _dates_like(series: pd.Series, dates: pd.DatetimeIndex) -> Any:
    """UTC instants as the periods, days or local times that the series holds."""
    if isinstance(series.dtype, pd.PeriodDtype):
        return dates.tz_localize(None).to_period(series.dtype.freq)
    if pd.api.types.infer_dtype(series, skipna=True) == "date":
        return dates.round("D").date
    if not (_to_numbers(series.dropna(), "date") % 86400).any():
        dates = dates.round("D")
    return dates.tz_convert(getattr(next(iter(series.dropna()), None), "tzinfo", None))
