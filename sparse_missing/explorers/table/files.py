"""Where a table comes from: a path, an upload or memory."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ...tables.encoding import as_table
from ...tables.files.reading import read_file
from ..base import Source
from .options import VALUE_OPTIONS


class Upload(NamedTuple):
    name: str
    content: bytes


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    notes: Sequence[str] = ()
    lines: Any = None
    """Each row's line in the file, counted from 1, if the format has lines."""
    sheets: Sequence[str] = ()
    value_options: dict[str, Any] = field(default_factory=dict)


class TableSource(Source):
    """`file` is a path, an `Upload` or a table in memory."""

    def __init__(self, file: Any, options: dict[str, Any], name: str | None = None) -> None:
        super().__init__(name or file_name(file), partial(read, file, options))
        self.file = file
        self.options = options


def is_file(file: Any) -> bool:
    return isinstance(file, str | os.PathLike | Upload)


def file_name(file: Any) -> str:
    if isinstance(file, Upload):
        return file.name
    return Path(file).name if is_file(file) else "Your table"


def given_file(control: Any) -> Any:
    """The file that an upload button or a path box holds, or None."""
    if not isinstance(control.value, str):
        uploads = (Upload(file["name"], bytes(file["content"])) for file in control.value)
        return next(uploads, None)
    # Windows' "Copy as path" adds the quotes.
    return control.value.strip().strip('"') or None


def read(file: Any, options: dict[str, Any]) -> Table:
    if not is_file(file):
        frame = pd.DataFrame(as_table(file))
        return Table(frame, frame.attrs.get("notes", ()))
    if isinstance(file, Upload):
        stream = io.BytesIO(file.content)
        stream.name = file.name
        file = stream
    found = read_file(file, **options)
    value_options = {name: options[name] for name in VALUE_OPTIONS if name in options}
    return Table(found.frame, found.notes, found.lines, found.sheets, value_options)
