"""Arrow strings seen as bytes. One byte of each cell rules most cells out of a search.

NumPy reads that byte ten times faster than Arrow's functions read the whole cell.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_N_HASHES = 2**16  # a cell's last byte, and one byte of its length


def _edges(texts: pa.Array) -> np.ndarray:
    """Where in the content each cell starts, and where the last ends."""
    offset_type = np.int64 if pa.types.is_large_string(texts.type) else np.int32
    edges = np.frombuffer(texts.buffers()[1], offset_type)
    return edges[texts.offset : texts.offset + len(texts) + 1]


def content(texts: pa.Array) -> np.ndarray:
    """The bytes of all the cells, and perhaps more. There is at least one."""
    return np.frombuffer(texts.buffers()[2] or b"?", np.uint8)


def first_bytes(texts: pa.Array) -> np.ndarray:
    """An empty cell gives a byte of a later one."""
    return content(texts).take(_edges(texts)[:-1], mode="clip")


def find_prefixed(texts: pa.Array, first: str, seconds: str) -> pa.Array:
    """The cells that begin with the ASCII character `first`, and then one of `seconds`."""
    edges = _edges(texts)
    suspects = np.flatnonzero((first_bytes(texts) == ord(first)) & (np.diff(edges) > 1))
    second_bytes = content(texts).take(edges.take(suspects) + 1)
    return texts.take(suspects[np.isin(second_bytes, list(seconds.encode()))]).drop_null()


def _hashes(texts: pa.Array) -> np.ndarray:
    edges = _edges(texts)
    lengths = np.diff(edges).astype(np.uint8)
    last_bytes = content(texts).take(edges[1:] - np.intp(1), mode="clip") * (lengths > 0)
    return last_bytes * np.uint16(256) + lengths


def as_one_chunk(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def as_mask(flags: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Null is False."""
    flags = as_one_chunk(flags).fill_null(False)
    bits = np.unpackbits(np.frombuffer(flags.buffers()[1], np.uint8), bitorder="little")
    return bits[flags.offset : flags.offset + len(flags)].view(bool)


def select(texts: pa.Array, is_chosen: np.ndarray) -> pa.Array:
    return texts.take(np.flatnonzero(is_chosen))


def find_among(texts: pa.Array, words: pa.Array) -> np.ndarray:
    """The places of the cells that are one of `words`."""
    is_word_hash = np.zeros(_N_HASHES, bool)
    is_word_hash[_hashes(words)] = True
    suspects = np.flatnonzero(is_word_hash.take(_hashes(texts)) & as_mask(texts.is_valid()))
    return suspects[as_mask(pc.is_in(texts.take(suspects), words))]
