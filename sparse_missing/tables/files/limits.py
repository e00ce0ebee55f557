"""The largest files and numbers that are read."""

EXACT_WHOLE_LIMIT = 2**53  # floats skip whole numbers from here on
MOST_BYTES = 2**30  # of a file, and of its content once unpacked
MOST_CELLS = 100_000_000  # 800 MB as float64, and as much again while they are converted
MOST_COLUMNS = 100_000  # each costs a fixed time, however few rows it has
MOST_OBJECT_CELLS = 20_000_000  # in formats whose readers make a Python object of each cell


def check_bytes(n_bytes: int) -> None:
    if n_bytes > MOST_BYTES:
        raise ValueError("its content is over the limit of 1 GiB. Read it in parts with pandas.")


def check_shape(n_rows: int, n_columns: int, most_cells: int = MOST_CELLS) -> None:
    if n_columns > MOST_COLUMNS:
        raise ValueError(f"it has {n_columns:,} columns; the limit is {MOST_COLUMNS:,}.")
    if n_rows * n_columns > most_cells:
        raise ValueError(
            f"it has {n_rows:,} rows of {n_columns:,} cells; the limit is {most_cells:,} cells."
        )
