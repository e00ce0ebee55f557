"""The tab that shows which cells are missing, with which class, and which go missing together."""

from typing import Any

import numpy as np
import pandas as pd

from ...plots.text import shorten
from ...tables.gaps import gap_patterns, gaps_by_class
from .. import markup
from ..base import State
from ..outputs import Html
from ..work import Work
from .study import Study, current_study

_MOST_PATTERNS = 15  # rarer ones are a few rows each
_MOST_LETTERS = 400  # of a pattern's columns: about four lines
_FEWEST_CLASS_ROWS = 10  # in a smaller class, a share of gaps says little
_TELLING_DIFFERENCE = 0.2  # between two classes' shares of gaps


class GapsView:
    title = "Gaps"

    def __init__(self) -> None:
        self.controls: dict[str, Any] = {}
        self._tables = Html()
        self.parts = [self._tables]

    def show(self, state: State, work: Work) -> str:
        study = current_study(state, work)
        tables, verdict = work.require("gaps", study, "Counting gaps", lambda: _describe(study))
        self._tables.show(tables)
        return verdict


def _describe(study: Study) -> tuple[markup.Markup, str]:
    study.read_classes()
    overall = study.X.isna().mean()
    overall = overall[overall > 0].sort_values(ascending=False, kind="stable")
    if overall.empty:
        return markup.join(), "No cell is missing. “Compare” and “One row” can hide some."
    by_class = gaps_by_class(study.frame, study.target).loc[overall.index]
    by_class = by_class.iloc[:, np.argsort(-by_class.mean().to_numpy(), kind="stable")]
    patterns = gap_patterns(study.frame, study.target)
    n_patterns = patterns["pattern"].nunique()
    which = "all" if n_patterns <= _MOST_PATTERNS else f"the {_MOST_PATTERNS} commonest of"
    tables = markup.join(
        markup.heading("Cells missing in each class, the gappiest first"),
        markup.table(_class_table(overall, by_class), height=260, is_wide=True),
        markup.heading(f"Columns that go missing together: {which} {n_patterns:,} patterns"),
        markup.table(_pattern_table(patterns), index=False, height=230),
    )
    complete = study.X.notna().all(axis=1).mean()
    verdict = (
        f"{len(overall)} of {len(study.columns)} columns have gaps, and "
        f"{markup.percent(complete)} of the rows are complete."
    )
    return tables, verdict + _most_telling(by_class, study.y.value_counts())


def _class_table(overall: pd.Series, by_class: pd.DataFrame) -> pd.DataFrame:
    table = by_class.map(lambda share: markup.shaded(share, markup.percent(share)))
    bars = [markup.bar(share, markup.percent(share)) for share in overall]
    table.insert(0, "All rows", bars, allow_duplicates=True)
    return table.set_axis(markup.names(table.index, "Column"))


def _pattern_table(patterns: pd.DataFrame) -> pd.DataFrame:
    n_rows = patterns["rows"].sum()
    lines = []
    for _, by_class in patterns[patterns["pattern"] < _MOST_PATTERNS].groupby("pattern"):
        count = by_class["rows"].sum()
        commonest = by_class.loc[by_class["rows"].idxmax()]
        missing = _list_columns(commonest["missing"])
        lines.append(
            {
                "Rows": markup.bar(count / n_rows, f"{count:,}"),
                "Commonest class": f"{commonest['class']} ({commonest['rows'] / count:.0%})",
                "Missing": markup.tag("div", missing or markup.quiet("nothing"), kind="long"),
            }
        )
    return pd.DataFrame(lines)


def _list_columns(names: tuple[Any, ...]) -> str:
    listed = " · ".join(map(str, names))
    return (
        listed
        if len(listed) <= _MOST_LETTERS
        else f"{len(names)} columns: {shorten(listed, _MOST_LETTERS)}"
    )


def _most_telling(by_class: pd.DataFrame, class_sizes: pd.Series) -> str:
    is_large = class_sizes[class_sizes >= _FEWEST_CLASS_ROWS].index
    shares = by_class.loc[:, by_class.columns.isin(is_large)]
    differences = shares.max(axis=1) - shares.min(axis=1)
    if not differences.max() >= _TELLING_DIFFERENCE:
        return ""
    name = differences.idxmax()
    column = shares.loc[name]
    return (
        f" A gap may be evidence: “{name}” is missing in {column.max():.0%} of class "
        f"“{column.idxmax()}”, and {column.min():.0%} of “{column.idxmin()}”."
    )
