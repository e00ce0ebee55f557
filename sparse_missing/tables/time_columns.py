"""Columns of dates and of durations, as seconds."""

import datetime
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from .columns import Cells, Column, Kind, factorize, holds_text, spread
from .date_text import Dates, is_date, parse_dates
from .doubts import UnclearError
from .gap_words import is_gap_word

_STEP_SECONDS = (86400.0, 3600.0, 60.0, 1.0, 1e-3, 1e-6, 1e-9)  # coarsest first
_SECOND = np.timedelta64(1, "s")
_EPOCH = np.datetime64(0, "s")
_MOST_NANOSECOND_SECONDS = 9e9  # int64 nanoseconds overflow a little past this


@dataclass(frozen=True, eq=False)
class _TimeColumn(Column):
    step_seconds: float = _STEP_SECONDS[-1]

    def with_step_of(self, seconds: np.ndarray) -> Self:
        """Whole days stay whole days when they are imputed, and likewise for finer units."""
        seen = seconds[~np.isnan(seconds)]
        for step in _STEP_SECONDS:
            if np.allclose(seen, np.rint(seen / step) * step, rtol=1e-15, atol=0):
                return replace(self, step_seconds=step)
        return self

    def snap(self, numbers: np.ndarray) -> np.ndarray:
        return np.rint(numbers / self.step_seconds) * self.step_seconds

    def _spans(self, seconds: np.ndarray) -> np.ndarray:
        fits = np.abs(np.nan_to_num(seconds)).max(initial=0) < _MOST_NANOSECOND_SECONDS
        if self.step_seconds < 1e-6 and fits:
            return np.rint(seconds * 1e9).astype("timedelta64[ns]")
        return np.rint(seconds * 1e6).astype("timedelta64[us]")


@dataclass(frozen=True, eq=False)
class DurationColumn(_TimeColumn):
    kind: ClassVar[Kind] = "duration"

    def encode(self, series: pd.Series) -> Cells:
        if isinstance(series.dtype, np.dtype) and series.dtype.kind == "m":
            seconds = series.to_numpy() / _SECOND
        else:
            codes, values = factorize(series)
            seconds = spread([self._seconds(value) for value in values], codes)
        return Cells(seconds, np.isnan(seconds))

    def _seconds(self, value: Any) -> float:
        if is_gap_word(value):
            return np.nan
        if isinstance(value, datetime.time):
            value = value.isoformat()
        if not np.isnan(pd.to_numeric(str(value), errors="coerce")):  # a number has no unit
            raise self.mismatch([value])
        try:
            return pd.Timedelta(value).to_timedelta64() / _SECOND
        except ValueError:
            raise self.mismatch([value]) from None

    def decode(self, numbers: np.ndarray) -> pd.TimedeltaIndex:
        return pd.TimedeltaIndex(self._spans(numbers))

    def decode_like(self, series: pd.Series, numbers: np.ndarray) -> Any:
        spans = self.decode(numbers)
        if pd.api.types.infer_dtype(series, skipna=True) == "time":
            return (pd.Timestamp(0) + spans).time
        return spans.astype(str) if holds_text(series) else spans


@dataclass(frozen=True, eq=False)
class DateColumn(_TimeColumn):
    """Seconds on the clock of `zone`, the training table's. `dayfirst` is how it wrote dates."""

    zone: datetime.tzinfo | None = None
    dayfirst: bool | None = None
    kind: ClassVar[Kind] = "date"

    @classmethod
    def learn(cls, series: pd.Series) -> "DateColumn":
        return cls(series.name, zone=_zone(series))

    @classmethod
    def learn_from_text(cls, name: Any, values: list[Any]) -> "DateColumn | None":
        """None unless the distinct values are all dates, in a clear order of day and month."""
        first = next((value for value in values if not is_gap_word(value)), "")
        if not is_date(str(first).strip()):
            return None
        try:
            dates = _parse(values, None)
        except UnclearError:
            return None
        return (
            None if dates is None else cls(name, zone=dates.values.dt.tz, dayfirst=dates.dayfirst)
        )

    def encode(self, series: pd.Series) -> Cells:
        dates = self._dates(series)
        if dates.tz is not None:
            dates = dates.tz_convert(self.zone or dates.tz).tz_localize(None)
        seconds = (dates.to_numpy() - _EPOCH) / _SECOND
        return Cells(seconds, np.isnan(seconds))

    def _dates(self, series: pd.Series) -> pd.DatetimeIndex:
        if isinstance(series.dtype, pd.PeriodDtype):
            return pd.PeriodIndex(series).to_timestamp()
        if isinstance(series.dtype, pd.ArrowDtype) and series.dtype.kind == "M":
            return pd.DatetimeIndex(pa.array(series).to_pandas(date_as_object=False))
        if series.dtype.kind == "M":
            return pd.DatetimeIndex(series)
        codes, values = factorize(series)
        return pd.DatetimeIndex(self._convert(values).array.take(codes, allow_fill=True))

    def _convert(self, values: list[Any]) -> pd.Index | pd.Series:
        values = [v.to_timestamp() if isinstance(v, pd.Period) else v for v in values]
        if all(isinstance(value, datetime.date | np.datetime64) for value in values):
            is_zoned = any(getattr(value, "tzinfo", None) for value in values)
            return pd.to_datetime(values, utc=is_zoned)
        if all(map(is_gap_word, values)):
            return pd.DatetimeIndex([pd.NaT] * len(values))
        try:
            dates = _parse(values, self.dayfirst)
        except UnclearError:
            doubt = "Their day and month could be swapped: convert them with pandas.to_datetime."
            raise ValueError(f"{self.mismatch(values)} {doubt}") from None
        if dates is None:
            raise self.mismatch([value for value in values if not is_date(str(value))] or values)
        return dates.values

    def check(self, series: pd.Series, cells: Cells) -> str | None:
        if cells.gaps.all():
            return None
        is_zoned = self._dates(series).tz is not None
        if self.zone and not is_zoned:
            return f"has no time zone, so its times were taken to be in {self.zone}, as in training"
        if is_zoned and not self.zone:
            return "has a time zone, but had none in training, so its local times were used"
        return None

    def decode(self, numbers: np.ndarray) -> pd.DatetimeIndex:
        clock = pd.DatetimeIndex(_EPOCH + self._spans(numbers))
        return _in_zone(clock, self.zone)

    def decode_like(self, series: pd.Series, numbers: np.ndarray) -> Any:
        dates = self.decode(numbers)
        clock = dates.tz_localize(None)
        if isinstance(series.dtype, pd.PeriodDtype):
            return clock.to_period(series.dtype.freq)
        if pd.api.types.infer_dtype(series, skipna=True) == "date":
            return clock.round("D").date
        if holds_text(series):
            return dates.astype(str)
        if series.dtype.kind != "M" and series.isna().all():
            return dates
        zone = _zone(series)
        return dates.tz_convert(zone) if zone and self.zone else _in_zone(clock, zone)


def _parse(values: list[Any], dayfirst: bool | None) -> Dates | None:
    texts = [None if is_gap_word(value) else str(value).strip() for value in values]
    return parse_dates(pa.array(texts, pa.string()), dayfirst)


def _zone(series: pd.Series) -> datetime.tzinfo | None:
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        return series.dtype.tz
    if isinstance(series.dtype, np.dtype) and series.dtype.kind == "M":
        return None
    return getattr(next(iter(series.dropna()), None), "tzinfo", None)


def _in_zone(clock: pd.DatetimeIndex, zone: datetime.tzinfo | None) -> pd.DatetimeIndex:
    """An hour that the clocks repeat is its first; one that they skip is the next."""
    is_summer = np.ones(len(clock), bool)
    return clock.tz_localize(zone, ambiguous=is_summer, nonexistent="shift_forward")
