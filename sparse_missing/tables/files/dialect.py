"""How delimited text separates and quotes its cells, and the same text in the standard way."""

import csv
import io
import re
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import pyarrow.compute as pc

from ...runtime.threads import map_threads
from ..doubts import UnclearError
from .sources import as_one_cell

SEPARATORS = (",", ";", "\t", "|", " ")
_SAMPLE_LINES = 20  # the detector's time grows with the cells that it is shown
_SAMPLE_CHARACTERS = 2000  # likewise, though it is always shown a few lines
_FEWEST_SAMPLE_LINES = 4
_MOST_LINE_CHARACTERS = 20_000  # of each of those few
_HEAD_LINES = 200  # the sample is the end of these, so that it lies below any title
_HEAD_BYTES = 2**18  # fewer lines are taken if they are long
_PART_BYTES = 2**20  # parsed at a time, which takes several times as much memory
_MOST_COMMENT_LINES = 5000  # at the top; more are rows that begin with #
_COMMENT_LINES = re.compile(rb"(?:[ \t]*(?:#.*)?\n){0,%d}" % _MOST_COMMENT_LINES)
_SEPARATOR_LINE = re.compile(rb'(?i)"?sep=(.)"?\n')
_DECIMAL_COMMA_COLUMN = re.compile(r"[^,;\n]+(\n-?\d*)*\n-?\d+,\d+(\n-?\d*(,\d+)?)*")
_NO_EVIDENCE = re.compile(
    r"\0|\\(?:\"(?![,;\t\n]))?|(?<=\w)'(?=\w)"
)  # and they make the detector slow or undecided
_UNIT_SEPARATOR = "\x1f"  # stands in for a separator of several bytes


@dataclass(frozen=True)
class Dialect:
    sep: str
    quote: str
    """Empty if quotation marks are ordinary characters."""


def split_comments(text: bytes) -> tuple[bytes, list[str]]:
    """The comments and blank lines at the top, and the first lines below them."""
    comments = _COMMENT_LINES.match(text)[0]  # type: ignore[index]
    lines = head_lines(text, len(comments))
    if 2 * sum(line.startswith("#") for line in lines) >= len(lines):  # data, such as colours
        return b"", head_lines(text, 0)
    return comments, lines


def head_lines(text: bytes, start: int) -> list[str]:
    stop = text.find(b"\n", start + _HEAD_BYTES) + 1 or len(text)
    return text[start:stop].decode().split("\n", _HEAD_LINES)[:-1]


def find_dialect(text: bytes, sep: str | None, quote: str | None, notes: list[str]) -> Dialect:
    """What the user and Excel's "sep=" line leave open is detected on a sample."""
    if sep is None and (stated := _SEPARATOR_LINE.match(text)):
        sep = stated[1].decode()
    if sep is not None:
        sep = {r"\s+": " ", r"\t": "\t"}.get(sep, sep)
        if not sep or set(sep) & set('"\n'):
            raise ValueError(f"sep={sep!r} cannot separate cells.")
        return Dialect(sep, '"' if quote is None else quote)
    lines = split_comments(text)[1]
    if _DECIMAL_COMMA_COLUMN.fullmatch("\n".join(lines).strip()):
        doubt = "it may be one column with decimal commas (give sep=';') or two (give sep=',')."
        raise UnclearError(doubt, "sep", ";,")
    found = _sniff(_sample(lines))
    if found.sep == " " and _is_one_column(lines):
        notes.append("Read as one column (if spaces separate the cells, give sep=' ').")
        found = Dialect(",", '"')
    if found.sep != ",":
        notes.append(f"Separator: {found.sep!r} (override with sep=).")
    if quote is None and found.quote == "'":
        notes.append("Cells are quoted with ' (override with quote='').")
    return Dialect(found.sep, found.quote if quote is None else quote)


def _sample(lines: list[str]) -> str:
    """Whole rows from the end of the lines: a quoted cell may run over several."""
    text = _NO_EVIDENCE.sub("", "\n".join(lines))
    text = re.sub(r'"[^"]*"', lambda cell: cell[0].replace("\n", " "), text)
    rows = [row for row in text.split("\n") if row.strip()][-_SAMPLE_LINES:]
    while len(rows) > _FEWEST_SAMPLE_LINES and sum(map(len, rows)) > _SAMPLE_CHARACTERS:
        rows.pop()
    return "\n".join(row[:_MOST_LINE_CHARACTERS] for row in rows)


def _sniff(sample: str) -> Dialect:
    import clevercsv

    found = clevercsv.Sniffer().sniff(sample, delimiters=list(SEPARATORS)) if sample else None
    if found is None:
        raise UnclearError("its separator is unclear. Give it as sep=.", "sep", SEPARATORS)
    return Dialect(found.delimiter or ",", "'" if found.quotechar == "'" else '"')


def _is_one_column(lines: list[str]) -> bool:
    """Names, phrases and dates hold spaces too."""
    n_words = [len(line.split()) for line in lines]
    has_one_name = n_words[0] == 1 and n_words[1:2] != [0]
    has_single_values = 2 * n_words.count(1) > len(lines)
    is_words = not re.search(r'\d|"', "".join(lines))
    is_prose = is_words and (len(set(n_words) - {0}) > 1 or max(n_words) <= 2)
    return has_one_name or has_single_values or is_prose


def standardise(text: bytes, dialect: Dialect) -> tuple[bytes, Dialect, list[memoryview]]:
    """The same rows on the same lines, with a separator of one byte and RFC 4180's quoting.

    The text also comes in parts of whole rows, for threads to parse.
    """
    if stated := _SEPARATOR_LINE.match(text):
        text = text[stated.end() - 1 :]
    if len(dialect.sep.encode()) > 1:
        text = text.replace(dialect.sep.encode(), _UNIT_SEPARATOR.encode())
        dialect = Dialect(_UNIT_SEPARATOR, dialect.quote)
    if dialect.sep == " ":
        text = _without_padding(text)
    elif dialect.quote in ('"', "") and (parts := _cut_into_rows(text, dialect)):
        return text, dialect, parts
    text = _rewrite(text, dialect)
    dialect = Dialect(dialect.sep, '"')
    return text, dialect, _cut_into_rows(text, dialect)


def _cut_into_rows(text: bytes, dialect: Dialect) -> list[memoryview]:
    """No parts if the quoting is not standard. Only one if a cut would fall in a quoted cell."""
    whole = memoryview(text)
    edges = [0]
    while edges[-1] < len(text):
        edges.append(text.find(b"\n", edges[-1] + _PART_BYTES) + 1 or len(text))
    parts = [whole[start:stop] for start, stop in pairwise(edges)]
    if not dialect.quote or b'"' not in text:
        return parts
    is_standard = partial(_is_standard, sep=dialect.sep)
    if all(map_threads(is_standard, parts, None, "Checking quotes")):
        return parts
    return [whole] if is_standard(whole) else []


def _is_standard(text: memoryview, sep: str) -> bool:
    sep = rf"\x{ord(sep):02x}"
    cell = rf'(?:"(?:[^"]|"")*" *| *(?:[^" {sep}\n][^{sep}\n]*)?)'
    return pc.match_substring_regex(as_one_cell(text), rf"^(?:{cell}[{sep}\n])*$")[0].as_py()


def _without_padding(text: bytes) -> bytes:
    """Aligned columns are padded with spaces and tabs. A comment may hold their names."""
    comments = split_comments(text)[0]
    text = re.sub(rb"(?m)^[ \t]*#+|[\"']", b"", comments) + text[len(comments) :]
    text = text.replace(b"\t", b" ").replace("\u00a0".encode(), b" ")
    return b"\n".join(line.strip() for line in text.split(b"\n"))


def _rewrite(text: bytes, dialect: Dialect) -> bytes:
    r"""Python's parser allows spaces before a quote. Many programs write a quote inside as \"."""
    quote = dialect.quote
    rows = text.decode()
    if quote:
        rows = re.sub(rf"(?<=[^{quote}]{quote}) +(?={re.escape(dialect.sep)}|\n)", "", rows)
    if quote and "\\" + quote in rows:
        rows = re.sub(rf"\\([\\{quote}])", lambda found: found[1].replace(quote, 2 * quote), rows)
    reader = csv.reader(
        io.StringIO(rows),
        delimiter=dialect.sep,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    standard = io.StringIO()
    writer = csv.writer(standard, delimiter=dialect.sep, lineterminator="\n")
    line = 1
    try:
        for row in reader:
            writer.writerow(row)
            line = reader.line_num + 1
    except csv.Error:
        raise stray_quote(line, "is never closed at the end of a cell", ("",)) from None
    return standard.getvalue().encode()


def stray_quote(line: int, what: str, choices: tuple[str, ...]) -> UnclearError:
    remedy = "Mend it, or give quote='' to read quotation marks as ordinary characters."
    return UnclearError(f"a quotation mark in line {line} {what}. {remedy}", "quote", choices)
