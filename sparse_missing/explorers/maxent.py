"""The experiment of Zhao et al., one training set at a time."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..plots import compensation as plots
from ..runtime.threads import map_threads
from ..studies.zhao import published
from ..studies.zhao.runs import edr_curve, edr_or_nan
from ..studies.zhao.sets import COMPENSATION, ROWS, Experiment, Run
from ..tables.files.reading import read_table
from . import controls
from .base import Explorer, Source, State
from .canvas import Canvas
from .layout import Tab
from .outputs import Picture
from .scale import Scale
from .target import likely_target

_N_DRAWS = 3  # behind each dot of the curve: the fewest that give an interval worth drawing
_THRESHOLD_STEP = 0.001  # AIE; fine enough to pass between Mushroom's closest attributes
_PANELS = {
    "curve": (68, 24, 320, 232),
    "learning": (450, 24, 195, 232),
    "weights": (675, 24, 240, 232),
}


@dataclass
class MaxEntResult:
    errors: pd.Series
    """The error rate on the test set, in per cent, for each kind of compensation."""
    accuracies: dict[str, list[float]]
    """On the training set, after each iteration."""
    weights: pd.DataFrame
    global_weight: float
    curve: pd.DataFrame | None
    """Figure 2, or None while it is being worked out."""


class MaxEntExplorer(Explorer):
    """Controls: attributes, n_rows, mechanism, split, stop, threshold.

    `frame` is a table or a file, and the default is Mushroom.
    """

    _needs_solver = False

    def __init__(self, frame: Any = None, target: Any = None, **values: Any) -> None:
        name = "Mushroom" if frame is None else "Your table"
        if isinstance(frame, str | os.PathLike):
            name = Path(frame).name
            frame = read_table(frame, quiet=True)
        if target is None:
            target = "class" if frame is None else likely_target(frame)
        self._split_table = partial(Experiment, frame, target)
        experiment = self._split_table()
        self._aie_limit = plots.aie_limit(experiment.entropies["AIE"])
        named = _make_controls(experiment, self._aie_limit)
        settings = controls.column(
            controls.row(named["mechanism"], named["split"], named["stop"]),
            controls.row(named["n_rows"], named["threshold"]),
        )
        above = [controls.row(named["attributes"], settings)]
        self._picture = Picture(Canvas(930, 300, _PANELS))
        tabs = [Tab("Experiment", self._show, [self._picture])]
        super().__init__(named, above, tabs, Source(name, lambda: experiment), **values)

    def _experiment(self, state: State) -> Experiment:
        if state.split == state.data.split:
            return state.data
        return self.work.keep("split", state.split, partial(self._split_table, state.split))

    def _runs(self, experiment: Experiment, state: State) -> dict[str, Run]:
        losses = state.attributes, state.n_rows, state.mechanism
        training_set = self.work.keep(
            "training set", (state.split, losses), partial(experiment.training_set, *losses)
        )
        fit = partial(training_set.run, stop=state.stop, threshold=state.threshold)
        # Only the hybrid depends on the threshold, so its slider fits one model, not four.
        others = [method for method in COMPENSATION if method != "hybrid"]
        fit_others = partial(map_threads, fit, others, None, "Models")
        key = state.split, losses, state.stop
        if state.stop == "accuracy":
            runs = self.work.keep("runs", key, fit_others)
            hybrid = self.work.keep("hybrid", (key, state.threshold), partial(fit, "hybrid"))
        else:
            label = "Running GIS to convergence"
            runs = self.work.require("runs", key, label, fit_others)
            hybrid = self.work.require(
                "hybrid", (key, state.threshold), label, partial(fit, "hybrid")
            )
        return dict(zip(others, runs, strict=True)) | {"hybrid": hybrid}

    def _compute(self, state: State) -> MaxEntResult:
        experiment = self._experiment(state)
        runs = self._runs(experiment, state)
        setting = {"n_rows": state.n_rows, "rows": state.mechanism, "stop": state.stop}
        curve = self.work.request(
            "curve",
            (state.split, *setting.values()),
            "Working out the curve",
            partial(edr_curve, experiment, seeds=range(_N_DRAWS), **setting),
        )
        gap_weights = runs["C2"].model.gap_weights
        return MaxEntResult(
            errors=pd.Series({method: 100 - run.precision for method, run in runs.items()}),
            accuracies={
                method: run.model.history["accuracy"].tolist() for method, run in runs.items()
            },
            weights=pd.DataFrame(gap_weights, experiment.attributes, experiment.classes),
            global_weight=runs["C1"].model.global_weight,
            curve=curve,
        )

    def _show(self, state: State) -> str:
        result = self._compute(state)
        canvas = self._picture.canvas
        plots.edr_against_aie(
            canvas.live("curve"),
            result.curve,
            threshold=state.threshold,
            published=published.FIGURE_2 if state.data.is_mushroom else None,
            named=state.attributes,
            limit=self._aie_limit,
        )
        plots.learning_curves(canvas.live("learning"), result.accuracies)
        plots.compensating_weights(canvas.live("weights"), result.weights, result.global_weight)
        return _verdict(result, state.attributes)


def _make_controls(experiment: Experiment, aie_limit: float) -> dict[str, Any]:
    thresholds = np.arange(0, aie_limit, _THRESHOLD_STEP).round(3).tolist()
    named = {
        "attributes": controls.several("Missing", experiment.attributes, rows=3, width="255px"),
        "mechanism": controls.choice("Which rows", ROWS),
        "split": controls.choice("Split", ["paper", "random"], width="130px"),
        "stop": controls.choice("Stop at", ["accuracy", "convergence"], width="170px"),
        "n_rows": controls.slider("Rows", experiment.few, 0, experiment.n_train // 2),
        "threshold": Scale("Hybrid's AIE", published.AIE_THRESHOLD, thresholds, "{:.3f}".format),
    }
    named["attributes"].value = (experiment.attributes[0],)
    return named


def _verdict(result: MaxEntResult, attributes: tuple[Any, ...]) -> str:
    errors = result.errors
    rates = (
        f"Test error: {errors['none']:.2f}% with no weight for gaps, C1 {errors['C1']:.2f}% (one "
        f"weight), C2 {errors['C2']:.2f}% (one for each attribute and class), hybrid "
        f"{errors['hybrid']:.2f}% (C2 only above its AIE)."
    )
    edr = edr_or_nan(errors["C1"], errors["C2"])
    if np.isnan(edr):
        return f"{rates} EDR is undefined, as C1 makes no error."
    if len(attributes) > 1:
        return f"{rates} EDR is {edr:.0f}% with these missing together; a dot is one alone."
    return f"{rates} EDR is {edr:.0f}% on this draw; a dot is the mean of {_N_DRAWS} draws."
