"""Which claims of Zhao et al. hold on Mushroom."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import nan

import pandas as pd

from .published import AIE_THRESHOLD
from .report import zhao_tables
from .sets import Experiment

Tables = dict[str, pd.DataFrame]
_ENTROPY_TOLERANCE = 0.01  # the paper does not say on which rows it measured
_VERDICT_BY_READINGS = {0: "does not hold", 1: "holds only on one reading", 2: "holds"}


@dataclass(frozen=True)
class _Claim:
    statement: str
    figure: str
    measure: Callable[[Tables], float]
    published: float
    holds_from: float


def _entropies_matched(tables: Tables) -> float:
    misses = tables["Table 3"]["entropy"] - tables["Table 3"]["published entropy"]
    return 100 * (misses.abs() <= _ENTROPY_TOLERANCE).mean()


def _edr_with_one_missing(tables: Tables) -> float:
    return tables["Table 5"].loc["EDR", "ours"]


def _edr_with_several_missing(tables: Tables) -> float:
    return tables["Table 7"].loc["EDR", "ours"]


def _learning_rate_ratio(tables: Tables) -> float:
    several = tables["Table 7"]["ours"]
    return several["C2 LR"] / several["C1 LR"]


def _mean_precisions(tables: Tables) -> pd.Series:
    return tables["Table 8"]["ours"].groupby("measure").mean()


def _lead_over_naive_bayes(tables: Tables) -> float:
    precisions = _mean_precisions(tables)
    return precisions[["C1 PR", "C2 PR"]].min() - precisions["naive Bayes PR"]


def _gain_from_compensating(tables: Tables) -> float:
    precisions = _mean_precisions(tables)
    return precisions["C2 PR"] - precisions["none PR"]


def _rank_correlation(tables: Tables) -> float:
    return tables["Figure 2"]["AIE"].corr(tables["Figure 2"]["EDR"], method="spearman")


def _threshold_agreement(tables: Tables) -> float:
    curve = tables["Figure 2"].dropna(subset="EDR")
    return 100 * ((curve["EDR"] > 0) == (curve["AIE"] > AIE_THRESHOLD)).mean()


_CLAIMS = (
    _Claim(
        "Table 3's entropies are right",
        f"% within {_ENTROPY_TOLERANCE}",
        _entropies_matched,
        published=100,
        holds_from=100,
    ),
    _Claim(
        "C2 beats C1, one attribute missing",
        "EDR, %",
        _edr_with_one_missing,
        published=68.3,
        holds_from=10,
    ),
    _Claim(
        "C2 beats C1, several missing",
        "EDR, %",
        _edr_with_several_missing,
        published=33.5,
        holds_from=10,
    ),
    _Claim(
        "C2 learns twice as fast, several missing",
        "LR of C2 / C1",
        _learning_rate_ratio,
        published=2.33,
        holds_from=1.5,
    ),
    _Claim(
        "C1 and C2 both beat naive Bayes",
        "PR above it",
        _lead_over_naive_bayes,
        published=7.26,
        holds_from=0,
    ),
    _Claim(
        "EDR rises with AIE",
        "Spearman's rho",
        _rank_correlation,
        published=nan,
        holds_from=0.4,
    ),
    _Claim(
        f"C2 wins just where AIE > {AIE_THRESHOLD}",
        "% of attributes",
        _threshold_agreement,
        published=100,
        holds_from=95,
    ),
    _Claim(
        "Gaps need compensating",
        "PR of C2 above none",
        _gain_from_compensating,
        published=nan,
        holds_from=0.1,
    ),
)


def zhao_claims(closest: Tables | None = None, seeds: Sequence[int] = range(3)) -> pd.DataFrame:
    """Each claim's figure on the closest reading and on a random split, and a verdict.

    `closest` is the result of `zhao_tables()`, if you have it already.
    """
    readings = {
        "closest reading": closest or zhao_tables(seeds=seeds),
        "random split": zhao_tables(Experiment(split="random"), seeds=seeds),
    }
    rows = []
    for claim in _CLAIMS:
        ours = {name: claim.measure(tables) for name, tables in readings.items()}
        n_held = sum(figure >= claim.holds_from for figure in ours.values())
        rows.append(
            {"claim": claim.statement, "figure": claim.figure, "published": claim.published}
            | ours
            | {"holds from": claim.holds_from, "verdict": _VERDICT_BY_READINGS[n_held]}
        )
    return pd.DataFrame(rows).set_index("claim")
