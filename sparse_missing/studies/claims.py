"""Which claims of Zhao et al. hold on Mushroom."""

from collections.abc import Callable, Sequence

import pandas as pd

from .zhao_published import AIE_THRESHOLD
from .zhao_report import zhao_tables
from .zhao_sets import Experiment

Tables = dict[str, pd.DataFrame]


def _entropies_matched(tables: Tables) -> float:
    misses = tables["Table 3"]["entropy"] - tables["Table 3"]["published entropy"]
    return 100 * (misses.abs() <= 0.01).mean()


def _precision(tables: Tables, method: str) -> float:
    return tables["Table 8"]["ours"].xs(f"{method} PR", level="measure").mean()


def _threshold_agreement(tables: Tables) -> float:
    curve = tables["Figure 2"].dropna(subset="EDR")
    return 100 * ((curve["EDR"] > 0) == (curve["AIE"] > AIE_THRESHOLD)).mean()


# The claim, its figure, the paper's value, the figure from our tables, and the least that holds.
_CLAIMS: list[tuple[str, str, float, Callable[[Tables], float], float]] = [
    ("Table 3's entropies are right", "% within 0.01", 100, _entropies_matched, 100),
    ("C2 beats C1, one attribute missing", "EDR, %", 68.3, lambda t: t["Table 5"]["ours"]["EDR"], 10),
    ("C2 beats C1, several missing", "EDR, %", 33.5, lambda t: t["Table 7"]["ours"]["EDR"], 10),
    ("C2 learns twice as fast, several missing", "LR of C2 / C1", 2.33, lambda t: t["Table 7"]["ours"]["C2 LR"] / t["Table 7"]["ours"]["C1 LR"], 1.5),
    ("C1 and C2 both beat naive Bayes", "PR above it", 7.26, lambda t: min(_precision(t, "C1"), _precision(t, "C2")) - _precision(t, "naive Bayes"), 0),
    ("EDR rises with AIE", "Spearman's rho", float("nan"), lambda t: t["Figure 2"]["AIE"].corr(t["Figure 2"]["EDR"], method="spearman"), 0.4),
    ("C2 wins just where AIE > 0.014", "% of attributes", 100, _threshold_agreement, 95),
    ("Gaps need compensating", "PR of C2 above none", float("nan"), lambda t: _precision(t, "C2") - _precision(t, "none"), 0.1),
]  # fmt: skip


def zhao_claims(closest: Tables | None = None, seeds: Sequence[int] = range(3)) -> pd.DataFrame:
    """Each claim's figure on the closest reading and on a random split, and a verdict.

    `closest` is the result of `zhao_tables()`, if you have it already.
    """
    readings = (
        closest or zhao_tables(seeds=seeds),
        zhao_tables(Experiment(split="random"), seeds=seeds),
    )
    verdicts = ["does not hold", "holds only on one reading", "holds"]
    rows = []
    for claim, figure, paper, measure, least in _CLAIMS:
        ours = [measure(tables) for tables in readings]
        rows.append(
            (claim, figure, paper, *ours, least, verdicts[sum(value >= least for value in ours)])
        )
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
