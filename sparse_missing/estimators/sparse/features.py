"""A row's cells as the features that are coded, and back."""

from dataclasses import dataclass

import numpy as np

from ..copies import Sample
from .relevance import column_relevance
from .scaling import SCALINGS, Scaling, observed_means, plausible_range
from .settings import Settings

# For the vote, in standard deviations. Two levels then lie as far apart as two distant numbers.
_LEVEL_SIZE = 1.4
# The vote's constant feature, which makes the angle between centred rows follow their distance.
_INTERCEPT = 1.5


class OneHot:
    """A number keeps one feature, and a category gets one for each level. Gaps stay NaN."""

    def __init__(self, n_levels: np.ndarray) -> None:
        widths = np.maximum(n_levels, 1)
        self.is_number = n_levels == 0
        self.starts = widths.cumsum() - widths
        """Each column's first feature."""
        self.columns = np.repeat(np.arange(len(widths)), widths)
        """Each feature's column."""
        self._levels = np.arange(widths.sum()) - self.starts[self.columns]

    def expand(self, values: np.ndarray) -> np.ndarray:
        if self.is_number.all():
            return values
        repeated = values.take(self.columns, axis=1)
        is_kept = self.is_number[self.columns] | np.isnan(repeated)
        return np.where(is_kept, repeated, repeated == self._levels)

    def collapse(self, features: np.ndarray) -> np.ndarray:
        """A category takes its strongest level."""
        if self.is_number.all():
            return features
        peaks = np.maximum.reduceat(features, self.starts, axis=1)
        is_peak = features == peaks[:, self.columns]
        levels = np.maximum.reduceat(is_peak * self._levels, self.starts, axis=1)
        return np.where(self.is_number, peaks, levels)


@dataclass(frozen=True)
class FeatureMap:
    """Scaled numbers and one-hot levels, as the residual rules take them."""

    one_hot: OneHot
    scaling: Scaling

    def features(self, values: np.ndarray) -> np.ndarray:
        return self.one_hot.expand(self.scale(values))

    def values(self, features: np.ndarray) -> np.ndarray:
        cells = self.one_hot.collapse(features).copy()
        is_number = self.one_hot.is_number
        cells[:, is_number] = self.scaling.inverse(cells[:, is_number])
        return cells

    def weights(self, by_column: np.ndarray) -> np.ndarray:
        return by_column[:, self.one_hot.columns]

    def scale(self, values: np.ndarray) -> np.ndarray:
        is_number = self.one_hot.is_number
        if is_number.all():
            return self.scaling.forward(values)
        scaled = values.copy()
        scaled[:, is_number] = self.scaling.forward(values[:, is_number])
        return scaled


@dataclass(frozen=True)
class CentredFeatureMap(FeatureMap):
    """The vote's features: centred, each with a size, and followed by a constant."""

    means: np.ndarray
    sizes: np.ndarray

    def features(self, values: np.ndarray) -> np.ndarray:
        return self.centre(super().features(values))

    def centre(self, plain: np.ndarray) -> np.ndarray:
        return _append((plain - self.means) * self.sizes, _INTERCEPT)

    def values(self, features: np.ndarray) -> np.ndarray:
        return super().values(features[:, :-1] / self.sizes + self.means)

    def weights(self, by_column: np.ndarray) -> np.ndarray:
        return _append(super().weights(by_column), 1.0)


def fit_feature_map(
    exemplars: Sample, n_levels: np.ndarray, settings: Settings
) -> tuple[FeatureMap, np.ndarray]:
    """The map, and the exemplars' own features, in which a gap takes its feature's mean."""
    values = exemplars.cells.values
    one_hot = OneHot(n_levels)
    if settings.scaling in ("range", "peaks"):
        # These let a loud row through, but a wild exemplar would explain its column away.
        values = np.where(one_hot.is_number, np.clip(values, *plausible_range(values)), values)
    numbers = values if one_hot.is_number.all() else values[:, one_hot.is_number]
    plain = FeatureMap(one_hot, SCALINGS[settings.scaling](numbers))
    scores = plain.scale(values)
    features = one_hot.expand(scores)
    if settings.rule != "vote":
        if (gaps := np.isnan(features)).any():
            features = np.where(gaps, observed_means(features), features)
        return plain, features
    sizes = np.where(one_hot.is_number, 1.0, _LEVEL_SIZE)
    if settings.supervised:
        sizes *= np.sqrt(column_relevance(scores, n_levels, exemplars.labels, exemplars.weights))
    means = observed_means(features)
    centred = CentredFeatureMap(one_hot, plain.scaling, means, sizes[one_hot.columns])
    return centred, np.nan_to_num(centred.centre(features))


def _append(features: np.ndarray, constant: float) -> np.ndarray:
    return np.column_stack([features, np.full(len(features), constant)])
