"""The quick pass: every atom's cosine with each row's residual, in 16-bit integers.

Two neighbouring cells share an int32, a *pair*, which one instruction multiplies and adds.
Pairs where the residual is zero are skipped.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.compiling import helper, kernel
from ...runtime.lanes import add_pair_products, load, store, to_float, zeros
from .problem import BLOCK, RESIDUAL, Row, Rows, get_row

TILE = 4 * BLOCK  # atoms scored at once: two registers, since more would outgrow the L1 cache
_GROUP = 4  # rows that may share each load from a tile
_LONE_COST = 1.5  # of a pair scored for one row alone, over its cost to each row of a group
_ONE = 2**15 - 1  # the integer for 1.0; the product of two unit vectors then fits an int32
_UNIT = np.float32(1 / _ONE**2)
_FLOAT32_ERROR = 1e-6  # covers the few float32 operations that follow on a cosine


class PackedRows(NamedTuple):
    """The residuals' pairs. The rows of a group all keep those that any of them uses."""

    is_grouped: np.ndarray
    counts: np.ndarray
    offsets: np.ndarray
    """(n_rows, n_pairs): of each pair, in a tile."""
    values: np.ndarray
    """(n_rows, n_pairs)"""
    blocks: np.ndarray
    """Room for one row's blocks as int16."""
    used: np.ndarray
    """Room to mark the pairs that are kept."""

    @classmethod
    def empty(cls, n_rows: int, n_pairs: int) -> "PackedRows":
        return cls(
            is_grouped=np.empty(n_rows, bool),
            counts=np.empty(n_rows, np.intp),
            offsets=np.empty((n_rows, n_pairs), np.uint32),
            values=np.empty((n_rows, n_pairs), np.int32),
            blocks=np.empty(2 * n_pairs + BLOCK, np.int16),
            used=np.empty(n_pairs, np.int32),
        )


@helper
def cosine_error(n_cells: int) -> float:
    """Rounding moves each of two unit vectors by at most half a step in each cell that counts."""
    drift = np.sqrt(n_cells) / (2 * _ONE)
    return 2 * drift + drift * drift + _FLOAT32_ERROR


@helper
def _quantise(values: np.ndarray, direction: np.ndarray) -> float:
    """Write the values' direction as int16, and return their norm."""
    squared_norm = 0.0
    for cell in range(len(values)):
        squared_norm += values[cell] * values[cell]
    factor = _ONE / np.sqrt(squared_norm) if squared_norm > 0 else 0.0
    for cell in range(len(values)):
        direction[cell] = np.int32(np.rint(values[cell] * factor))
    return np.sqrt(squared_norm)


@kernel
def fill_tiles(atoms: np.ndarray, norms: np.ndarray, tiles: np.ndarray, pairs: np.ndarray) -> None:
    """`tiles` is (n_tiles, n_pairs, TILE), and `pairs` is one atom's worth of zeros."""
    for atom in range(len(atoms)):
        norms[atom] = _quantise(atoms[atom], pairs.view(np.int16))
        column = tiles[atom // TILE, :, atom % TILE]
        for pair in range(len(pairs)):
            column[pair] = pairs[pair]


@helper
def _spread(row: Row, blocks: np.ndarray, pairs: np.ndarray) -> int:
    """Write the residual's direction over all the pairs. Returns how many are not zero."""
    _quantise(row.cells[RESIDUAL, : len(row.starts) * BLOCK], blocks)
    for pair in range(len(pairs)):
        pairs[pair] = 0
    cells = pairs.view(np.int16)
    for block in range(len(row.starts) - 1, -1, -1):  # the last repeats cells as zeros
        store(load(blocks, block * BLOCK, BLOCK), cells, row.starts[block])
    return _count_used(pairs)


@helper
def _count_used(pairs: np.ndarray) -> int:
    count = np.int32(0)
    for pair in range(len(pairs)):
        count = np.int32(count + (pairs[pair] != 0))
    return int(count)


@helper
def _squeeze(used: np.ndarray, values: np.ndarray, offsets: np.ndarray) -> int:
    """Move the values of the used pairs to the front. Returns how many."""
    count = np.uintp(0)
    for pair in range(len(used)):
        is_used = used[pair] != 0
        offsets[count] = pair * TILE
        values[count] = values[pair]
        count += np.uintp(is_used)
    return int(count)


@helper
def _pack(rows: Rows, indices: np.ndarray, first: int, packed: PackedRows) -> None:
    """The next few rows: as a group if their pairs overlap enough, or else each alone."""
    members = range(first, min(first + _GROUP, len(indices)))
    used = packed.used
    for pair in range(len(used)):
        used[pair] = 0
    n_lone_pairs = 0
    for place in members:
        values = packed.values[place]
        n_lone_pairs += _spread(get_row(rows, indices[place]), packed.blocks, values)
        for pair in range(len(used)):
            used[pair] |= values[pair]
    is_grouped = len(members) == _GROUP and _GROUP * _count_used(used) < _LONE_COST * n_lone_pairs
    for place in members:
        values = packed.values[place]
        packed.is_grouped[place] = is_grouped
        kept = used if is_grouped else values
        packed.counts[place] = _squeeze(kept, values, packed.offsets[place])


@helper
def _score_group(
    tile: np.ndarray,
    packed: PackedRows,
    place: int,
    indices: np.ndarray,
    cosines: np.ndarray,
    first_atom: int,
) -> None:
    offsets = packed.offsets[place]
    values = packed.values[place:]
    sums0 = sums1 = sums2 = sums3 = zeros(tile, TILE)
    for k in range(packed.counts[place]):
        pairs = load(tile, offsets[k], TILE)
        sums0 = add_pair_products(sums0, values[0, k], pairs)
        sums1 = add_pair_products(sums1, values[1, k], pairs)
        sums2 = add_pair_products(sums2, values[2, k], pairs)
        sums3 = add_pair_products(sums3, values[3, k], pairs)
    store(_UNIT * to_float(sums0), cosines[indices[place]], first_atom)
    store(_UNIT * to_float(sums1), cosines[indices[place + 1]], first_atom)
    store(_UNIT * to_float(sums2), cosines[indices[place + 2]], first_atom)
    store(_UNIT * to_float(sums3), cosines[indices[place + 3]], first_atom)


@helper
def _score_alone(
    tiles: np.ndarray, packed: PackedRows, place: int, cosines: np.ndarray, first_atom: int
) -> None:
    """Against two tiles at once, which share each load from the row."""
    offsets = packed.offsets[place]
    values = packed.values[place]
    sums0 = sums1 = zeros(tiles, TILE)
    for k in range(packed.counts[place]):
        sums0 = add_pair_products(sums0, values[k], load(tiles[0], offsets[k], TILE))
        sums1 = add_pair_products(sums1, values[k], load(tiles[1], offsets[k], TILE))
    store(_UNIT * to_float(sums0), cosines, first_atom)
    store(_UNIT * to_float(sums1), cosines, first_atom + TILE)


@kernel
def score(
    tiles: np.ndarray, rows: Rows, indices: np.ndarray, packed: PackedRows, cosines: np.ndarray
) -> None:
    """cosines[i] = each atom's cosine with row i's residual, to within `cosine_error`.

    It is set for the rows at `indices`. The number of tiles is even.
    """
    for first in range(0, len(indices), _GROUP):
        _pack(rows, indices, first, packed)
    for tile in range(len(tiles)):
        for place in range(0, len(indices), _GROUP):
            if packed.is_grouped[place]:
                _score_group(tiles[tile], packed, place, indices, cosines, tile * TILE)
        if tile % 2 == 0:
            for place in range(len(indices)):
                if not packed.is_grouped[place]:
                    _score_alone(tiles[tile:], packed, place, cosines[indices[place]], tile * TILE)
