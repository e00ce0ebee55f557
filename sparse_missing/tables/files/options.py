"""What the user says about a file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class ColumnOptions:
    missing: tuple[Any, ...] = ()
    not_missing: frozenset[str] = frozenset()
    is_category: bool = False
    is_numeric: bool = False
    decimal: str | None = None
    dayfirst: bool | None = None
    last_year: int | None = None

    def settle(self, option: str, choice: Any) -> "ColumnOptions":
        return replace(self, **{option: choice})


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read_table`."""

    header: int | Sequence[int] | str | None = "auto"
    footer: int | str = "auto"
    missing: Any = ()
    not_missing: Any = ()
    categorical: Any = ()
    numeric: Any = ()
    sep: str | None = None
    quote: str | None = None
    decimal: Any = None
    dayfirst: Any = None
    last_year: Any = None
    encoding: str | None = None
    sheet: int | str | None = None

    def __post_init__(self) -> None:
        for name in ("missing", "not_missing", "categorical", "numeric"):
            if not isinstance(value := getattr(self, name), Mapping):
                object.__setattr__(self, name, as_list(value))  # an iterator is read only once
        if self.quote not in (None, "", '"', "'"):
            raise ValueError(f"""quote must be '"', "'" or "", not {self.quote!r}.""")

    def check_names(self, names: Iterable[Any]) -> None:
        """Refuse an option for a column that is not there."""
        names = list(names)
        by_column = (self.missing, self.not_missing, self.decimal, self.dayfirst, self.last_year)
        named = [name for option in by_column if isinstance(option, Mapping) for name in option]
        if unknown := [n for n in [*self.categorical, *self.numeric, *named] if n not in names]:
            raise ValueError(f"there is no column {unknown}. The columns are {names}.")

    def for_column(self, name: Any) -> ColumnOptions:
        decimal = _for_column(self.decimal, name)
        if decimal not in (None, ".", ","):
            raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
        return ColumnOptions(
            missing=tuple(as_list(_for_column(self.missing, name))),
            not_missing=frozenset(map(str, as_list(_for_column(self.not_missing, name)))),
            is_category=name in self.categorical,
            is_numeric=name in self.numeric,
            decimal=decimal,
            dayfirst=_for_column(self.dayfirst, name),
            last_year=_for_column(self.last_year, name),
        )


def as_list(values: Any) -> list[Any]:
    if values is None:
        return []
    values = values if pd.api.types.is_list_like(values) else [values]
    return [value.item() if isinstance(value, np.number | np.str_) else value for value in values]


def _for_column(option: Any, name: Any) -> Any:
    return option.get(name) if isinstance(option, Mapping) else option
