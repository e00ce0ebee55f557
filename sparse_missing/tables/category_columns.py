"""Columns of categories, as the index of each cell's level."""

import datetime
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .columns import Cells, Column, Kind, factorize, spread
from .drift import has_many_unseen
from .wording import listed

MOST_LEVELS = 250  # the estimators keep a level in one byte
_TRUTH_VALUES = {"true": "1", "false": "0"}
_TYPED_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(?:\.0*)?")


@dataclass(frozen=True, eq=False)
class CategoryColumn(Column):
    """`places` gives the level of each `level_key` seen in training, or NaN if it has none.

    The last `n_pools` levels are pools of rare values, each named by its commonest.
    `unseen_share` is the share of a later table's cells that is expected to be new.
    """

    places: Mapping[str, float] = field(default_factory=dict, repr=False)
    n_pools: int = 0
    unseen_share: float = 0.0
    kind: ClassVar[Kind] = "category"

    @classmethod
    def learn(
        cls, name: Any, codes: np.ndarray, values: list[Any], most_levels: int = MOST_LEVELS
    ) -> "CategoryColumn":
        """The commonest values get a level, in alphabetical order."""
        keys = np.array([level_key(value) for value in values], object)
        counts = np.bincount(codes[codes >= 0], minlength=len(values))
        alphabetical = np.argsort(keys)
        commonest = alphabetical[np.argsort(-counts[alphabetical], kind="stable")][:most_levels]
        levels = {keys[place]: values[place] for place in commonest}
        kept = sorted(levels)
        places = dict.fromkeys(keys, np.nan) | {key: place for place, key in enumerate(kept)}
        # Good and Turing: the values seen once tell how often a new one comes.
        unseen_share = (counts == 1).sum() / max(counts.sum(), 1)
        return cls(name, tuple(levels[key] for key in kept), places, unseen_share=unseen_share)

    @property
    def level_names(self) -> list[str]:
        """A label for each level."""
        n_single = len(self.levels) - self.n_pools
        pools = [f"{level} and others" for level in self.levels[n_single:]]
        return [*map(str, self.levels[:n_single]), *pools]

    @cached_property
    def _keys_by_spelling(self) -> dict[str, list[str]]:
        keys: dict[str, list[str]] = {}
        for key in self.places:
            keys.setdefault(_plain_spelling(key), []).append(key)
        return keys

    def _find_key(self, value: Any) -> str | None:
        """The training value that is meant: "male " is "Male", unless both were there."""
        key = level_key(value)
        if key in self.places:
            return key
        if key.strip() in self.places:
            return key.strip()
        alike = self._keys_by_spelling.get(_plain_spelling(key), [])
        return alike[0] if len(alike) == 1 else None

    def encode(self, series: pd.Series) -> Cells:
        return self.encode_factorized(*factorize(series))

    def encode_factorized(self, codes: np.ndarray, values: list[Any]) -> Cells:
        keys = [self._find_key(value) for value in values]
        by_value = [np.nan if key is None else self.places[key] for key in keys]
        return Cells(spread(by_value, codes), codes < 0)

    def decode(self, numbers: np.ndarray) -> np.ndarray:
        levels = np.fromiter([*self.levels, None], object, len(self.levels) + 1)
        return levels[np.nan_to_num(numbers, nan=-1).astype(int)]

    def decode_like(self, series: pd.Series, numbers: np.ndarray) -> np.ndarray:
        """Where `series` has its own spelling of a level, that is used."""
        decoded = self.decode(numbers)
        own = {self._find_key(value): value for value in reversed(factorize(series)[1])}
        for place in np.unique(numbers).astype(int):
            if (key := level_key(self.levels[place])) in own:
                decoded[numbers == place] = np.fromiter([own[key]], object, 1)
        return decoded

    def check(self, series: pd.Series, cells: Cells) -> str | None:
        has_no_level = np.isnan(cells.values) & ~cells.gaps
        n_given = int((~cells.gaps).sum())
        if not has_many_unseen(int(has_no_level.sum()), n_given, self.unseen_share):
            return None
        codes, values = factorize(series[has_no_level])
        is_new = np.array([self._find_key(value) is None for value in values])
        n_new = int(is_new[codes].sum())
        if not has_many_unseen(n_new, n_given, self.unseen_share):
            return None
        new = [values[place] for place in np.flatnonzero(is_new)]
        return (
            f"has values that training did not, in {n_new / n_given:.0%} of its cells, and these "
            f"carry no evidence: {listed(new)}. Training had {listed(self.levels)}"
        )


def level_key(value: Any) -> str:
    """Equal for 1, 1.0, True and "1": a gap elsewhere in a column changes its type."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating | bool | np.bool_) and float(value).is_integer():
        return str(int(value))
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime.date) else str(value)


def _plain_spelling(key: str) -> str:
    """Without what a spreadsheet or a typist changes: case, spaces, zeros around a number."""
    text = " ".join(unicodedata.normalize("NFKC", key).casefold().split())
    text = text.translate(_TYPED_PUNCTUATION)
    if number := _WHOLE_NUMBER.fullmatch(text):
        return number[1]
    return _TRUTH_VALUES.get(text, text)
