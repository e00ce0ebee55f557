"""A large text is parsed in parts and sifted by single bytes. Neither may change what is read."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from sparse_missing.tables.files import dialect
from sparse_missing.tables.files.cell_bytes import as_mask, find_among, find_prefixed
from sparse_missing.tables.files.reading import read_file

ROWS = [f"{row},{row / 4},word {row % 3}" for row in range(40)]
ODD_ROWS = {
    "plain": "7,NA,last",
    "blank": "",
    "short": "7,1.5",
    "quoted": '7,1.5,"a, ""b"""',
    "two lines": '7,1.5,"first\n1,2\nthird"',
    "inches": '7,1.5,5" disk',
    "escaped": '7,1.5,"say \\"hi\\" twice"',
}


@pytest.mark.parametrize("odd", ODD_ROWS.values(), ids=ODD_ROWS)
@pytest.mark.parametrize("part_bytes", [0, 7, 100])
def test_the_size_of_the_parts_changes_nothing(monkeypatch, odd, part_bytes):
    text = "\r\n".join(["id,size,note", *ROWS[:25], odd, *ROWS[25:]]).encode()
    whole = read_file(text)
    monkeypatch.setattr(dialect, "_PART_BYTES", part_bytes)
    in_parts = read_file(text)
    assert whole.frame["size"].iloc[-1] == 39 / 4
    pd.testing.assert_frame_equal(in_parts.frame, whole.frame)
    assert in_parts.notes == whole.notes
    assert in_parts.lines.tolist() == whole.lines.tolist()


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("seed", range(10))
def test_sifting_finds_the_same_cells_as_comparing_them_all(kind, seed):
    rng = np.random.default_rng(seed)
    pool = ["", None, "NA", "MA", "A", "–", "0", "10", "07", "0.7", "x" * 256 + "NA", "NA "]
    cells = [pool[at] for at in rng.integers(len(pool), size=50)]
    words = ["", "NA", "–"]
    start = int(rng.integers(51))
    texts = pa.array(cells, kind)[start:]
    expected = [at for at, cell in enumerate(cells[start:]) if cell in words]
    assert find_among(texts, pa.array(words, kind)).tolist() == expected
    assert as_mask(texts.is_valid()).tolist() == [cell is not None for cell in cells[start:]]
    padded = [cell for cell in cells[start:] if cell == "07"]
    assert find_prefixed(texts, "0", "017").to_pylist() == padded
