"""Scales for columns of numbers, none of which a wild cell can move."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy.special import ndtr, ndtri

_TRIMMED_SHARE = 0.01  # of a column's cells, at each end
_FEWEST_TO_TRIM = 10  # cells; with fewer, an extreme cannot be told from the rest
_FENCE_RANGES = 5.0  # trimmed ranges past either end; even long tails seldom reach further
_WIDEST_COLUMN = 2.0  # median ranges; a wider column of a signal is taken to be in another unit
_LARGEST_SCALED = 1e6  # ranges; the fourth power of this is still a finite float32
# The quantiles at which a column's distribution is kept: a tenth of a standard deviation apart.
_KNOT_SHARES = ndtr(np.linspace(-3, 3, 61))


class Scaling(Protocol):
    """An increasing map of each column, (n_rows, n_columns). NaN stays NaN."""

    def forward(self, numbers: np.ndarray) -> np.ndarray: ...

    def inverse(self, scaled: np.ndarray) -> np.ndarray: ...


class AsGiven:
    def forward(self, numbers: np.ndarray) -> np.ndarray:
        return numbers

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        return scaled


class ByRange:
    """Divides by the trimmed range, so that a louder signal keeps its direction."""

    def __init__(self, numbers: np.ndarray) -> None:
        low, high = trimmed_range(numbers)
        self._ranges = np.where(high > low, high - low, 1.0)

    def forward(self, numbers: np.ndarray) -> np.ndarray:
        return np.clip(numbers / self._ranges, -_LARGEST_SCALED, _LARGEST_SCALED)

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self._ranges


class Peaks(ByRange):
    """Signed squares in one unit. A signal's peaks then count most, and noise spares those."""

    def __init__(self, numbers: np.ndarray) -> None:
        super().__init__(numbers)
        self._ranges = np.maximum(np.median(self._ranges), self._ranges / _WIDEST_COLUMN)

    def forward(self, numbers: np.ndarray) -> np.ndarray:
        scaled = super().forward(numbers)
        return scaled * abs(scaled)

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        return super().inverse(np.sign(scaled) * np.sqrt(abs(scaled)))


class StandardScores:
    """Standard deviations from the mean, with wild values held to the range of the rest."""

    def __init__(self, numbers: np.ndarray) -> None:
        self.low, self.high = plausible_range(numbers)
        ranges = np.where(self.high > self.low, self.high - self.low, 1.0)
        shares = (self.clip(numbers) - self.low) / ranges  # so that squares stay finite
        mean_shares = observed_means(shares)
        deviations = np.sqrt(observed_means((shares - mean_shares) ** 2))
        self.means = self.low + ranges * mean_shares
        self.deviations = ranges * np.where(deviations > 0, deviations, 1.0)

    def clip(self, numbers: np.ndarray) -> np.ndarray:
        return np.clip(numbers, self.low, self.high)

    def forward(self, numbers: np.ndarray) -> np.ndarray:
        return (self.clip(numbers) - self.means) / self.deviations

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.deviations + self.means


class NormalScores:
    """Replaces a number by the normal quantile of its rank, so that only the order matters."""

    def __init__(self, numbers: np.ndarray) -> None:
        self._knots = []
        self._scores = []
        ordered, counts = _sort_columns(numbers)
        quantiles = _inner_quantiles(ordered, counts, _KNOT_SHARES)
        for column, count, own_quantiles in zip(ordered, counts, quantiles, strict=True):
            knots = np.unique(own_quantiles)
            n_below = column[:count].searchsorted(knots, "left")
            n_up_to = column[:count].searchsorted(knots, "right")
            self._knots.append(knots)
            self._scores.append(ndtri((n_below + n_up_to) / (2 * count)))

    def forward(self, numbers: np.ndarray) -> np.ndarray:
        return _interpolate(numbers, self._knots, self._scores)

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        return _interpolate(scaled, self._scores, self._knots)


SCALINGS: dict[str, Callable[[np.ndarray], Scaling]] = {
    "none": lambda _: AsGiven(),
    "range": ByRange,
    "peaks": Peaks,
    "standard scores": StandardScores,
    "normal scores": NormalScores,
}


def observed_means(numbers: np.ndarray) -> np.ndarray:
    """Of each column; zero for an empty one."""
    return np.nansum(numbers, axis=0) / np.maximum((~np.isnan(numbers)).sum(axis=0), 1)


def trimmed_range(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's ends without its extreme cells, or with them if nothing else varies."""
    ordered, counts = _sort_columns(numbers)
    low, high = _inner_quantiles(ordered, counts, np.array([_TRIMMED_SHARE, 1 - _TRIMMED_SHARE])).T
    least = ordered[:, 0]
    greatest = ordered[np.arange(len(counts)), counts - 1]
    return np.where(high > low, low, least), np.where(high > low, high, greatest)


def plausible_range(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest values, but for wild ones."""
    low, high = trimmed_range(numbers)
    margin = _FENCE_RANGES * (high - low)
    tame = np.where((numbers >= low - margin) & (numbers <= high + margin), numbers, low)
    return tame.min(axis=0), tame.max(axis=0)


def _sort_columns(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(n_columns, n_rows) with gaps last, and each count of values. An empty column gets a zero."""
    ordered = np.array(numbers.T, order="C")
    ordered.sort()
    ordered[:, 0] = np.nan_to_num(ordered[:, 0])
    return ordered, (~np.isnan(ordered)).sum(axis=1)


def _inner_quantiles(ordered: np.ndarray, counts: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(n_columns, n_shares), none of which is the column's least or greatest cell."""
    last = counts[:, None] - 1
    n_trimmed = (counts[:, None] >= _FEWEST_TO_TRIM).astype(np.intp)
    ranks = np.clip(np.rint(shares * last).astype(np.intp), n_trimmed, last - n_trimmed)
    return np.take_along_axis(ordered, ranks, axis=1)


def _interpolate(
    values: np.ndarray, sources: list[np.ndarray], targets: list[np.ndarray]
) -> np.ndarray:
    mapped = np.empty(values.shape)
    for place, column in enumerate(values.T):
        mapped[:, place] = np.interp(column, sources[place], targets[place])
    mapped[np.isnan(values)] = np.nan  # np.interp loses NaN when there is one knot
    return mapped
