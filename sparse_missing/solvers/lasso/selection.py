"""Which atoms join a row's working set: the quick pass proposes, float64 settles close calls.

An atom's *strength* is its correlation with the residual, over the residual's norm and the
largest gain. It is optimal to leave it out while that is at most `threshold`.
"""

from typing import Any, NamedTuple

import numpy as np

from ...runtime.compiling import helper, kernel
from .problem import RELATIVE_TOLERANCE, product_error, residual_error
from .scoring import cosine_error

N_BUCKETS = 128  # enough that the strongest atoms seldom share one
_NEAR_VIOLATION = 0.85  # of the threshold: such atoms tend to be the next round's violators
_SMALLEST_GAIN = 1e-30  # float32 cannot hold much less; a gain may be too large, never too small


class Scaling(NamedTuple):
    """How atoms are scaled. Each array has one row for each row of X, or one for all."""

    scales: np.ndarray
    """The penalty falls on the coefficients of scales * atoms."""
    gains: np.ndarray
    """The scaled atoms' norms over the largest, in float32."""
    largest_norms: np.ndarray

    @classmethod
    def of(cls, scales: np.ndarray, norms: np.ndarray) -> "Scaling":
        scaled_norms = scales * norms
        largest_norms = scaled_norms.max(axis=1)
        largest_norms[largest_norms == 0] = 1
        gains = np.maximum(scaled_norms / largest_norms[:, None], _SMALLEST_GAIN)
        gains[scaled_norms == 0] = 0
        return cls(scales, gains.astype(np.float32), largest_norms)


@helper
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    product = 0.0
    for cell in range(len(left)):
        product += left[cell] * right[cell]
    return product


@helper
def _weighted_norm(atom: np.ndarray, weight: np.ndarray) -> float:
    squared_norm = 0.0
    for cell in range(len(atom)):
        squared_norm += atom[cell] * atom[cell] * weight[cell]
    return np.sqrt(squared_norm)


@helper
def _bound_buckets(
    cosines: np.ndarray, gains: np.ndarray, margin: float, positive: bool, bounds: np.ndarray
) -> None:
    """The least and the most that each bucket's best strength may be. Atoms are dealt in turn."""
    least = bounds[0]
    most = bounds[1]
    error = np.float32(margin)
    for bucket in range(N_BUCKETS):
        least[bucket] = 0
        most[bucket] = 0
    for first in range(0, len(gains), N_BUCKETS):
        dealt_cosines = cosines[first:]
        dealt_gains = gains[first : first + N_BUCKETS]
        for bucket in range(len(dealt_gains)):
            cosine = dealt_cosines[bucket] if positive else abs(dealt_cosines[bucket])
            low = (cosine - error) * dealt_gains[bucket]
            high = (cosine + error) * dealt_gains[bucket]
            least[bucket] = low if low > least[bucket] else least[bucket]
            most[bucket] = high if high > most[bucket] else most[bucket]


@helper
def _raise_cutoff(least: np.ndarray, count: int, cutoff: float) -> float:
    """A strength that `count` buckets surely reach, so that few atoms have to be sorted."""
    too_high = np.inf
    for bucket in range(N_BUCKETS):
        candidate = least[bucket]
        if cutoff < candidate < too_high:
            n_reaching = np.int32(0)
            for other in range(N_BUCKETS):
                n_reaching = np.int32(n_reaching + (least[other] >= candidate))
            if n_reaching >= count:
                cutoff = candidate
            else:
                too_high = candidate
    return cutoff


@helper
def _insert(
    atom: int, strength: float, count: int, chosen: np.ndarray, strengths: np.ndarray
) -> int:
    """Keep `chosen` sorted, strongest first; a full list loses its last. Returns its length."""
    place = min(count, len(chosen) - 1)
    count = place + 1
    while place > 0 and strengths[place - 1] < strength:
        chosen[place] = chosen[place - 1]
        strengths[place] = strengths[place - 1]
        place -= 1
    chosen[place] = atom
    strengths[place] = strength
    return count


@helper
def select_violators(
    atoms: np.ndarray,
    scales: np.ndarray,
    gains: np.ndarray,
    largest_norm: float,
    cosines: np.ndarray,
    residual: np.ndarray,
    weight: np.ndarray,
    status: Any,
    positive: bool,
    chosen: np.ndarray,
    strengths: np.ndarray,
    bounds: np.ndarray,
) -> int:
    """Fill `chosen` with the atoms that violate optimality most; spare places go to near ones.

    Returns how many, and sets the status's bound on the rest. Atoms with a NaN cosine are active.
    """
    residual_norm = np.sqrt(_dot(residual, residual))
    if residual_norm == 0:
        status.outside_gradient = 0.0
        status.has_violator = False
        return 0
    unit = residual_norm * largest_norm
    threshold = status.alpha / unit
    noise = residual_error(status)
    margin = cosine_error(status.n_cells) + noise * np.sqrt(status.largest_weight) / residual_norm

    _bound_buckets(cosines, gains, margin, positive, bounds)
    cutoff = _raise_cutoff(bounds[0], len(chosen), _NEAR_VIOLATION * threshold)
    count = 0
    ceiling = threshold
    for bucket in range(N_BUCKETS):
        if bounds[1, bucket] <= cutoff:
            continue
        for atom in range(bucket, len(gains), N_BUCKETS):
            cosine = cosines[atom] if positive else abs(cosines[atom])
            strength = (cosine + margin) * gains[atom]
            if not strength > cutoff:
                continue
            if (cosine - margin) * gains[atom] <= threshold < strength:
                product = _dot(atoms[atom], residual)
                norm = _weighted_norm(atoms[atom], weight)
                scale = scales[atom] / unit
                strength = scale * (product if positive else abs(product))
                ceiling = max(ceiling, strength + scale * norm * product_error(status))
                if strength <= threshold * (1 + RELATIVE_TOLERANCE) + scale * norm * noise:
                    strength = min(strength, threshold)  # a violation within rounding is none
                if strength <= cutoff:
                    continue
            count = _insert(atom, strength, count, chosen, strengths)
            if count == len(chosen):
                cutoff = strengths[count - 1]
    status.outside_gradient = unit * max(ceiling, cutoff)
    status.has_violator = count > 0 and strengths[0] > threshold
    return count if status.has_violator else 0


@kernel
def largest_correlations(
    atoms: np.ndarray,
    scaling: Scaling,
    cosines: np.ndarray,
    residuals: np.ndarray,
    positive: bool,
    bounds: np.ndarray,
    largest: np.ndarray,
) -> None:
    """For each row, the largest product of a scaled atom with its residual, in float64."""
    margin = cosine_error(atoms.shape[1])
    for row in range(len(largest)):
        scales = scaling.scales[row % len(scaling.scales)]
        gains = scaling.gains[row % len(scaling.gains)]
        _bound_buckets(cosines[row], gains, margin, positive, bounds)
        cutoff = _raise_cutoff(bounds[0], np.intp(1), 0.0)
        largest[row] = 0.0
        for bucket in range(N_BUCKETS):
            if bounds[1, bucket] <= cutoff:
                continue
            for atom in range(bucket, len(gains), N_BUCKETS):
                cosine = cosines[row, atom] if positive else abs(cosines[row, atom])
                if (cosine + margin) * gains[atom] > cutoff:
                    product = scales[atom] * _dot(atoms[atom], residuals[row])
                    largest[row] = max(largest[row], product if positive else abs(product))
