"""Each file format as a grid of raw cells."""

import csv
import io
import re
from typing import Any

import chardet
import clevercsv
import pandas as pd
from python_calamine import CalamineError

UNREADABLE = (ValueError, LookupError, csv.Error, clevercsv.Error, CalamineError)
_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
_DELIMITERS, _SAMPLE_LINES = ",;\t| ", 60
# Unicode and the Windows code pages. With every encoding allowed, short files are misread.
_ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be",
    "cp1250", "cp1251", "cp1252", "cp1253", "cp932", "gb18030", "cp949",
]  # fmt: skip
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?im)^\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)$")
_ARFF_VALUE = re.compile(rf"\s*({_QUOTED}|[^,]*?)\s*(?:,|$)")


def recognise(name: str, content: bytes) -> str:
    is_arff = name.lower().endswith(".arff") or re.search(rb"(?im)^@relation\s", content[:50_000])
    return _SIGNATURES.get(content[:4], "arff" if is_arff else "delimited")


def decode(content: bytes, encoding: str | None, notes: list[str]) -> str:
    encoding = (
        encoding
        or chardet.detect(content, max_bytes=len(content), include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise ValueError("it is not text in a common encoding. If it is text, give encoding=.")
    if not encoding.lower().startswith(("ascii", "utf")):
        notes.append(f"Encoding: {encoding} (override with encoding=).")
    return io.StringIO(content.decode(encoding).lstrip("\ufeff"), newline=None).read()


def read_delimited(text: str, sep: str | None, notes: list[str]) -> tuple[pd.DataFrame, str]:
    """Text cells, indexed by row from zero. Short rows end in None."""
    quote = '"'
    if sep is None:
        sample = "\n".join(text[:200_000].split("\n")[:_SAMPLE_LINES])
        dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(_DELIMITERS))
        if dialect is None:
            raise ValueError("its separator is unclear. Give it as sep=.")
        sep, quote = dialect.delimiter or ",", dialect.quotechar or quote
    if sep != ",":
        notes.append(f"Separator: {sep!r} (override with sep=).")
    lines = (line.strip() + "\n" for line in io.StringIO(text)) if sep == " " else io.StringIO(text)
    reader = csv.reader(lines, delimiter=sep, quotechar=quote, skipinitialspace=True)
    rows = list(map(tuple, reader))
    if rows and any(cell.count("\n") > 1 and cell.endswith("\n") for cell in rows[-1][-1:]):
        raise ValueError(f"a quotation mark in row {len(rows)} is never closed.")
    width = max(map(len, rows), default=0)
    return pd.DataFrame([row + (None,) * (width - len(row)) for row in rows], dtype=object), sep


def read_excel(content: bytes, sheet: int | str | None, notes: list[str]) -> pd.DataFrame:
    """The named sheet, or the one with the most cells."""
    sheets = pd.read_excel(
        io.BytesIO(content),
        None if sheet is None else [sheet],
        header=None,
        dtype=object,
        na_filter=False,
        engine="calamine",
    )
    chosen = max(sheets, key=lambda name: sheets[name].size)
    if len(sheets) > 1:
        notes.append(f"Sheet: {chosen!r}, the largest of {list(sheets)} (override with sheet=).")
    return sheets[chosen]


def read_arff(text: str) -> tuple[pd.DataFrame, dict[Any, Any]]:
    """The cells, and which columns are declared "category" or "text".

    SciPy's reader refuses text columns and accents, and misreads spaces after commas.
    """
    head, *body = re.split(r"(?im)^\s*@data\b", text, maxsplit=1)
    attributes = {_unquote(name): kind.strip() for name, kind in _ATTRIBUTE.findall(head)}
    if not body or not attributes:
        raise ValueError("an ARFF file needs @attribute lines and a @data line.")
    firsts = [
        _split(kind[1:].partition("}")[0])[0] if kind[0] == "{" else "0"
        for kind in attributes.values()
    ]
    rows = []
    for number, line in enumerate(map(str.strip, body[0].split("\n")), head.count("\n") + 1):
        if line.startswith("{"):
            rows.append(firsts.copy())
            for entry in re.finditer(rf"(\d+)\s+({_QUOTED}|[^,}}]+)", line):
                rows[-1][int(entry[1])] = _unquote(entry[2].strip())
        elif line and line[0] != "%":
            rows.append(_split(line))
            if len(rows[-1]) != len(attributes):
                raise ValueError(
                    f"near line {number}, {len(rows[-1])} values for {len(attributes)} attributes."
                )
    declared = {name: "category" for name, kind in attributes.items() if kind[0] == "{"}
    declared |= {name: "text" for name, kind in attributes.items() if kind.lower() == "string"}
    return pd.DataFrame(rows, columns=list(attributes), dtype=object), declared


def _split(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return line.split(",")
    return [_unquote(value) for value in _ARFF_VALUE.findall(line)[:-1]]


def _unquote(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if value[:1] in ("'", '"') else value
