"""Our runs laid out as the paper's tables, with its own figures beside them."""

from collections.abc import Sequence

import pandas as pd

from ..intervals import over_seeds
from . import published
from .runs import edr_curve, edr_or_nan, training_set_study
from .sets import Experiment

_SUMMARY_MEASURES = ["C1 ER", "C2 ER", "EDR", "C1 LR", "C2 LR"]


def zhao_tables(
    experiment: Experiment | None = None,
    *,
    rows: str = "incomplete",
    stop: str = "accuracy",
    seeds: Sequence[int] = range(3),
) -> dict[str, pd.DataFrame]:
    """The paper's "Table 3" to "Table 8", and its "Figure 2".

    "low" and "high" bound the mean over seeds (95%). "published" is there only for Mushroom.
    """
    experiment = experiment or Experiment()
    runs = training_set_study(experiment, rows=rows, stop=stop, seeds=seeds)
    keys = ["seed", "set", "attributes", "method"]
    figures = runs.melt(keys, ["PR", "ER", "LR"], "measure", "ours").dropna()
    by_set = _by_set(figures)
    means = _means_over_sets(figures)
    entropies = experiment.entropies
    curve = edr_curve(experiment, rows=rows, stop=stop, seeds=seeds)
    if experiment.is_mushroom:
        names = [experiment.attributes[number - 1] for number in published.TABLE_3.index]
        entropies = entropies.loc[names].join(_by_name(published.TABLE_3, names))
        curve = curve.join(_by_name(published.FIGURE_2, names), on="attribute")
        by_set["published"] = [
            published.BY_SET.loc[row.set, (row.method, row.measure)] for row in by_set.itertuples()
        ]
        means["published"] = [
            published.MEANS.loc[row.attributes].get(row.measure) for row in means.itertuples()
        ]
    precisions = means[means["measure"].str.endswith("PR")]
    return {
        "Table 3": entropies,
        "Table 4": _part(by_set, "one", ["set", "method", "measure"]),
        "Table 5": _part(means, "one", ["measure"]).reindex(_SUMMARY_MEASURES),
        "Table 6": _part(by_set, "several", ["set", "method", "measure"]),
        "Table 7": _part(means, "several", ["measure"]).reindex(_SUMMARY_MEASURES),
        "Table 8": precisions.set_index(["attributes", "measure"]).sort_index(),
        "Figure 2": curve,
    }


def _by_set(figures: pd.DataFrame) -> pd.DataFrame:
    is_printed = figures["method"].isin(["C1", "C2"]) & (figures["measure"] != "ER")
    return over_seeds(figures[is_printed], ["attributes", "set", "method", "measure"], "ours")


def _means_over_sets(figures: pd.DataFrame) -> pd.DataFrame:
    """Measures are named as "C1 ER". EDR is that of the mean errors, as in the paper."""
    named = figures.assign(measure=figures["method"] + " " + figures["measure"])
    by_seed = named.pivot_table("ours", ["attributes", "seed"], "measure")
    by_seed["EDR"] = list(map(edr_or_nan, by_seed["C1 ER"], by_seed["C2 ER"]))
    tidy = by_seed.melt(value_name="ours", ignore_index=False).reset_index()
    return over_seeds(tidy, ["attributes", "measure"], "ours")


def _by_name(printed: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The paper numbers its attributes."""
    return printed.set_axis(names).add_prefix("published ")


def _part(table: pd.DataFrame, how_many: str, index: list[str]) -> pd.DataFrame:
    """The rows for "one" missing attribute, or for "several"."""
    return table[table["attributes"] == how_many].drop(columns="attributes").set_index(index)
