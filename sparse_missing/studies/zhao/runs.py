"""The runs behind the tables and Figure 2 of Zhao et al."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ...runtime.progress import progress
from ...runtime.threads import map_chunks
from ...tables.measures import error_descent_rate, learning_rate
from ..intervals import over_seeds
from .sets import COMPENSATION, Experiment


def edr_or_nan(error_c1: float, error_c2: float) -> float:
    """In a table, an EDR that is undefined because C1 makes no error is NaN."""
    return error_descent_rate(error_c1, error_c2) if error_c1 else np.nan


def training_set_study(
    experiment: Experiment | None = None,
    *,
    rows: str = "incomplete",
    stop: str = "accuracy",
    threshold: float = 0.014,
    seeds: Iterable[int] = (0,),
) -> pd.DataFrame:
    """PR, ER, LR and iterations for each seed, each of Train2 to Train17, and each method."""
    experiment = experiment or Experiment()
    sets = experiment.named_sets()
    cells = [(seed, name) for seed in seeds for name in sets]

    def measure(place: slice) -> list[tuple[Any, ...]]:
        seed, name = cells[place.start]
        data = experiment.training_set(*sets[name], rows, seed)
        common = seed, name, "one" if len(sets[name][0]) == 1 else "several"
        fits = {method: data.run(method, stop, threshold) for method in COMPENSATION}
        found = [
            (*common, m, r.precision, learning_rate(r.precision, r.n_iter), r.n_iter)
            for m, r in fits.items()
        ]
        return [*found, (*common, "naive Bayes", data.naive_bayes(), np.nan, np.nan)]

    found = chain.from_iterable(map_chunks(measure, len(cells), 1, None, "Training sets"))
    runs = pd.DataFrame(
        found, columns=["seed", "set", "attributes", "method", "PR", "LR", "iterations"]
    )
    return runs.assign(ER=100 - runs["PR"])


def edr_points(
    experiment: Experiment, n_rows: int | None, rows: str, stop: str, seed: int
) -> Iterator[tuple[Any, float, float]]:
    """(attribute, AIE, EDR) when that attribute alone goes missing; constant ones are skipped."""
    for name, aie in experiment.entropies["AIE"].items():
        if aie > 0:
            data = experiment.training_set(
                [name], experiment.few if n_rows is None else n_rows, rows, seed
            )
            yield name, aie, edr_or_nan(*(100 - data.run(m, stop).precision for m in ("C1", "C2")))


def summarise_curve(points: Iterable[tuple[Any, float, float]]) -> pd.DataFrame:
    runs = pd.DataFrame(points, columns=["attribute", "AIE", "EDR"])
    return over_seeds(runs, ["attribute", "AIE"], "EDR").sort_values("AIE", ignore_index=True)


def edr_curve(
    experiment: Experiment | None = None,
    *,
    n_rows: int | None = None,
    rows: str = "incomplete",
    stop: str = "accuracy",
    seeds: Iterable[int] = (0,),
) -> pd.DataFrame:
    """Figure 2 over all attributes: the mean EDR against AIE, with its interval over seeds."""
    experiment = experiment or Experiment()
    points = (point for seed in seeds for point in edr_points(experiment, n_rows, rows, stop, seed))
    return summarise_curve(progress(points, "Attributes"))
