"""Dates as people write them. A column is read in one way throughout, or not at all."""

import datetime
import re
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .doubts import UnclearError
from .wording import listed

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name: str(number)
    for number, month in enumerate(_MONTHS.split(), 1)
    for name in (month, month[:3], month[:4])
}
_MONTH = "|".join(_MONTH_NUMBERS)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:[T ,:]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<seconds>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_FORMS = [
    rf"(?i)^{_WEEKDAY}{date}{_TIME}$"
    for date in (
        r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
        rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)[-/.]{_YEAR}",
        rf"{_DAY}[-/. ]*(?P<month>{_MONTH})[-/., ]*{_YEAR}",
        rf"(?P<month>{_MONTH})[-. ]+{_DAY}[-, ]+{_YEAR}",
    )
]
_FIELDS = list(dict.fromkeys(re.findall(r"<(\w+)>", "".join(_FORMS))))
_ANY_FORM = re.compile(re.sub(r"\(\?i\)|\?P<\w+>", "", "|".join(_FORMS)), re.IGNORECASE)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?P<zone>Z|[+-][\d:]+)?)?")
_VERSION = r"^(\d\.\d\d?|\d\d\.\d)\.\d\d$"  # 1.2.10 is more often a version than a date
_SAMPLE_CELLS = 20  # enough to rule out most columns before a pass over all their cells
_MOST_EXPLAINED = 200  # distinct cells tried one by one, to name a date that does not exist
_YEARS_AHEAD = 5  # two-digit years further ahead than this belong to the last century


@dataclass(frozen=True)
class Dates:
    """`dayfirst` is None unless the column itself shows the order of day and month."""

    values: pd.Series
    dayfirst: bool | None = None
    remarks: tuple[str, ...] = ()


def is_date(text: str) -> bool:
    """Whether the text has the form of a date."""
    return bool(_ANY_FORM.match(text))


def parse_dates(
    texts: pa.Array | pa.ChunkedArray, dayfirst: bool | None = None, last_year: int | None = None
) -> Dates | None:
    """None unless every cell is a date. Times with a zone come back in UTC.

    `dayfirst` settles 01/02/2024 where no other cell does; without it that is an UnclearError.
    `last_year` is the latest year that two digits may stand for.
    """
    sample = texts.drop_null()[:_SAMPLE_CELLS].to_pylist()
    if not sample or not all(map(is_date, sample)):
        return None
    try:
        if all(map(_ISO.fullmatch, sample)) and (first := _ISO.fullmatch(sample[0])):
            zone = "UTC" if first["zone"] else None
            instants = texts.cast(pa.timestamp("us", zone)).to_pandas()
            return Dates(instants.copy())  # Arrow's own memory is read-only
    except pa.ArrowInvalid:
        pass  # a later cell has another form
    distinct = texts.unique().drop_null()
    fields = _split_fields(distinct)
    dates = None if fields is None else _assemble(distinct, fields, dayfirst, last_year)
    if dates is None:
        return None
    places = pc.index_in(texts, distinct).fill_null(-1).to_numpy()
    values = pd.Series(dates.values.array.take(places, allow_fill=True))
    return Dates(values, dates.dayfirst, dates.remarks)


def explain_not_dates(texts: pa.Array) -> str:
    """Why `parse_dates` gave None for a column that is mostly dates."""
    distinct = texts.unique().drop_null()
    is_written_as_date = reduce(pc.or_, (pc.match_substring_regex(distinct, f) for f in _FORMS))
    if odd := distinct.filter(pc.invert(is_written_as_date)).to_pylist():
        return f"{listed(odd)} stand among its dates. If they are gaps, list them in missing=."
    if versions := distinct.filter(pc.match_substring_regex(distinct, _VERSION)).to_pylist():
        return f"{versions[0]!r} may be a version or a date. For dates, give dayfirst=True."
    suspects = distinct[:_MOST_EXPLAINED].to_pylist()
    if impossible := [text for text in suspects if parse_dates(pa.array([text]), True) is None]:
        return f"no such date exists as {listed(impossible)}. If it is a gap, list it in missing=."
    return (
        "its dates cannot all be read in one way: some do not exist, or they differ in the order "
        "of day and month, or in having a time zone."
    )


def _split_fields(texts: pa.Array) -> dict[str, pa.Array] | None:
    """Each field of each cell, as text; "" where the cell's form has no such field."""
    fields = dict.fromkeys(_FIELDS, pa.repeat("", len(texts)))
    n_matched = 0
    for form in _FORMS:
        found = pc.extract_regex(texts, form)
        for field, cells in zip(found.type, found.flatten(), strict=True):
            fields[field.name] = pc.coalesce(cells, fields[field.name])
        n_matched += len(found) - found.null_count
        if n_matched == len(texts):
            return fields
    return None


def _numbers(field: pa.Array) -> np.ndarray:
    return pc.utf8_lpad(field, 1, "0").cast(pa.float64()).to_numpy()


def _assemble(
    texts: pa.Array, fields: dict[str, pa.Array], dayfirst: bool | None, last_year: int | None
) -> Dates | None:
    first = _numbers(fields["first"])
    second = _numbers(fields["second"])
    is_dotted = pc.any(pc.equal(fields["mark"], ".")).as_py()
    is_short = pc.equal(pc.utf8_length(fields["year"]), 2).to_numpy(zero_copy_only=False)
    if dayfirst is None and pc.any(pc.match_substring_regex(texts, _VERSION)).as_py():
        return None
    remarks = []
    shown_order = bool(first.max() > 12) if max(first.max(), second.max()) > 12 else None
    if shown_order is not None:
        if dayfirst not in (None, shown_order):
            remarks.append(f"its dates can only be read with dayfirst={shown_order}.")
        dayfirst = shown_order
    elif dayfirst is None and (first != second).any():
        example = texts[int(np.argmax(first != second))].as_py()
        if not is_dotted:
            message = f"{example!r} may begin with the day or the month."
            raise UnclearError(f"{message} Give dayfirst=True or False.", "dayfirst", (True, False))
        dayfirst = True
        remarks.append(f"{example!r} was read with the day first (override with dayfirst=False).")

    year = _numbers(fields["year"])
    if is_short.any():
        last_year = last_year or datetime.date.today().year + _YEARS_AHEAD
        year = np.where(is_short, last_year - (last_year - year) % 100, year)
        remarks.append(
            f"two-digit years leave the century open, and were read as {year[is_short].min():.0f} "
            f"to {year[is_short].max():.0f} (override with last_year=, the latest year possible)."
        )
    # A cell has either its day and month or its first and second; the other two are zero.
    day = _numbers(fields["day"]) + (first if dayfirst else second)
    month = _month_numbers(fields["month"]) + (second if dayfirst else first)
    values = _instants(year, month, day, fields)
    return None if values is None else Dates(values, shown_order, tuple(remarks))


def _month_numbers(field: pa.Array) -> np.ndarray:
    places = pc.index_in(pc.utf8_lower(field), pa.array(list(_MONTH_NUMBERS)))
    return _numbers(pc.coalesce(pc.take(list(_MONTH_NUMBERS.values()), places), field))


def _instants(
    year: np.ndarray, month: np.ndarray, day: np.ndarray, fields: dict[str, pa.Array]
) -> pd.Series | None:
    """None if a day or a time does not exist, or if only some cells name their zone."""
    months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("datetime64[M]")
    days = months + (day - 1).astype(np.int64).astype("timedelta64[D]")
    half = pc.utf8_lower(fields["half"]).to_numpy(zero_copy_only=False)
    hour = _numbers(fields["hour"])
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    minute = _numbers(fields["minute"])
    seconds = _numbers(fields["seconds"])
    day_exists = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    time_exists = (hour <= 24) & (minute < 60) & (seconds < 61)
    zones = fields["zone"].dictionary_encode()
    names = zones.dictionary.to_pylist()
    if not (day_exists & time_exists).all() or ("" in names and len(names) > 1):
        return None
    offsets = np.array([_offset_minutes(name) for name in names])[zones.indices.to_numpy()]
    microseconds = np.rint(1e6 * (60 * (60 * hour + minute - offsets) + seconds))
    instants = pd.Series(days + microseconds.astype(np.int64).astype("timedelta64[us]"))
    return instants if names == [""] else instants.dt.tz_localize("UTC")


def _offset_minutes(zone: str) -> int:
    if not zone.startswith(("+", "-")):
        return 0
    minutes = 60 * int(zone[1:3]) + int(zone[3:].lstrip(":") or 0)
    return -minutes if zone[0] == "-" else minutes
