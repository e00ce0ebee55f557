"""The few atoms of highest priority, found without sorting them all.

Atoms are dealt to buckets in turn. A cutoff is found among the buckets' maxima, and only the
buckets that pass it are read again.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.buffers import aligned_empty, round_up
from ...runtime.compiling import helper
from ...runtime.lanes import largest, load, total, where

N_BUCKETS = 128  # enough that the first few atoms seldom share one
_SPARE_BUCKETS = 2  # over the number wanted; sorting their atoms costs less than another bisection
_MOST_BISECTIONS = 10  # of the cutoff; buckets that are still not told apart as good as tie


class Shortlist(NamedTuple):
    """Room for one row."""

    priorities: np.ndarray
    bucket_maxima: np.ndarray
    buckets: np.ndarray
    atoms: np.ndarray

    @classmethod
    def empty(cls, n_atoms: int) -> "Shortlist":
        room = round_up(n_atoms, N_BUCKETS)
        return cls(
            priorities=aligned_empty((room,), np.float32),
            bucket_maxima=aligned_empty((N_BUCKETS,), np.float32),
            buckets=np.empty(N_BUCKETS, np.uint32),
            atoms=np.empty(room, np.uint32),
        )


@helper
def highest_priority(shortlist: Shortlist) -> float:
    return largest(load(shortlist.bucket_maxima, 0, N_BUCKETS))


@helper
def raise_cutoff(shortlist: Shortlist, count: int, cutoff: float) -> float:
    """A priority that little more than `count` buckets exceed, or `cutoff` if too few exceed it."""
    too_high = highest_priority(shortlist)
    candidate = cutoff
    for _ in range(_MOST_BISECTIONS):
        n_above = total(where(load(shortlist.bucket_maxima, 0, N_BUCKETS) > candidate, 1, 0))
        if n_above >= count:
            cutoff = candidate
        else:
            too_high = candidate
        if too_high <= cutoff or count <= n_above <= count + _SPARE_BUCKETS:
            break
        candidate = (cutoff + too_high) / 2
    return cutoff


@helper
def list_above(shortlist: Shortlist, cutoff: float) -> int:
    """Put the atoms above `cutoff` in `shortlist.atoms`, and return how many.

    Each is written and then counted or not, since a branch would often be mispredicted.
    """
    priorities, bucket_maxima, buckets, atoms = shortlist
    n_buckets = np.uintp(0)
    for bucket in range(N_BUCKETS):
        buckets[n_buckets] = bucket
        n_buckets += np.uintp(bucket_maxima[bucket] > cutoff)
    count = np.uintp(0)
    for first in range(0, len(priorities), N_BUCKETS):
        for k in range(n_buckets):
            atom = np.uintp(first) + buckets[k]
            atoms[count] = atom
            count += np.uintp(priorities[atom] > cutoff)
    return int(np.intp(count))
