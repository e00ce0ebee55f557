"""Exact recovery on a toy problem."""

import math
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import pandas as pd

from ..plots import coding, images
from ..plots.style import KEEP_LIMITS, ORANGE
from ..studies.gemmeke.recovery import (
    N_CELLS,
    RECOVERED_ERROR,
    Recovery,
    coefficient_path,
    phase_diagram,
    recover,
)
from . import controls
from .base import Explorer, Source, State
from .canvas import Canvas
from .layout import Tab
from .outputs import Picture

_MOST_ATOMS = 29  # the top row of the phase diagram
_PANELS = {"x": (58, 24, 250, 205), "path": (372, 24, 240, 205), "phases": (675, 24, 245, 205)}
_usual_phases = cache(phase_diagram)


@dataclass
class RecoveryResult:
    recovery: Recovery
    path: pd.DataFrame
    phases: pd.DataFrame


class RecoveryExplorer(Explorer):
    """Controls: n_active, density, sparsity, seed."""

    def __init__(self, **values: Any) -> None:
        named = {
            "n_active": controls.slider("Atoms in the signal", 5, 1, _MOST_ATOMS, width="420px"),
            "seed": controls.choice("Draw", range(10), width="100px"),
            "density": controls.density_slider(0.6, lowest_percent=10),
            "sparsity": controls.sparsity_slider(2e-4, lowest_power=-4),
        }
        above = [
            controls.row(named["n_active"], named["seed"]),
            controls.row(named["density"], named["sparsity"]),
        ]
        self._picture = Picture(Canvas(930, 275, _PANELS))
        tabs = [Tab("Recovery", self._show, [self._picture])]
        super().__init__(named, above, tabs, Source("Random atoms", lambda: None), **values)

    def _compute(self, state: State) -> RecoveryResult:
        phases = self.work.require("phases", None, "Working out the phase diagram", _usual_phases)
        found = recover(state.n_active, state.density, state.sparsity, state.seed)
        problem = state.n_active, state.density, state.seed
        path = self.work.keep("path", problem, partial(coefficient_path, found))
        return RecoveryResult(found, path, phases)

    def _show(self, state: State) -> str:
        result = self._compute(state)
        found = result.recovery
        canvas = self._picture.canvas
        coding.recovery_stems(canvas.live("x"), found.true_coef, found.coef)
        is_true = found.true_coef != 0
        coding.coefficient_paths(canvas.live("path"), result.path, is_true, state.sparsity)
        ax = canvas.live("phases")
        images.phase_diagram(ax, result.phases)
        ax.plot(state.density, state.n_active, "o", ms=9, color=ORANGE, mec="black", **KEEP_LIMITS)
        return _verdict(found, state)


def _verdict(found: Recovery, state: State) -> str:
    problem = f"{state.n_active} atoms from {round(state.density * N_CELLS)} of {N_CELLS} cells"
    if found.error < RECOVERED_ERROR:
        return f"Recovered: {problem}, with x less than {RECOVERED_ERROR:.0%} off."
    percent_off = math.floor(100 * found.error)
    return f"Not recovered: {problem}, with x over {percent_off}% off."
