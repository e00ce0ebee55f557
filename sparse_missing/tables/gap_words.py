"""How people and programs write a gap."""

ALWAYS_GAPS = frozenset({"", "?"})

_WORDS = "na n/a n.a. n.a n/d nan -nan <na> nat null (null) none nil missing unknown (blank)"
_MARKS = "- -- --- – — . .. ... … ?? \\n"
_SPREADSHEET_ERRORS = "#n/a #na #div/0! #value! #null! #num! #ref! #name?"
_NULL_FLAVOURS = "unk nask asku nav navu ni msk"  # HL7's, which REDCap uses
_STATA_AND_SAS = " ".join(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz_")
_ZERO_DATES = {"0000-00-00", "0000-00-00 00:00:00", "00/00/0000", "00.00.0000"}
_PHRASES = {"not available", "not applicable", "no data"}

# In lower case. Among text, any of these may be a real category.
GAPS_AMONG_NUMBERS = ALWAYS_GAPS.union(
    _WORDS.split(),
    _MARKS.split(),
    _SPREADSHEET_ERRORS.split(),
    _NULL_FLAVOURS.split(),
    _STATA_AND_SAS.split(),
    _ZERO_DATES,
    _PHRASES,
)


def is_gap_word(cell: object) -> bool:
    """Whether the cell is text that means a gap where numbers or dates are expected."""
    return isinstance(cell, str) and cell.strip().lower() in GAPS_AMONG_NUMBERS
