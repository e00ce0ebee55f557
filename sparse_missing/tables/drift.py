"""Whether a later table is so unlike the training table that its answers are in doubt."""

from dataclasses import dataclass

import numpy as np

FEWEST_CELLS = 3  # one or two odd cells say nothing about their column
_SAMPLE_ROWS = 2000  # enough to place the ends of a column's range
_TAIL_SHARE = 0.01  # of the values at each end, which may be typing errors
_FEWEST_TO_TRIM = 20  # values; with fewer, the ends are ordinary ones
_RANGE_MARGIN = 0.25  # of the range's width: ordinary rows overstep it by less
_MAGNITUDE_TAIL_SHARE = 0.05  # of the cells at each end; wider, as a long tail has no clear end
_MAGNITUDE_MARGIN = 2.0  # a factor, beyond those tails
_FEWEST_MAGNITUDES = 10  # cells; ordinary rows are small or large too often for fewer to tell
_UNSEEN_MARGIN = 0.2  # share of the cells, above that expected, that must be new levels
_STANDARD_ERRORS = 3  # by which that share must also exceed the expected one


def has_many_unseen(n_unseen: int, n_cells: int, expected_share: float) -> bool:
    """Whether clearly more of a column's cells are new levels than training would suggest."""
    if n_unseen < FEWEST_CELLS:
        return False
    standard_error = np.sqrt(expected_share * (1 - expected_share) / n_cells)
    margin = max(_UNSEEN_MARGIN, _STANDARD_ERRORS * standard_error)
    return bool(n_unseen / n_cells > expected_share + margin)


def sample_rows(values: np.ndarray) -> np.ndarray:
    """A bounded number of rows, from all parts of the table."""
    return values[:: max(len(values) // _SAMPLE_ROWS, 1)]


@dataclass(frozen=True, eq=False)
class UsualRanges:
    """For each column, the ends of its values and of their magnitudes, zeros aside.

    Magnitudes show a change of units in a column that starts at zero or has a long tail.
    """

    low: np.ndarray
    high: np.ndarray
    smallest: np.ndarray
    largest: np.ndarray

    @classmethod
    def learn(cls, values: np.ndarray) -> "UsualRanges":
        ordered = np.sort(sample_rows(values), axis=0)
        magnitudes = np.where(ordered == 0, np.nan, np.abs(ordered))
        distinct = np.where(np.diff(ordered, axis=0, prepend=np.nan) == 0, np.nan, ordered)
        # An end is trimmed only if it is rare both among the rows and among the distinct values.
        ends = [*_trimmed_ends(ordered, _TAIL_SHARE), *_trimmed_ends(distinct, _TAIL_SHARE)]
        smallest, largest = _trimmed_ends(magnitudes, _MAGNITUDE_TAIL_SHARE)
        return cls(np.min(ends, axis=0), np.max(ends, axis=0), smallest, largest)

    def find_shifted(self, values: np.ndarray) -> np.ndarray:
        """For each column, whether most of its cells are far from those of training."""
        values = sample_rows(values)
        margin = _RANGE_MARGIN * (self.high - self.low)
        is_outside = (values < self.low - margin) | (values > self.high + margin)
        magnitudes = np.where(values == 0, np.nan, np.abs(values))
        is_small = magnitudes < self.smallest / _MAGNITUDE_MARGIN
        is_large = magnitudes > self.largest * _MAGNITUDE_MARGIN
        return (
            _is_most(is_outside, values, FEWEST_CELLS)
            | _is_most(is_small, magnitudes, _FEWEST_MAGNITUDES)
            | _is_most(is_large, magnitudes, _FEWEST_MAGNITUDES)
        )


def _trimmed_ends(values: np.ndarray, tail_share: float) -> tuple[np.ndarray, np.ndarray]:
    ordered = np.sort(values, axis=0)
    n_seen = (~np.isnan(ordered)).sum(axis=0)
    n_trimmed = np.where(n_seen > _FEWEST_TO_TRIM, np.ceil(tail_share * n_seen), 0).astype(int)
    columns = np.arange(values.shape[1])
    return ordered[n_trimmed, columns], ordered[n_seen - 1 - n_trimmed, columns]


def _is_most(is_odd: np.ndarray, values: np.ndarray, fewest: int) -> np.ndarray:
    n_odd = is_odd.sum(axis=0)
    return (n_odd >= fewest) & (2 * n_odd > (~np.isnan(values)).sum(axis=0))
