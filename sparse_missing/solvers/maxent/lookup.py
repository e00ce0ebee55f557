"""Products with the one-hot matrix of binned columns, which is never built.

`columns` is (n_columns, n_rows) of codes. Column j owns the bins `starts[j]:starts[j + 1]`, and a
cell that holds `NO_VALUE` is in no bin.
"""

import numpy as np

from ...runtime import lanes
from ...runtime.buffers import aligned_empty, count_blocks, read_only
from ...runtime.compiling import helper, kernel

CODE = np.uint8
NO_VALUE = int(np.iinfo(CODE).max)
# Outputs that are added at once: one cache line of float32.
_WIDTH = 16
# Rows that are worked on at once: their sums take 16 KB, and stay in the first-level cache.
_TILE_ROWS = 256


class BinTable:
    """Some numbers for each bin, (n_bins, n_outputs), laid out to be summed over a row's cells."""

    def __init__(self, values: np.ndarray, starts: np.ndarray) -> None:
        n_bins, self._n_outputs = values.shape
        self._starts = starts
        self._blocks = _zero_blocks(n_bins, self._n_outputs)
        for block, first in zip(self._blocks, range(0, self._n_outputs, _WIDTH), strict=True):
            part = values[:, first : first + _WIDTH]
            block[:n_bins, : part.shape[1]] = part

    def sums(self, columns: np.ndarray) -> np.ndarray:
        """(n_outputs, n_rows), which is (one_hot @ values).T."""
        sums = np.empty((self._n_outputs, columns.shape[1]), np.float32)
        blocks = read_only(self._blocks, np.float32)
        _sum(read_only(columns, CODE), read_only(self._starts, np.intp), blocks, sums, *_scratch())
        return sums


def tally(columns: np.ndarray, starts: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """(n_bins, n_outputs): the `amounts`, (n_outputs, n_rows), added up in each row's bins."""
    n_bins = starts[-1]
    blocks = _zero_blocks(n_bins, len(amounts))
    amounts = read_only(amounts, np.float32)
    _tally(read_only(columns, CODE), read_only(starts, np.intp), amounts, blocks, *_scratch())
    return blocks.transpose(1, 0, 2).reshape(n_bins + 1, -1)[:n_bins, : len(amounts)]


def _zero_blocks(n_bins: int, n_outputs: int) -> np.ndarray:
    """Cells with no value go to one spare bin at the end, which saves a branch on each cell."""
    blocks = aligned_empty((count_blocks(n_outputs, _WIDTH), n_bins + 1, _WIDTH), np.float32)
    blocks.fill(0)
    return blocks


def _scratch() -> tuple[np.ndarray, np.ndarray]:
    return aligned_empty((_TILE_ROWS, _WIDTH), np.float32), np.empty(_TILE_ROWS, np.intp)


@helper
def _find_offsets(codes: np.ndarray, start: int, spare_bin: int, offsets: np.ndarray) -> None:
    for row in range(len(codes)):
        offsets[row] = _WIDTH * (spare_bin if codes[row] == NO_VALUE else start + codes[row])


@helper
def _add_line(source: np.ndarray, offset: int, target: np.ndarray, target_offset: int) -> None:
    line = lanes.load(target, target_offset, _WIDTH)
    lanes.store(line + lanes.load(source, offset, _WIDTH), target, target_offset)


@kernel
def _sum(
    columns: np.ndarray,
    starts: np.ndarray,
    blocks: np.ndarray,
    sums: np.ndarray,
    tile: np.ndarray,
    offsets: np.ndarray,
) -> None:
    n_rows = columns.shape[1]
    for block in range(len(blocks)):
        table = blocks[block]
        for first in range(0, n_rows, _TILE_ROWS):
            count = min(_TILE_ROWS, n_rows - first)
            for row in range(count):
                lanes.store(lanes.zeros(tile, _WIDTH), tile, row * _WIDTH)
            for column in range(len(columns)):
                codes = columns[column, first : first + count]
                _find_offsets(codes, starts[column], len(table) - 1, offsets)
                for row in range(count):
                    _add_line(table, offsets[row], tile, row * _WIDTH)
            for lane in range(min(_WIDTH, len(sums) - block * _WIDTH)):
                output = sums[block * _WIDTH + lane, first:]
                for row in range(count):
                    output[row] = tile[row, lane]


@kernel
def _tally(
    columns: np.ndarray,
    starts: np.ndarray,
    amounts: np.ndarray,
    blocks: np.ndarray,
    tile: np.ndarray,
    offsets: np.ndarray,
) -> None:
    n_rows = columns.shape[1]
    for row in range(_TILE_ROWS):
        lanes.store(lanes.zeros(tile, _WIDTH), tile, row * _WIDTH)
    for block in range(len(blocks)):
        table = blocks[block]
        for first in range(0, n_rows, _TILE_ROWS):
            count = min(_TILE_ROWS, n_rows - first)
            for lane in range(min(_WIDTH, len(amounts) - block * _WIDTH)):
                given = amounts[block * _WIDTH + lane, first:]
                for row in range(count):
                    tile[row, lane] = given[row]
            for column in range(len(columns)):
                codes = columns[column, first : first + count]
                _find_offsets(codes, starts[column], len(table) - 1, offsets)
                for row in range(count):
                    _add_line(tile, row * _WIDTH, table, offsets[row])
