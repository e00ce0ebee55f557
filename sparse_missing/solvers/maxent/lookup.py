"""Products with the one-hot matrix of binned columns, which is never built.

`columns` is (n_columns, n_rows) of codes. Column j owns the bins `starts[j]:starts[j + 1]`, and a
cell that holds `NO_VALUE` is in no bin.
"""

import numpy as np

from ...runtime import lanes
from ...runtime.buffers import aligned_empty, count_blocks, read_only, round_up
from ...runtime.compiling import helper, kernel

CODE = np.uint8
NO_VALUE = int(np.iinfo(CODE).max)
# Outputs that are added at once: one cache line of float32.
_WIDTH = 16
# Rows that are worked on at once: their sums take 15 KB, and stay in the first-level cache.
_TILE_ROWS = 240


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
        n_tile_rows = min(round_up(sums.shape[1] + 1, _WIDTH), _TILE_ROWS)
        offsets = np.zeros((len(columns), n_tile_rows), np.uint32)
        starts = read_only(self._starts, np.intp)
        _sum(read_only(columns, CODE), starts, blocks, sums, _empty_tile(), offsets)
        return sums


def tally(columns: np.ndarray, starts: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """(n_bins, n_outputs): the `amounts`, (n_outputs, n_rows), added up in each row's bins."""
    n_bins = starts[-1]
    blocks = _zero_blocks(n_bins, len(amounts))
    amounts = read_only(amounts, np.float32)
    offsets = np.empty(_TILE_ROWS, np.uint32)
    starts = read_only(starts, np.intp)
    _tally(read_only(columns, CODE), starts, amounts, blocks, _empty_tile(), offsets)
    return blocks.transpose(1, 0, 2).reshape(n_bins + 1, -1)[:n_bins, : len(amounts)]


def _zero_blocks(n_bins: int, n_outputs: int) -> np.ndarray:
    """Cells with no value go to one spare bin at the end, which saves a branch on each cell."""
    blocks = aligned_empty((count_blocks(n_outputs, _WIDTH), n_bins + 1, _WIDTH), np.float32)
    blocks.fill(0)
    return blocks


def _empty_tile() -> np.ndarray:
    return aligned_empty((_TILE_ROWS, _WIDTH), np.float32)


@helper
def _find_offsets(codes: np.ndarray, start: int, spare_bin: int, offsets: np.ndarray) -> None:
    for row in range(len(codes)):
        offsets[row] = _WIDTH * (spare_bin if codes[row] == NO_VALUE else start + codes[row])


@helper
def _add_line(source: np.ndarray, offset: int, target: np.ndarray, target_offset: int) -> None:
    line = lanes.load(target, target_offset, _WIDTH)
    lanes.store(line + lanes.load(source, offset, _WIDTH), target, target_offset)


@helper
def _sum_four_rows(table: np.ndarray, offsets: np.ndarray, row: int, tile: np.ndarray) -> None:
    """Four sums run side by side, so that none waits for its own last addition."""
    sum0 = sum1 = sum2 = sum3 = lanes.zeros(tile, _WIDTH)
    for column in range(len(offsets)):
        four = offsets[column, row:]
        sum0 += lanes.load(table, four[0], _WIDTH)
        sum1 += lanes.load(table, four[1], _WIDTH)
        sum2 += lanes.load(table, four[2], _WIDTH)
        sum3 += lanes.load(table, four[3], _WIDTH)
    lanes.store(sum0, tile[row], 0)
    lanes.store(sum1, tile[row + 1], 0)
    lanes.store(sum2, tile[row + 2], 0)
    lanes.store(sum3, tile[row + 3], 0)


@kernel
def _sum(
    columns: np.ndarray,
    starts: np.ndarray,
    blocks: np.ndarray,
    sums: np.ndarray,
    tile: np.ndarray,
    offsets: np.ndarray,
) -> None:
    """`offsets` is (n_columns, rows of a tile), and starts as zeros."""
    n_rows = columns.shape[1]
    spare_bin = blocks.shape[1] - 1
    for first in range(0, n_rows, offsets.shape[1]):
        count = min(offsets.shape[1], n_rows - first)
        for column in range(len(columns)):
            codes = columns[column, first : first + count]
            _find_offsets(codes, starts[column], spare_bin, offsets[column])
        for block in range(len(blocks)):
            for row in range(0, count, 4):
                _sum_four_rows(blocks[block], offsets, row, tile)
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
