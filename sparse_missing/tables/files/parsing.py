"""A column of raw cells as numbers, dates, booleans or categories, with its gaps."""

import datetime
import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

ALWAYS_GAPS = {"", "?"}
NUMBER_GAPS = {
    *ALWAYS_GAPS, "na", "n/a", "n.a.", "nan", "<na>", "nat", "null", "none", "missing", "unknown",
    "-", "--", "–", "—", ".", "#n/a", "#div/0!", "#value!", "#null!", "#num!", "#ref!",
}  # fmt: skip
_SPACES = r"[ \u00a0\u202f'\u2019]"
_UNITS = re.compile(r"(?:^|(?<=^[-+(−]))[$€£¥]\s?|\s?[$€£¥%](?=\)?$)")
_NUMBER = {
    point: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:\{group}|{_SPACES})\d{{3}})+)(?:\{point}\d*)?|\{point}\d+)"
        r"(?:e[+-]?\d+)?|[+-]?inf(?:inity)?",
        re.IGNORECASE,
    )
    for point, group in (".,", ",.")
}
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|(?P<local>\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d))"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ](\d{4}|\d\d)|[A-Za-z]{3,9} \d\d?, \d{4})([T ]+\d\d?:\d\d.*)?"
)


def looks_measured(cell: Any) -> bool:
    text = _bare(str(cell).strip())
    return any(pattern.fullmatch(text) for pattern in (*_NUMBER.values(), _DATE))


def parse_column(
    cells: pd.Series,
    gaps: list[Any],
    kept: set[str],
    is_category: bool,
    is_typed: bool,
    decimal: str,
    dayfirst: bool | None,
) -> tuple[pd.Series, set[str], str]:
    """The column, the spellings that became gaps, and a remark if the user should know more.

    `decimal` is "." or ",", ";" for a file whose separator hints at commas, or "" if unknown.
    """
    if is_typed:
        hidden = cells.isin(gaps) & cells.notna()
        column = cells.mask(hidden) if hidden.any() else cells
        column = column.astype("category") if is_category else column.infer_objects()
        return column, set(map(str, cells[hidden].unique())), ""
    codes, distinct = pd.factorize(cells.to_numpy())
    all_text = pd.api.types.infer_dtype(distinct) == "string"
    texts = np.array(list(map(str.strip if all_text else _text, distinct)), object)
    spellings = pd.Series(texts, dtype="string[pyarrow]")
    numeric_gaps = [gap for gap in gaps if isinstance(gap, int | float)]
    is_gap = spellings.isin(list(map(str, gaps))).to_numpy(bool)
    doubtful = (spellings.str.lower().isin(NUMBER_GAPS) & ~spellings.isin(kept)).to_numpy(
        bool
    ) & ~is_gap
    clear, remark = ~is_gap & ~doubtful, ""
    values = None
    if (
        clear.any()
        or not doubtful.any()
        or all(t.lower() in ("na", "n/a", "nan") for t in texts[doubtful])
    ):
        try:
            values, remark = _convert(distinct[clear], texts[clear], decimal, dayfirst)
        except ValueError as error:
            if not is_category:
                raise ValueError(f"in column {cells.name!r}, {error}") from None
    if values is None:
        clear, values = ~is_gap, pd.Series(texts[~is_gap].tolist())
        if unsure := [t for t in texts[doubtful] if t.lower() != "none"]:
            remark += f"{unsure} is a category here; if it is a gap, add it to missing=."
    elif numeric_gaps and values.dtype.kind in "if":
        coded = values.isin(numeric_gaps).to_numpy()
        clear[np.flatnonzero(clear)[coded]], values = False, values[~coded]
    if is_category and values.dtype.kind != "b":
        whole = values.dtype.kind == "f" and bool((values % 1 == 0).all())
        values = (values.astype("int64") if whole else values).astype("category")
    places = np.append(np.where(clear, clear.cumsum() - 1, -1), -1)[codes]
    if values.dtype.kind == "b" and (places < 0).any():
        values = values.astype("boolean")
    column = pd.Series(values.array.take(places, allow_fill=True), cells.index)
    return column.astype("category") if is_category else column, set(texts[~clear]), remark.strip()


def _text(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def _bare(text: str) -> str:
    """Without a currency or per cent sign, and with an accountant's minus put in front."""
    text = _UNITS.sub("", unicodedata.normalize("NFKC", text)).replace("−", "-")
    if text[-1:] == "-" and len(text) > 1:
        return f"-{text[:-1]}"
    return f"-{text[1:-1]}" if text[:1] == "(" and text[-1:] == ")" else text


def _convert(
    cells: np.ndarray, texts: np.ndarray, decimal: str, dayfirst: bool | None
) -> tuple[pd.Series | None, str]:
    """None if the cells are text."""
    if not len(texts):
        return pd.Series(dtype=float), ""
    if all(text.lower() in ("true", "false") for text in texts):
        return pd.Series([text.lower() == "true" for text in texts]), ""
    if all(
        isinstance(cell, datetime.date) or _DATE.fullmatch(t)
        for cell, t in zip(cells, texts, strict=True)
    ):
        return _dates(texts, dayfirst), ""
    if decimal in (".", ""):
        try:
            return _narrow(pd.to_numeric(pd.Series(texts)), texts), ""
        except ValueError:
            pass
    written = np.array([isinstance(cell, str) for cell in cells])
    if len(texts) > 40 and not any(map(looks_measured, texts[:40])):
        return None, ""
    bare = [_bare(text) for text in texts[written]]
    points = [p for p in ".," if all(map(_NUMBER[p].fullmatch, bare))]
    if decimal in points or (decimal == "," and not points):
        points = [decimal] if points else []
    if not points:
        odd = [text for text in texts if not looks_measured(text)]
        if not odd and len(texts) > 3:
            raise ValueError("some numbers have a decimal point and some a comma. Make them alike.")
        if len(odd) <= 3 and len(texts) > 4 * len(odd) + 4:
            return None, f"read as text, as {odd} stands among numbers; see missing=. "
        return None, ""
    if len(points) == 2 and (unclear := next((t for t in bare if re.search("[.,]", t)), None)):
        if decimal != ";" or "," not in unclear:
            raise ValueError(
                f'{unclear!r} may have a decimal mark or a thousands mark. Give decimal="." or ",".'
            )
        points = [","]
    group = re.compile(rf"\{'.' if points[0] == ',' else ','}|{_SPACES}")
    plain = texts.copy()
    plain[written] = [group.sub("", text).replace(",", ".") for text in bare]
    return _narrow(pd.to_numeric(pd.Series(plain)), plain), ""


def _narrow(numbers: pd.Series, texts: np.ndarray) -> pd.Series | None:
    """Floats as Python rounds them. Integers too long for a float are codes, and stay text."""
    if numbers.dtype.kind == "f":
        return pd.Series(texts.astype(float))
    return numbers if numbers.dtype.kind == "i" and numbers.abs().max() < 2**53 else None


def _dates(texts: np.ndarray, dayfirst: bool | None) -> pd.Series | None:
    local = [m["local"] for text in texts if (m := _DATE.fullmatch(text)) and m["local"]]
    if local and dayfirst is None:
        first, second, _ = np.array([re.split("[-/.]", text) for text in local], int).T
        dayfirst = bool(first.max() > 12 or "." in local[0])
        if not dayfirst and second.max() <= 12 and (first != second).any():
            raise ValueError(
                f"{local[0]!r} may begin with the day or the month. Give dayfirst=True or False."
            )
    try:
        dates = pd.to_datetime(
            pd.Series(texts), format="mixed", dayfirst=bool(local and dayfirst), utc=True
        )
    except ValueError:
        return None
    zoned = re.search(r":\d\d.*(Z|[+-]\d\d:?\d\d)$", texts[0])
    return dates if zoned else dates.dt.tz_localize(None)
