"""Our runs laid out as the paper's tables, with its own figures beside them."""

from collections.abc import Sequence

import pandas as pd

from ..intervals import over_seeds
from . import published
from .runs import edr_curve, edr_or_nan, training_set_study
from .sets import Experiment


def zhao_tables(
    experiment: Experiment | None = None,
    *,
    rows: str = "incomplete",
    stop: str = "accuracy",
    seeds: Sequence[int] = range(3),
) -> dict[str, pd.DataFrame]:
    """ "Table 3" to "Table 8" and "Figure 2". "low" and "high" bound the mean over seeds (95%).

    The column "published" is there only for Mushroom.
    """
    experiment = experiment or Experiment()
    is_mushroom = experiment.attributes == Experiment().attributes
    runs = training_set_study(experiment, rows=rows, stop=stop, seeds=seeds)
    long = runs.melt(
        ["seed", "set", "attributes", "method"], ["PR", "ER", "LR"], "measure", "ours"
    ).dropna()
    own = long[long["method"].isin(["C1", "C2"]) & (long["measure"] != "ER")]
    by_set = over_seeds(own, ["attributes", "set", "method", "measure"], "ours")
    means = long.assign(measure=long["method"] + " " + long["measure"])
    means = means.pivot_table("ours", ["attributes", "seed"], "measure")
    means["EDR"] = list(map(edr_or_nan, means["C1 ER"], means["C2 ER"]))
    means = over_seeds(
        means.melt(value_name="ours", ignore_index=False).reset_index(),
        ["attributes", "measure"],
        "ours",
    )
    entropies, curve = (
        experiment.entropies,
        edr_curve(experiment, rows=rows, stop=stop, seeds=seeds),
    )
    if is_mushroom:
        names = [experiment.attributes[number - 1] for number in published.TABLE_3.index]
        entropies = entropies.loc[names].join(
            published.TABLE_3.set_axis(names).add_prefix("published ")
        )
        curve = curve.join(
            published.FIGURE_2.set_axis(names).add_prefix("published "), on="attribute"
        )
        by_set["published"] = [
            published.BY_SET.loc[r.set, (r.method, r.measure)] for r in by_set.itertuples()
        ]
        means["published"] = [
            published.MEANS.loc[r.attributes].get(r.measure) for r in means.itertuples()
        ]
    sets = {
        n: by_set[by_set["attributes"] == n]
        .set_index(["set", "method", "measure"])
        .drop(columns="attributes")
        for n in ("one", "several")
    }
    means = means.set_index(["attributes", "measure"]).sort_index()
    summary = ["C1 ER", "C2 ER", "EDR", "C1 LR", "C2 LR"]
    return {
        "Table 3": entropies,
        "Table 4": sets["one"],
        "Table 5": means.loc["one"].loc[summary],
        "Table 6": sets["several"],
        "Table 7": means.reindex(pd.MultiIndex.from_product([["several"], summary]))
        .droplevel(0)
        .rename_axis("measure"),
        "Table 8": means[means.index.get_level_values("measure").str.endswith("PR")],
        "Figure 2": curve,
    }
