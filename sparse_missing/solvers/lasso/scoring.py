"""The quick pass: every atom's cosine with each row's residual, in 16-bit integers.

Two neighbouring cells share an int32, a *pair*, which one instruction multiplies and adds.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.buffers import count_blocks
from ...runtime.compiling import helper, kernel
from ...runtime.lanes import WIDE_REGISTERS, add_pair_products, store, to_float, zeros

TILE = 64 if WIDE_REGISTERS else 16  # atoms scored at once; their sums fill the registers
GROUP = 4  # rows that share each load from a tile
_ONE = 2**15 - 1  # the integer for 1.0; the product of two unit vectors then fits an int32
_FLOAT32_ERROR = 1e-6  # covers the few float32 operations that follow on a cosine


class PackedRows(NamedTuple):
    """For each group of rows, the pairs in which any of them has a residual."""

    counts: np.ndarray
    """(n_groups,)"""
    places: np.ndarray
    """(n_groups, n_pairs)"""
    values: np.ndarray
    """(n_groups, n_pairs, GROUP)"""
    unpacked: np.ndarray
    """(GROUP, n_pairs): room for one group's whole rows."""

    @classmethod
    def empty(cls, n_rows: int, n_pairs: int) -> "PackedRows":
        n_groups = count_blocks(n_rows, GROUP)
        return cls(
            counts=np.empty(n_groups, np.intp),
            places=np.empty((n_groups, n_pairs), np.uint32),
            values=np.empty((n_groups, n_pairs, GROUP), np.int32),
            unpacked=np.empty((GROUP, n_pairs), np.int32),
        )


@helper
def cosine_error(n_cells: int) -> float:
    """Rounding moves each of two unit vectors by at most half a step in each cell that counts."""
    drift = np.sqrt(n_cells) / (2 * _ONE)
    return 2 * drift + drift * drift + _FLOAT32_ERROR


@helper
def _quantise(values: np.ndarray, pairs: np.ndarray) -> float:
    """Write the values' direction as pairs of int16, and return their norm."""
    squared_norm = 0.0
    for cell in range(len(values)):
        squared_norm += values[cell] * values[cell]
    factor = _ONE / np.sqrt(squared_norm) if squared_norm > 0 else 0.0
    for pair in range(len(values) // 2):
        low = np.int32(np.rint(values[2 * pair] * factor))
        high = np.int32(np.rint(values[2 * pair + 1] * factor))
        pairs[pair] = (low & 0xFFFF) | (high << 16)
    if len(values) % 2:
        pairs[-1] = np.int32(np.rint(values[-1] * factor)) & 0xFFFF
    return np.sqrt(squared_norm)


@kernel
def fill_tiles(atoms: np.ndarray, norms: np.ndarray, tiles: np.ndarray, pairs: np.ndarray) -> None:
    """`tiles` is (n_tiles, n_pairs, TILE), and `pairs` is room for one atom."""
    for atom in range(len(atoms)):
        norms[atom] = _quantise(atoms[atom], pairs)
        column = tiles[atom // TILE, :, atom % TILE]
        for pair in range(len(pairs)):
            column[pair] = pairs[pair]


@helper
def _pack(residuals: np.ndarray, rows: np.ndarray, group: int, packed: PackedRows) -> None:
    unpacked = packed.unpacked
    for member in range(GROUP):
        place = min(group * GROUP + member, len(rows) - 1)  # the last row fills a short group
        _quantise(residuals[rows[place]], unpacked[member])
    places = packed.places[group]
    values = packed.values[group]
    count = 0
    for pair in range(len(places)):
        places[count] = pair
        bits = 0
        for member in range(GROUP):
            values[count, member] = unpacked[member, pair]
            bits |= unpacked[member, pair]
        count += bits != 0
    packed.counts[group] = count


@kernel
def score(
    tiles: np.ndarray,
    residuals: np.ndarray,
    rows: np.ndarray,
    packed: PackedRows,
    cosines: np.ndarray,
) -> None:
    """cosines[i] = each atom's cosine with residuals[rows[i]], to within `cosine_error`."""
    n_groups = count_blocks(len(rows), GROUP)
    for group in range(n_groups):
        _pack(residuals, rows, group, packed)
    unit = np.float32(1 / _ONE**2)
    for index in range(len(tiles)):
        tile = tiles[index]
        for group in range(n_groups):
            places = packed.places[group]
            values = packed.values[group]
            sums0 = sums1 = sums2 = sums3 = zeros(tile, TILE)
            for k in range(packed.counts[group]):
                offset = places[k] * TILE
                sums0 = add_pair_products(sums0, values[k, 0], tile, offset)
                sums1 = add_pair_products(sums1, values[k, 1], tile, offset)
                sums2 = add_pair_products(sums2, values[k, 2], tile, offset)
                sums3 = add_pair_products(sums3, values[k, 3], tile, offset)
            first_row = group * GROUP
            store(to_float(sums0, unit), cosines[first_row], index * TILE)
            store(to_float(sums1, unit), cosines[first_row + 1], index * TILE)
            store(to_float(sums2, unit), cosines[first_row + 2], index * TILE)
            store(to_float(sums3, unit), cosines[first_row + 3], index * TILE)
