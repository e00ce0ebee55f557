"""Which atoms join a row's working set: the quick pass proposes, float64 settles close calls.

An atom's *strength* is its correlation with the residual, over the residual's norm and the
largest gain. It is optimal to leave it out while that is at most `threshold`.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.buffers import aligned_empty, round_up
from ...runtime.compiling import helper, kernel
from ...runtime.lanes import largest, load, maximum, store, total, where, zeros
from ...runtime.ranking import insert_ranked
from .problem import (
    BLOCK,
    RELATIVE_TOLERANCE,
    RESIDUAL,
    Row,
    Rows,
    correlate,
    get_block,
    get_row,
    product_error,
    residual_error,
)
from .scoring import cosine_error

N_BUCKETS = 128  # atoms are dealt to these in turn; the strongest few seldom share one
_STRIP = 64  # buckets whose best strengths are held in registers
_NEAR_VIOLATION = 0.85  # of the threshold: such atoms tend to be the next round's violators
_SMALLEST_GAIN = 1e-30  # float32 cannot hold much less; a gain may be too large, never too small
_SPARE_BUCKETS = 2  # over the number wanted; sorting their atoms costs less than another bisection
_MOST_BISECTIONS = 10  # of the cutoff; buckets that are still not told apart as good as tie


class Scaling(NamedTuple):
    """How atoms are scaled. Each array has one row for each row of X, or one for all."""

    scales: np.ndarray
    """The penalty falls on the coefficients of scales * atoms."""
    gains: np.ndarray
    """The scaled atoms' norms over the largest, in float32, with zeros to fill every bucket."""
    largest_norms: np.ndarray

    @classmethod
    def of(cls, scales: np.ndarray, norms: np.ndarray) -> "Scaling":
        scaled_norms = scales * norms
        largest_norms = scaled_norms.max(axis=1)
        largest_norms[largest_norms == 0] = 1
        ratios = np.maximum(scaled_norms / largest_norms[:, None], _SMALLEST_GAIN)
        gains = np.zeros((len(scales), round_up(len(norms), N_BUCKETS)), np.float32)
        np.copyto(gains[:, : len(norms)], ratios, where=scaled_norms > 0)
        return cls(scales, gains, largest_norms)


class Shortlist(NamedTuple):
    """Room to find one row's strongest atoms."""

    atoms: np.ndarray
    most_strengths: np.ndarray
    """The most that each atom's strength may be."""
    bucket_strengths: np.ndarray
    """The largest of those in each bucket."""
    buckets: np.ndarray

    @classmethod
    def empty(cls, n_atoms: int) -> "Shortlist":
        room = round_up(n_atoms, N_BUCKETS)
        return cls(
            atoms=np.empty(room, np.uint32),
            most_strengths=aligned_empty((room,), np.float32),
            bucket_strengths=aligned_empty((N_BUCKETS,), np.float32),
            buckets=np.empty(N_BUCKETS, np.uint32),
        )


@helper
def _bound_strengths(
    cosines: np.ndarray, gains: np.ndarray, margin: float, positive: bool, shortlist: Shortlist
) -> None:
    mirror = 1.0 if positive else -1.0
    for first in range(0, N_BUCKETS, _STRIP):
        best = zeros(cosines, _STRIP)
        for start in range(first, len(gains), N_BUCKETS):
            cosine = load(cosines, start, _STRIP)
            strength = (maximum(cosine, mirror * cosine) + margin) * load(gains, start, _STRIP)
            store(strength, shortlist.most_strengths, start)
            best = maximum(strength, best)
        store(best, shortlist.bucket_strengths, first)


@helper
def _raise_cutoff(bucket_strengths: np.ndarray, count: int, cutoff: float) -> float:
    """A strength that little more than `count` buckets exceed, or `cutoff` if too few exceed it."""
    strengths = load(bucket_strengths, 0, N_BUCKETS)
    too_high = largest(strengths)
    candidate = cutoff
    for _ in range(_MOST_BISECTIONS):
        n_above = total(where(strengths > candidate, 1, 0))
        if n_above >= count:
            cutoff = candidate
        else:
            too_high = candidate
        if too_high <= cutoff or count <= n_above <= count + _SPARE_BUCKETS:
            break
        candidate = (cutoff + too_high) / 2
    return cutoff


@helper
def _list_strongest(
    cosines: np.ndarray,
    gains: np.ndarray,
    margin: float,
    positive: bool,
    count: int,
    floor: float,
    shortlist: Shortlist,
) -> tuple[int, float]:
    """List the atoms that may be among the `count` strongest above `floor`.

    Returns how many, and a strength that no other atom exceeds.
    """
    _bound_strengths(cosines, gains, margin, positive, shortlist)
    # An atom may be twice the margin weaker than its bound.
    cutoff = max(_raise_cutoff(shortlist.bucket_strengths, count, floor) - 2 * margin, floor)
    n_buckets = np.uintp(0)
    for bucket in range(N_BUCKETS):
        shortlist.buckets[n_buckets] = bucket
        n_buckets += np.uintp(shortlist.bucket_strengths[bucket] > cutoff)
    n_listed = np.uintp(0)
    for first in range(0, len(gains), N_BUCKETS):
        for k in range(n_buckets):
            atom = np.uintp(first) + shortlist.buckets[k]
            shortlist.atoms[n_listed] = atom
            n_listed += np.uintp(shortlist.most_strengths[atom] > cutoff)
    return np.intp(n_listed), cutoff


@helper
def _residual_norm(row: Row) -> float:
    squared_norm = zeros(row.cells, BLOCK)
    for block in range(len(row.starts)):
        residual = get_block(row.cells, RESIDUAL, block)
        squared_norm += residual * residual
    return np.sqrt(total(squared_norm))


@helper
def select_violators(
    atoms: np.ndarray,
    scales: np.ndarray,
    gains: np.ndarray,
    largest_norm: float,
    cosines: np.ndarray,
    row: Row,
    positive: bool,
    chosen: np.ndarray,
    strengths: np.ndarray,
    shortlist: Shortlist,
) -> int:
    """Fill `chosen` with the atoms that violate optimality most; spare places go to near ones.

    Returns how many, and sets the status's bound on the rest. Atoms with a NaN cosine are active.
    """
    status = row.status
    residual_norm = _residual_norm(row)
    if residual_norm == 0:
        status.outside_gradient = 0.0
        status.has_violator = False
        return 0
    unit = residual_norm * largest_norm
    threshold = status.alpha / unit
    noise = residual_error(status)
    margin = cosine_error(status.n_cells) + noise * np.sqrt(status.largest_weight) / residual_norm

    n_listed, cutoff = _list_strongest(
        cosines, gains, margin, positive, len(chosen), _NEAR_VIOLATION * threshold, shortlist
    )
    count = np.intp(0)
    ceiling = threshold
    for atom in shortlist.atoms[:n_listed]:
        strength = np.float64(shortlist.most_strengths[atom])
        if strength <= cutoff:
            continue
        if strength - 2 * margin * gains[atom] <= threshold < strength:
            product, norm = correlate(atoms[atom], row, True)
            scale = scales[atom] / unit
            strength = scale * (product if positive else abs(product))
            ceiling = max(ceiling, strength + scale * norm * product_error(status))
            if strength <= threshold * (1 + RELATIVE_TOLERANCE) + scale * norm * noise:
                strength = min(strength, threshold)  # a violation within rounding is none
            if strength <= cutoff:
                continue
        count = insert_ranked(atom, strength, count, chosen, strengths)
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
    rows: Rows,
    positive: bool,
    shortlist: Shortlist,
    correlations: np.ndarray,
) -> None:
    """For each row, the largest product of a scaled atom with its residual, in float64."""
    for index in range(len(correlations)):
        row = get_row(rows, index)
        scales = scaling.scales[index % len(scaling.scales)]
        gains = scaling.gains[index % len(scaling.gains)]
        margin = cosine_error(row.status.n_cells)
        n_listed, _ = _list_strongest(
            cosines[index], gains, margin, positive, np.intp(1), 0.0, shortlist
        )
        correlation = 0.0
        for atom in shortlist.atoms[:n_listed]:
            product, _ = correlate(atoms[atom], row, True)
            correlation = max(correlation, scales[atom] * (product if positive else abs(product)))
        correlations[index] = correlation
