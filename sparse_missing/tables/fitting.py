"""Learning the description of each column from the training table."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from . import identifiers
from .category_columns import MOST_LEVELS, CategoryColumn
from .columns import Cells, Column, factorize
from .drift import UsualRanges
from .encoding import Table, TableEncoder, refuse_infinity
from .identifiers import IDENTIFIER, REPEATED_ID, ROW_COUNTER
from .number_columns import NumberColumn
from .pooling import pool_rare_levels
from .time_columns import DateColumn, DurationColumn
from .wording import listed

_NUMBER_TYPES = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_DATE_TYPES = {"datetime64", "datetime", "date", "period"}
_DURATION_TYPES = {"timedelta64", "timedelta", "time"}
_TEXT_TYPES = {"string", "mixed", "mixed-integer"}
_HASH_MULTIPLIER = 1_000_003  # a prime, so that the order of a row's cells matters
_MOST_NAMED = 30  # columns in one notice


def fit_encoder(
    table: Table,
    labels: np.ndarray | None = None,
    groups: ArrayLike | None = None,
    *,
    owner: str = "the model",
    keep_constant: bool = False,
) -> tuple[TableEncoder, Cells]:
    """The description of each column, and the cells to train on. Nothing is warned of here.

    With `labels`, the class indices, a category of over 250 levels has its rare ones pooled by
    class. The training cells then differ from `encoder.encode(table)`: no row's pool depends on
    its own label, or on those of its copies or its group.
    """
    group_codes = None
    if groups is not None:
        group_codes, _ = pd.factorize(pd.Series(groups), use_na_sentinel=False)
    training = _TrainingTable(table, group_codes)
    if isinstance(table, pd.DataFrame):
        for place in range(table.shape[1]):
            training.judge_as_identifier(place)
    if labels is not None:
        training.pool_levels(labels)
    constants = training.leave_out_unvarying(keep_constant)
    names = [column.name for column in training.columns]
    used = np.flatnonzero([name not in training.left_out for name in names])
    cells = Cells(training.values.take(used, axis=1), training.gaps.take(used, axis=1))
    encoder = TableEncoder(
        all_columns=training.columns,
        used=used,
        by_name=isinstance(table, pd.DataFrame),
        owner=owner,
        constants=constants,
        left_out=training.left_out,
        repeated_ids=training.repeated_ids,
        notices=training.write_notices(),
        ranges=UsualRanges.learn(cells.values),
    )
    return encoder, cells


@dataclass
class _TrainingTable:
    """The training cells under all columns, while it is decided which columns to use."""

    table: Table
    groups: np.ndarray | None
    columns: list[Column] = field(default_factory=list)
    categories: dict[int, tuple[np.ndarray, list[Any]]] = field(default_factory=dict)
    left_out: dict[Any, str] = field(default_factory=dict)
    repeated_ids: list[Any] = field(default_factory=list)

    def __post_init__(self) -> None:
        if isinstance(self.table, np.ndarray):
            self.values = self.table.astype(float, copy=False)
            self.gaps = np.isnan(self.values)
            self.columns = [NumberColumn.learn(*column) for column in enumerate(self.values.T)]
        else:
            self.values = np.empty(self.table.shape, order="F")
            self.gaps = np.empty(self.table.shape, bool, order="F")
            for place, (_, series) in enumerate(self.table.items()):
                column, cells = self._learn_column(place, series)
                self.columns.append(column)
                self.values[:, place], self.gaps[:, place] = cells
        refuse_infinity(self.values, self.columns)

    def _learn_column(self, place: int, series: pd.Series) -> tuple[Column, Cells]:
        name = series.name
        if series.dtype.kind == "c":
            raise ValueError(f"Complex data not supported, in column {name!r}.")
        held = pd.api.types.infer_dtype(series, skipna=True)
        if held in _NUMBER_TYPES:
            cells = NumberColumn(name).encode(series)
            return NumberColumn.learn(name, cells.values), cells
        if held in _DATE_TYPES:
            return _with_step(DateColumn.learn(series), series)
        if held in _DURATION_TYPES:
            return _with_step(DurationColumn(name), series)
        codes, values = factorize(series)
        if held in _TEXT_TYPES:
            if numbers := NumberColumn.learn_from_text(name, codes, values):
                return numbers, numbers.encode(series)
            if dates := DateColumn.learn_from_text(name, values):
                return _with_step(dates, series)
        self.categories[place] = codes, values
        if len(values) > MOST_LEVELS and identifiers.is_free_text(codes[codes >= 0]):
            # It will be left out, so the model need not keep its values.
            return CategoryColumn(name), Cells(np.full(len(codes), np.nan), codes < 0)
        category = CategoryColumn.learn(name, codes, values)
        return category, category.encode_factorized(codes, values)

    def _hash_column(self, place: int) -> np.ndarray:
        cells = self.categories[place][0] if place in self.categories else self.values[:, place]
        return pd.util.hash_array(cells) * np.uint64(2 * place * _HASH_MULTIPLIER + 1)

    @cached_property
    def _row_hashes(self) -> np.ndarray:
        hashes = np.zeros(len(self.values), np.uint64)
        for place in range(len(self.columns)):
            hashes += self._hash_column(place)
        return hashes

    def _number_copies(self, place: int, n_values: int) -> np.ndarray:
        """One number for a row and its copies.

        If the other columns vary less than this one, equal rows are chance rather than copies.
        """
        n_other_rows = len(pd.unique(self._row_hashes - self._hash_column(place)))
        if 2 * n_other_rows < n_values:
            return np.arange(len(self.values))
        return pd.factorize(self._row_hashes)[0]

    def judge_as_identifier(self, place: int) -> None:
        """Leave the column out if it names rows, and record it if it names their subjects."""
        column = self.columns[place]
        codes = self._identifying_codes(place)
        if codes is None or (n_values := codes.max() + 1) < identifiers.fewest_values(column.name):
            return
        _, originals = np.unique(self._number_copies(place, n_values), return_index=True)
        rows = originals[codes[originals] >= 0]
        if reason := self._why_names_rows(place, codes, rows):
            self.left_out[column.name] = reason
        may_repeat = identifiers.is_named_as_id(column.name) or (
            place in self.categories and not reason
        )
        if may_repeat:
            self._judge_as_repeated_id(place, codes, rows)

    def _why_names_rows(self, place: int, codes: np.ndarray, rows: np.ndarray) -> str | None:
        """`rows` are those that have a value and are no copy of another."""
        if place in self.categories:
            return IDENTIFIER if identifiers.is_free_text(codes[rows]) else None
        name = self.columns[place].name
        reason = identifiers.classify_numbers(name, place, self.values[rows, place])
        return None if reason == ROW_COUNTER and len(self.columns) == 1 else reason

    def _judge_as_repeated_id(self, place: int, codes: np.ndarray, rows: np.ndarray) -> None:
        """A shop's or a ward's ID may be evidence, so only a subject's is left out."""
        name = self.columns[place].name
        # Both are numbered in order of first appearance.
        is_the_groups = self.groups is not None and np.array_equal(codes, self.groups)
        others = np.delete(self.values[rows], place, axis=1)
        if is_the_groups or identifiers.repeats_like_an_id(name, codes[rows], others):
            self.repeated_ids.append(name)
            if is_the_groups or identifiers.is_named_as_subject(name):
                self.left_out[name] = REPEATED_ID

    def _identifying_codes(self, place: int) -> np.ndarray | None:
        """Each row's place among the column's values, or None if it cannot be an identifier."""
        if place in self.categories:
            return self.categories[place][0]
        column = self.columns[place]
        if not isinstance(column, NumberColumn) or not column.is_whole:
            return None
        is_counter = identifiers.is_named_as_counter(column.name, place)
        if is_counter or identifiers.is_named_as_id(column.name):
            return pd.factorize(self.values[:, place])[0]
        return None

    def pool_levels(self, labels: np.ndarray) -> None:
        for place, (codes, values) in self.categories.items():
            name = self.columns[place].name
            if len(values) > MOST_LEVELS and name not in self.left_out:
                units = self.groups
                if units is None:
                    units = self._number_copies(place, len(values))
                pooled = pool_rare_levels(name, codes, values, labels, units)
                self.columns[place], self.values[:, place] = pooled

    def leave_out_unvarying(self, keep_constant: bool) -> dict[int, float]:
        """Returns the value of each constant column, by its place."""
        low = np.fmin.reduce(self.values)
        high = np.fmax.reduce(self.values)
        # One value and some gaps is a tick box: whether it is filled in may matter.
        is_constant = (low == high) & ~np.isnan(self.values).any(axis=0) & (not keep_constant)
        for place in np.flatnonzero(np.isnan(low)):
            reason = "empty" if self.gaps[:, place].all() else IDENTIFIER
            self.left_out.setdefault(self.columns[place].name, reason)
        for place in np.flatnonzero(is_constant):
            self.left_out.setdefault(self.columns[place].name, "constant")
        return {int(place): low[place] for place in np.flatnonzero(is_constant)}

    def write_notices(self) -> list[str]:
        notices = []
        for reason in (IDENTIFIER, ROW_COUNTER, REPEATED_ID):
            if names := [name for name, why in self.left_out.items() if why == reason]:
                notices.append(f"Left out, as {reason}: {listed(names, _MOST_NAMED)}.")
        if self.repeated_ids and self.groups is None:
            notices.append(
                f"The values of {listed(self.repeated_ids)} repeat like an ID. If rows with one "
                "value come from one subject, give that column as groups=, or the model will be "
                "tested on subjects that it was trained on, and look better than it is."
            )
        for column in self.columns:
            if isinstance(column, NumberColumn) and (column.words or column.bounds):
                notices.append(_describe_text_numbers(column))
        return notices


def _with_step(column: DateColumn | DurationColumn, series: pd.Series) -> tuple[Column, Cells]:
    cells = column.encode(series)
    return column.with_step_of(cells.values), cells


def _describe_text_numbers(column: NumberColumn) -> str:
    readings = []
    if column.words:
        readings.append(f"{listed(column.words)} as gaps")
    if column.bounds:
        readings.append(f"{listed(column.bounds)} as the limits that they name")
    return f"Column {column.name!r} was read as numbers, with {' and '.join(readings)}."
