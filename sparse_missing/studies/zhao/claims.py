"""Which claims of Zhao et al. hold on Mushroom."""

from collections.abc import Sequence
from math import nan
from typing import NamedTuple

import pandas as pd

from .published import AIE_THRESHOLD
from .report import zhao_tables
from .sets import Experiment

Tables = dict[str, pd.DataFrame]


class _Claim(NamedTuple):
    figure: str
    published: float
    ours: float
    holds_from: float


def _measure(tables: Tables) -> dict[str, _Claim]:
    one, several = tables["Table 5"]["ours"], tables["Table 7"]["ours"]
    precision = tables["Table 8"]["ours"].groupby("measure").mean()
    misses = tables["Table 3"]["entropy"] - tables["Table 3"]["published entropy"]
    curve = tables["Figure 2"].dropna(subset="EDR")
    matched, speed = 100 * (misses.abs() <= 0.01).mean(), several["C2 LR"] / several["C1 LR"]
    lead = precision[["C1 PR", "C2 PR"]].min() - precision["naive Bayes PR"]
    rho = curve["AIE"].corr(curve["EDR"], method="spearman")
    agreed = 100 * ((curve["EDR"] > 0) == (curve["AIE"] > AIE_THRESHOLD)).mean()
    gain = precision["C2 PR"] - precision["none PR"]
    return {
        "Table 3's entropies are right": _Claim("% within 0.01", 100, matched, 100),
        "C2 beats C1, one attribute missing": _Claim("EDR, %", 68.3, one["EDR"], 10),
        "C2 beats C1, several missing": _Claim("EDR, %", 33.5, several["EDR"], 10),
        "C2 learns twice as fast, several missing": _Claim("LR of C2 / C1", 2.33, speed, 1.5),
        "C1 and C2 both beat naive Bayes": _Claim("PR above it", 7.26, lead, 0),
        "EDR rises with AIE": _Claim("Spearman's rho", nan, rho, 0.4),
        "C2 wins just where AIE > 0.014": _Claim("% of attributes", 100, agreed, 95),
        "Gaps need compensating": _Claim("PR of C2 above none", nan, gain, 0.1),
    }


def zhao_claims(closest: Tables | None = None, seeds: Sequence[int] = range(3)) -> pd.DataFrame:
    """Each claim's figure on the closest reading and on a random split, and a verdict.

    `closest` is the result of `zhao_tables()`, if you have it already.
    """
    first = _measure(closest or zhao_tables(seeds=seeds))
    second = _measure(zhao_tables(Experiment(split="random"), seeds=seeds))
    verdicts = ["does not hold", "holds only on one reading", "holds"]
    rows = []
    for name, claim in first.items():
        held = sum(reading[name].ours >= claim.holds_from for reading in (first, second))
        rows.append((name, *claim[:3], second[name].ours, claim.holds_from, verdicts[held]))
    names = [
        "claim",
        "figure",
        "published",
        "closest reading",
        "random split",
        "holds from",
        "verdict",
    ]
    return pd.DataFrame(rows, columns=names).set_index("claim")
