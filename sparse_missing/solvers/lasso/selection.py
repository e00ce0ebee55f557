"""Which atoms join a row's working set: the quick pass proposes, float64 settles close calls.

An atom's *strength* is its correlation with the residual, over the residual's norm and the
largest gain. It is optimal to leave it out while that is at most `threshold`.

The strongest violators tend to be alike, so that few of them stay. Each row therefore keeps a
*feasible point*, a residual that no atom violates. The violators go in the order in which the way
from there to the true residual meets their limits, which saves a tenth of the rounds.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.buffers import round_up
from ...runtime.compiling import helper, kernel
from ...runtime.lanes import load, maximum, store, total, where, zeros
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
from .shortlist import N_BUCKETS, Shortlist, highest_priority, list_above, raise_cutoff

_STRIP = 32  # atoms whose priorities are held in registers
_NEAR_VIOLATION = 0.85  # of the threshold: such atoms tend to be the next round's violators
_PULL_BACK = 0.9  # of the feasible point, towards zero, so that every atom keeps some slack
_LEAST_SLACK = 1 - _PULL_BACK
_MOST_SLACK = 2  # from one limit to the other
_SMALLEST_GAIN = 1e-30  # float32 cannot hold much less; a gain may be too large, never too small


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


class Scores(NamedTuple):
    """(n_rows, n_atoms) in float32, padded like the gains; or one row of each."""

    cosines: np.ndarray
    """With the residual. An active atom's is NaN."""
    slack_used: np.ndarray
    """The signed strengths at the feasible point, as shares of the threshold."""


@helper
def _prioritise(
    scores: Scores,
    gains: np.ndarray,
    margin: float,
    threshold: float,
    positive: bool,
    shortlist: Shortlist,
) -> None:
    """The most that each strength may be, with a violator's excess divided by its slack."""
    mirror = 1.0 if positive else -1.0
    for first in range(0, N_BUCKETS, _STRIP):
        best = zeros(gains, _STRIP)
        for start in range(first, len(gains), N_BUCKETS):
            cosine = load(scores.cosines, start, _STRIP)
            sign = where(cosine < 0, mirror, 1)
            strength = (sign * cosine + margin) * load(gains, start, _STRIP)
            slack = 1 - sign * load(scores.slack_used, start, _STRIP)
            excess = strength - threshold
            priority = where(excess > 0, threshold + excess / slack, strength)
            store(priority, shortlist.priorities, start)
            best = maximum(priority, best)
        store(best, shortlist.bucket_maxima, first)


@helper
def _move_feasible_point(
    scores: Scores, gains: np.ndarray, threshold: float, highest: float
) -> None:
    """Towards the residual, as far as the atom of highest priority allows, and a little back."""
    old_share = _PULL_BACK * (1 - threshold / highest)
    new_share = _PULL_BACK / highest
    for start in range(0, len(gains), _STRIP):
        old = load(scores.slack_used, start, _STRIP)
        cosine = load(scores.cosines, start, _STRIP)
        strength = where(cosine == cosine, cosine, 0) * load(gains, start, _STRIP)
        new = old_share * old + new_share * strength
        # Coefficients that must be positive set no limit on this side, so one is imposed.
        store(maximum(new, 1 - _MOST_SLACK), scores.slack_used, start)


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
    scores: Scores,
    row: Row,
    positive: bool,
    chosen: np.ndarray,
    strengths: np.ndarray,
    shortlist: Shortlist,
) -> int:
    """Fill `chosen` with the atoms that violate optimality most; spare places go to near ones.

    Returns how many, and sets the status's bound on the rest.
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

    _prioritise(scores, gains, margin, threshold, positive, shortlist)
    cutoff = raise_cutoff(shortlist, len(chosen), _NEAR_VIOLATION * threshold)
    if cutoff < threshold + 2 * margin / _LEAST_SLACK:  # those above it may all be close calls
        cutoff = min(cutoff, threshold)
    count = np.intp(0)
    ceiling = threshold
    for atom in shortlist.atoms[: list_above(shortlist, cutoff)]:
        strength = np.float64(shortlist.priorities[atom])
        if strength <= cutoff:
            continue
        if (abs(scores.cosines[atom]) - margin) * gains[atom] <= threshold < strength:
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
    status.outside_gradient = unit * max(ceiling, threshold + _MOST_SLACK * (cutoff - threshold))
    status.has_violator = count > 0 and strengths[0] > threshold
    if not status.has_violator:
        return 0
    _move_feasible_point(scores, gains, threshold, highest_priority(shortlist))
    return int(count)


@kernel
def largest_correlations(
    atoms: np.ndarray,
    scaling: Scaling,
    scores: Scores,
    rows: Rows,
    positive: bool,
    shortlist: Shortlist,
    correlations: np.ndarray,
) -> None:
    """Before any round: each row's largest product with a scaled atom, in float64."""
    for index in range(len(correlations)):
        row = get_row(rows, index)
        scales = scaling.scales[index % len(scaling.scales)]
        gains = scaling.gains[index % len(scaling.gains)]
        margin = cosine_error(row.status.n_cells)
        row_scores = Scores(scores.cosines[index], scores.slack_used[index])
        _prioritise(row_scores, gains, margin, 0.0, positive, shortlist)
        n_listed = list_above(shortlist, max(highest_priority(shortlist) - 2 * margin, 0.0))
        correlation = 0.0
        for atom in shortlist.atoms[:n_listed]:
            product, _ = correlate(atoms[atom], row, True)
            correlation = max(correlation, scales[atom] * (product if positive else abs(product)))
        correlations[index] = correlation
