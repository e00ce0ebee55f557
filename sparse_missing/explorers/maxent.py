"""The experiment of Zhao et al., one training set at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from ..plots import studies as plots
from ..runtime.progress import progress
from ..runtime.threads import map_chunks
from ..studies.zhao import published as zhao_published
from ..studies.zhao.runs import edr_or_nan, edr_points, summarise_curve
from ..studies.zhao.sets import COMPENSATION, ROWS, Experiment, Run
from . import controls
from .base import Explorer
from .canvas import Canvas

_SEEDS = 3


@dataclass
class MaxEntResult:
    errors: pd.Series
    """ER on the test set, in per cent, for each kind of compensation."""
    accuracies: dict[str, list[float]]
    """On the training set, after each iteration."""
    weights: pd.DataFrame
    global_weight: float
    curve: pd.DataFrame | None
    """Figure 2, or None while it is being worked out."""


class MaxEntExplorer(Explorer):
    """Controls: attributes, n_rows, mechanism, split, stop, threshold. The default is Mushroom."""

    _needs_solver = False

    def __init__(
        self, frame: pd.DataFrame | None = None, target: Any = "class", **values: Any
    ) -> None:
        self._frame, self._target = frame, target
        first = self._first = Experiment(frame, target)
        named = {
            "attributes": controls.several("Missing", first.attributes),
            "mechanism": controls.choice("Which rows", ROWS),
            "split": controls.choice("Split", ["paper", "random"], width="130px"),
            "stop": controls.choice("Stop at", ["accuracy", "convergence"], width="170px"),
            "n_rows": controls.slider("Rows", first.few, 0, first.n_train // 2),
            "threshold": controls.slider(
                "Hybrid's AIE", zhao_published.AIE_THRESHOLD, 0.0, 0.16, 0.002, ".3f"
            ),
        }
        named["attributes"].value = (first.attributes[0],)
        rest = controls.row(*list(named.values())[1:])
        rest.layout.flex = "1 1 520px"
        panels = {
            "curve": (68, 28, 345, 300),
            "learning": (475, 28, 220, 300),
            "weights": (725, 28, 258, 300),
        }
        super().__init__(
            named, [controls.row(named["attributes"], rest)], Canvas(1000, 375, panels), **values
        )

    def _compute(self, state: Any) -> MaxEntResult:
        experiment = self._first
        if state.split != "paper":
            experiment = self._keep(
                "other", state.split, lambda: Experiment(self._frame, self._target, state.split)
            )
        setting = state.split, state.n_rows, state.mechanism, state.stop
        key = (*setting, state.attributes)
        data = self._keep(
            "data",
            key,
            lambda: experiment.training_set(state.attributes, state.n_rows, state.mechanism),
        )
        names = list(COMPENSATION)

        def fit(place: slice) -> Run:
            name = names[place.start]
            run = partial(data.run, name, state.stop, state.threshold)
            return self._keep(name, (key, name == "hybrid" and state.threshold), run)

        runs = dict(zip(names, map_chunks(fit, len(names), 1, None, "Fitting"), strict=True))
        return MaxEntResult(
            pd.Series({name: 100 - run.precision for name, run in runs.items()}),
            {name: [step[0] for step in run.model.weights.history] for name, run in runs.items()},
            pd.DataFrame(runs["C2"].model.gap_weights(), experiment.attributes, experiment.classes),
            runs["C1"].model.weights.slack,
            self._later(setting, partial(_curves, experiment, *setting[1:])),
        )

    def _draw(self, result: MaxEntResult, canvas: Canvas) -> str:
        plots.edr_against_aie(
            canvas.live("curve"),
            result.curve,
            threshold=self.controls["threshold"].value,
            published=zhao_published.FIGURE_2 if self._frame is None else None,
            named=self.controls["attributes"].value,
        )
        plots.learning_curves(canvas.live("learning"), result.accuracies)
        plots.compensating_weights(canvas.live("weights"), result.weights, result.global_weight)
        errors = ", ".join(f"{name} {error:.2f}%" for name, error in result.errors.items())
        edr = edr_or_nan(result.errors["C1"], result.errors["C2"])
        gain = "EDR is undefined, as C1 makes no error" if pd.isna(edr) else f"EDR is {edr:.0f}%"
        return f"Test error by compensation: {errors}. {gain}." + " The curve is on its way…" * (
            result.curve is None
        )


def _curves(
    experiment: Experiment, n_rows: int, rows: str, stop: str
) -> Iterator[pd.DataFrame | None]:
    """The curve after each seed, and a chance to stop after each attribute."""
    points = []
    for seed in range(_SEEDS):
        steps = edr_points(experiment, n_rows, rows, stop, seed)
        for point in progress(
            steps, f"Curve, seed {seed + 1} of {_SEEDS}", len(experiment.attributes)
        ):
            points.append(point)
            yield None
        yield summarise_curve(points)
