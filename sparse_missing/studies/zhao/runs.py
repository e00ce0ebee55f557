"""The runs behind the tables and Figure 2 of Zhao et al."""

from collections.abc import Iterable
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd

from ...runtime.threads import map_threads
from ...tables.measures import error_descent_rate, learning_rate
from ..intervals import over_seeds
from .published import AIE_THRESHOLD
from .sets import COMPENSATION, Experiment

_RUN_COLUMNS = ["seed", "set", "attributes", "method", "PR", "LR", "iterations"]


def edr_or_nan(error_c1: float, error_c2: float) -> float:
    """In a table, an EDR that is undefined because C1 makes no error is NaN."""
    return error_descent_rate(error_c1, error_c2) if error_c1 else np.nan


def training_set_study(
    experiment: Experiment | None = None,
    *,
    rows: str = "incomplete",
    stop: str = "accuracy",
    threshold: float = AIE_THRESHOLD,
    seeds: Iterable[int] = (0,),
) -> pd.DataFrame:
    """PR, ER, LR and iterations for each seed, each of Train2 to Train17, and each method."""
    experiment = experiment or Experiment()
    sets = experiment.named_sets()

    def run_methods(seed_and_name: tuple[int, str]) -> list[dict[str, Any]]:
        seed, name = seed_and_name
        attributes, n_rows = sets[name]
        data = experiment.training_set(attributes, n_rows, rows, seed)
        records = []
        for method in COMPENSATION:
            run = data.run(method, stop, threshold)
            rate = learning_rate(run.precision, run.n_iter)
            records.append(
                {"method": method, "PR": run.precision, "LR": rate, "iterations": run.n_iter}
            )
        records.append({"method": "naive Bayes", "PR": data.naive_bayes()})
        how_many = "one" if len(attributes) == 1 else "several"
        return [record | {"seed": seed, "set": name, "attributes": how_many} for record in records]

    by_set = map_threads(run_methods, product(seeds, sets), None, "Training sets")
    runs = pd.DataFrame(chain.from_iterable(by_set), columns=_RUN_COLUMNS)
    return runs.assign(ER=100 - runs["PR"])


def edr_curve(
    experiment: Experiment | None = None,
    *,
    n_rows: int | None = None,
    rows: str = "incomplete",
    stop: str = "accuracy",
    seeds: Iterable[int] = (0,),
) -> pd.DataFrame:
    """Figure 2: the mean EDR when one attribute alone goes missing, against its AIE.

    The interval is over seeds. Constant attributes are skipped.
    """
    experiment = experiment or Experiment()
    n_losing = experiment.few if n_rows is None else n_rows
    varying = [(name, aie) for name, aie in experiment.entropies["AIE"].items() if aie > 0]

    def measure(seed_and_attribute: tuple[int, tuple[Any, float]]) -> tuple[Any, float, float]:
        seed, (name, aie) = seed_and_attribute
        data = experiment.training_set([name], n_losing, rows, seed)
        error_c1 = 100 - data.run("C1", stop).precision
        error_c2 = 100 - data.run("C2", stop).precision
        return name, aie, edr_or_nan(error_c1, error_c2)

    points = map_threads(measure, product(seeds, varying), None, "Attributes")
    runs = pd.DataFrame(points, columns=["attribute", "AIE", "EDR"])
    return over_seeds(runs, ["attribute", "AIE"], "EDR").sort_values("AIE", ignore_index=True)
