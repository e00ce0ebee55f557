"""Numbers as people write them: with either decimal mark, thousands, units and brackets."""

import re
import string
import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..doubts import UnclearError
from ..wording import listed
from .cell_bytes import as_mask, find_prefixed, select
from .limits import EXACT_WHOLE_LIMIT

_UNIT = "[$€£¥₹₩₽₺₪%‰]"
_SPACE = "[ \u00a0\u202f\u2009'\u2019]"
_FULL_WIDTH = "[\uff01-\uff5e\uffe5]"
_BOUND = "^[<>≤≥]=? *"
_NUMBER = {
    point: (
        rf"(?i)^[+-]?(?:(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:\{group}|{_SPACE})\d{{3}})+"
        rf"|[1-9]\d?(?:\{group}\d\d)+,\d{{3}})(?:\{point}\d*)?|\{point}\d+)(?:e[+-]?\d+)?"
        r"|inf(?:inity)?)$"
    )
    for point, group in (".,", ",.")
}
# Each step leaves a number plainer: (pattern, replacement).
_UNDRESSING = (
    ("[−–]", "-"),
    (rf"^([-+(]?){_UNIT}{_SPACE}?", r"\1"),
    (rf"{_SPACE}?{_UNIT}(\)?)$", r"\1"),
    (r"^\((.+)\)$", r"-\1"),
    (r"^([^-]+)-$", r"-\1"),
)
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_WHOLE = re.compile(r"-?\d+", re.ASCII)
_EITHER_MARK = r"^[+-]?(?:\d+|[1-9]\d{0,2}[.,]\d{3})$"  # 1,234 is a thousand or a fraction
_OTHER_CODE = re.compile(r"\+\d{9,}|\d{2,}E\d+")  # a telephone number, or a part such as 12E3


class UnclearMarkError(UnclearError):
    def __init__(self, example: str) -> None:
        doubt = f"{example!r} may have a decimal mark or a thousands mark."
        super().__init__(f'{doubt} Give decimal="." or ",".', "decimal", ".,")
        self.mark = "," if "," in example else "."


@dataclass(frozen=True)
class Numbers:
    """`values` is None if the cells are to stay text. `decimal` is the mark that they show."""

    values: np.ndarray | None
    decimal: str | None = None
    remark: str = ""
    units: tuple[str, ...] = ()


def is_number(text: str) -> bool:
    """Whether the text is a number in any spelling, or a bound such as "<0.5"."""
    if _PLAIN.fullmatch(text):
        return True
    if not re.search(r"(?i)\d|^[+-]?inf", text):
        return False
    text = re.sub(_BOUND, "", unicodedata.normalize("NFKC", text))
    for pattern, replacement in _UNDRESSING:
        text = re.sub(pattern, replacement, text)
    return any(re.match(pattern, text) for pattern in _NUMBER.values())


def parse_numbers(
    texts: pa.Array, sample: list[str], name: object, decimal: str | None, force: bool
) -> Numbers:
    """`sample` is a few of the cells. With `force`, what is no number becomes a gap."""
    if not force and (codes := _find_codes(texts, sample)):
        return _kept_as_codes(codes, name)
    numbers = _cast_plain(texts, sample, decimal) or _parse_dressed(texts, name, decimal, force)
    if numbers.values is None or force:
        return numbers
    is_large = np.abs(numbers.values) >= EXACT_WHOLE_LIMIT
    if is_large.any():
        large = select(texts, is_large)
        if codes := large.filter(pc.match_substring_regex(large, r"^-?\d+$"))[:1].to_pylist():
            return _kept_as_codes(codes, name)
    return numbers


def _kept_as_codes(codes: list[str], name: object) -> Numbers:
    remark = f"kept as text, since {codes[0]!r} looks like a code (override with numeric={[name]})."
    return Numbers(None, remark=remark)


def _find_codes(texts: pa.Array, sample: list[str]) -> list[str]:
    """Cells that only look like numbers, such as those with leading zeros."""
    padded = find_prefixed(texts, "0", string.digits + "xX")[:1].to_pylist()
    return padded or [text for text in sample if _OTHER_CODE.fullmatch(text)]


def _cast_plain(texts: pa.Array, sample: list[str], decimal: str | None) -> Numbers | None:
    """None unless every cell is a number as programs write it, with no doubt about its point."""
    if not all(map(_PLAIN.fullmatch, sample)):
        return None
    if all(map(_WHOLE.fullmatch, sample)):
        try:
            return Numbers(texts.cast(pa.int64()).to_numpy(zero_copy_only=False, writable=True))
        except pa.ArrowInvalid:
            pass  # a later cell is not whole
    is_proven = not all(re.match(_EITHER_MARK, text) for text in sample)
    if not is_proven and decimal != "." and _matches(texts, _EITHER_MARK).sum() == _count(texts):
        if decimal is None and (marked := [text for text in sample if "." in text]):
            raise UnclearMarkError(marked[0])
        return None
    try:
        values = texts.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    except pa.ArrowInvalid:
        return None
    return Numbers(values, "." if is_proven and any("." in text for text in sample) else None)


def _count(texts: pa.Array) -> int:
    return len(texts) - texts.null_count


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return as_mask(pc.match_substring_regex(texts, pattern))


def _parse_dressed(texts: pa.Array, name: object, decimal: str | None, force: bool) -> Numbers:
    encoded = texts.dictionary_encode()
    written = encoded.dictionary
    bare = _undress(written, force)
    fits = {point: _matches(bare, pattern) for point, pattern in _NUMBER.items()}
    is_read = fits["."] | fits[","]
    units = _find_units(select(written, is_read))
    odd = select(written, ~is_read).to_pylist()
    if not force and (doubt := _find_doubt(written, odd, units, name)):
        return Numbers(None, remark=doubt)
    points = [point for point, fit in fits.items() if fit[is_read].all()]
    if not points:
        examples = [select(written, is_read & ~fit)[0].as_py() for fit in fits.values()]
        remark = f"kept as text, since {examples} have different decimal marks. Make them alike."
        return Numbers(None, remark=remark)
    shown = points[0] if len(points) == 1 else None
    marked = select(bare, is_read & _matches(bare, "[.,]"))
    if not shown and not decimal and len(marked):
        raise UnclearMarkError(marked[0].as_py())
    values = _cast_bare(pc.if_else(is_read, bare, None), shown or decimal or ".")
    remarks = [f"read without the signs {units}."] if units else []
    if odd:
        remarks.append(f"{listed(odd)} became gaps, being no numbers.")
    by_row = values.take(encoded.indices).to_numpy(zero_copy_only=False, writable=True)
    return Numbers(by_row, shown, " ".join(remarks), tuple(units))


def _undress(texts: pa.Array, drop_bounds: bool) -> pa.Array:
    if drop_bounds:
        texts = pc.replace_substring_regex(texts, _BOUND, "")
    if not _matches(texts, r"[^\d.,-]|-$").any():
        return texts
    if _matches(texts, _FULL_WIDTH).any():
        texts = pc.utf8_normalize(texts, "NFKC")
    for pattern, replacement in _UNDRESSING:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _find_units(texts: pa.Array) -> list[str]:
    units = pc.extract_regex(texts, f"(?P<unit>{_UNIT})").flatten()[0]
    return units.drop_null().unique().to_pylist()


def _find_doubt(written: pa.Array, odd: list[str], units: list[str], name: object) -> str:
    """Why the column cannot be read as numbers without a guess, if it cannot."""
    if bounds := [text for text in odd if re.match(_BOUND, text)]:
        return (
            f"kept as text, since {listed(bounds)} are bounds. Give numeric={[name]} to read each "
            "as the number that it names."
        )
    if odd:
        return (
            f"kept as text, since {listed(odd)} stand among its numbers. If they are gaps, list "
            f"them in missing=, or give numeric={[name]}."
        )
    # A currency sign is often typed only once, but 50% and 0.4 are on different scales.
    is_part_percent = "%" in units and not _matches(written, "%|^0$").all()
    if len(units) > 1 or is_part_percent:
        return (
            f"kept as text, since only some of its numbers have each of {units}. If all are in "
            f"one unit, give numeric={[name]}."
        )
    return ""


def _cast_bare(texts: pa.Array, point: str) -> pa.Array:
    group = "," if point == "." else r"\."
    plain = pc.replace_substring_regex(texts, rf"{group}|{_SPACE}|^\+", "")
    plain = pc.replace_substring(plain, ",", ".")
    is_whole = _matches(plain, r"^-?\d{1,18}$").sum() == _count(plain)
    return plain.cast(pa.int64() if is_whole else pa.float64())
