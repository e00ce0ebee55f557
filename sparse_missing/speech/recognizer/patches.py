"""The discriminative score: a ridge regression on how well small patches of speech match a clip.

Each patch spans some bands and some frames of a copy of an example. Damage to one region of the
spectrogram then spoils only the patches that lie there.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import linalg

from .copies import Copy
from .frames import log_floor, loudness

_BAND_RANGES = ((0, 23), (0, 10), (6, 16), (13, 23))  # all, then low, middle and high
_TAP_OFFSETS = (np.arange(-3, 4), np.arange(-8, 9, 2))  # frames: a phone, and a syllable
_N_COMPONENTS = 36  # principal components of each shape of patch
_PATCHES_PER_SHAPE = 192
_N_SOURCE_COPIES = 300  # that the patches and their components come from
_STEADY_PART_REMOVED = 0.7  # of a patch's mean spectrum, which mostly shows the voice and channel
_WHITENING = 0.15  # the power of each component's variance that is divided out; more lifts noise
_FAINT_PATCH = 0.3  # of the median squared norm; a fainter patch matches nothing well
_DRIFT_COST = 0.001  # similarity lost for each squared frame between a match and the patch's place
_ROOT_DRIFT_COST = np.float32(_DRIFT_COST**0.5)
_RIDGE = 0.2  # of the features' mean variance


@dataclass(frozen=True)
class _Shape:
    """Patches of one extent in bands and frames."""

    bands: slice
    offsets: np.ndarray
    projection: np.ndarray
    """From a patch's cells to its components."""
    faint_norm: float
    patches: np.ndarray
    """(n_components, n_patches), of unit norm."""
    places: np.ndarray
    """Each patch's frame, from the centre of its word."""

    def best_matches(self, logs: np.ndarray, times: np.ndarray) -> np.ndarray:
        """For each patch, its best cosine similarity near its own place."""
        components = _cells(logs, self.bands, self.offsets) @ self.projection
        squares = np.einsum("ij,ij->i", components, components)
        similarities = (components / np.sqrt(squares + self.faint_norm)[:, None]) @ self.patches
        drift = np.subtract.outer(_ROOT_DRIFT_COST * times, _ROOT_DRIFT_COST * self.places)
        similarities -= np.square(drift, out=drift)
        return similarities.max(axis=0)


@dataclass(frozen=True)
class PatchFeatures:
    shapes: list[_Shape]

    @classmethod
    def learn(cls, copies: list[Copy], rng: np.random.Generator) -> "PatchFeatures":
        """Patches are drawn from the copies, the more often where they are loud."""
        sources = [copies[place] for place in rng.permutation(len(copies))[:_N_SOURCE_COPIES]]
        logs = [_normalise(copy.power) for copy in sources]
        times = np.concatenate([_times(copy.power, copy.centre) for copy in sources])
        levels = [loudness(copy.power) for copy in sources]
        odds = np.concatenate([level / level.max() for level in levels])
        shapes = []
        for band_range, offsets in product(_BAND_RANGES, _TAP_OFFSETS):
            bands = slice(*band_range)
            cells = np.concatenate([_cells(each, bands, offsets) for each in logs])
            projection = _principal_projection(cells, len(offsets))
            components = cells @ projection
            norms = np.linalg.norm(components, axis=1)
            drawn = rng.choice(len(cells), _PATCHES_PER_SHAPE, p=odds / odds.sum())
            patches = np.ascontiguousarray(components[drawn].T / norms[drawn])
            faint_norm = _FAINT_PATCH * float(np.median(norms)) ** 2
            shapes.append(_Shape(bands, offsets, projection, faint_norm, patches, times[drawn]))
        return cls(shapes)

    def describe(self, power: np.ndarray, centre: float) -> np.ndarray:
        """The features of the word whose middle is at frame `centre`."""
        logs = _normalise(power)
        times = _times(power, centre)
        return np.concatenate([shape.best_matches(logs, times) for shape in self.shapes])


@dataclass(frozen=True)
class Ridge:
    """Scores that are near 1 for a clip's own word, and near 0 for any other sound."""

    weights: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, targets: np.ndarray) -> "Ridge":
        """`targets` is (n_copies, n_words), with at most one 1 in a row."""
        mean = features.mean(axis=0)
        centred = features - mean
        gram = centred.T @ centred
        gram[np.diag_indices_from(gram)] += _RIDGE * gram.diagonal().mean()
        factor = linalg.cho_factor(gram, overwrite_a=True, check_finite=False)
        weights = linalg.cho_solve(factor, centred.T @ targets, check_finite=False)
        # The penalty shrinks the scores, and the more so the more words there are.
        fitted = centred @ weights + targets.mean(axis=0)
        scale = targets.sum() / np.sum(fitted * targets)
        return cls(scale * weights, scale * (targets.mean(axis=0) - mean @ weights))

    def scores(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights + self.intercepts


def _normalise(power: np.ndarray) -> np.ndarray:
    """(n_frames, 23) logs, less each band's mean, which takes out the level and the channel."""
    logs = np.log(power + log_floor(power))
    return np.ascontiguousarray(logs.T - logs.mean(axis=1), np.float32)


def _times(power: np.ndarray, centre: float) -> np.ndarray:
    return np.arange(power.shape[1], dtype=np.float32) - np.float32(centre)


def _cells(logs: np.ndarray, bands: slice, offsets: np.ndarray) -> np.ndarray:
    """(n_frames, n_cells): the patch around each frame."""
    frames = np.arange(len(logs))[:, None] + offsets
    return logs[:, bands].take(frames, axis=0, mode="clip").reshape(len(logs), -1)


def _principal_projection(cells: np.ndarray, n_taps: int) -> np.ndarray:
    """Takes most of a patch's mean spectrum out, and keeps the main components of the rest."""
    n_bands = cells.shape[1] // n_taps
    centring = np.kron(np.eye(n_taps) - _STEADY_PART_REMOVED / n_taps, np.eye(n_bands))
    variances, axes = np.linalg.eigh(centring @ (cells.T @ cells / len(cells)) @ centring)
    scales = variances[-_N_COMPONENTS:] ** -_WHITENING
    return (centring @ axes[:, -_N_COMPONENTS:] * scales).astype(np.float32)
