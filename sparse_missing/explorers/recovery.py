"""Exact recovery on a toy problem."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd

from ..plots import coding, images
from ..plots.style import class_colors
from ..studies.gemmeke.recovery import N_CELLS, Recovery, coefficient_path, phase_diagram, recover
from . import controls
from .base import Explorer
from .canvas import Canvas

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
            "n_active": controls.slider("Atoms in the signal", 5, 1, 29),
            "density": controls.slider("Mask density", 0.6, 0.1, 1.0, 0.05, ".0%"),
            "sparsity": controls.sparsity_slider(2e-4, -4),
            "seed": controls.choice("Draw", range(10), width="100px"),
        }
        panels = {
            "x": (65, 28, 275, 250),
            "path": (405, 28, 260, 250),
            "phases": (730, 28, 255, 250),
        }
        super().__init__(
            named, [controls.row(*named.values())], Canvas(1000, 325, panels), **values
        )

    def _compute(self, state: Any) -> RecoveryResult:
        found = recover(state.n_active, state.density, state.sparsity, state.seed)
        path = self._keep(
            "path", (state.n_active, state.density, state.seed), lambda: coefficient_path(found)
        )
        return RecoveryResult(found, path, _usual_phases())

    def _draw(self, result: RecoveryResult, canvas: Canvas) -> str:
        found, value = (
            result.recovery,
            {name: control.value for name, control in self.controls.items()},
        )
        coding.recovery_stems(canvas.live("x"), found.true_coef, found.coef)
        coding.coefficient_paths(
            canvas.live("path"), result.path, found.true_coef != 0, value["sparsity"]
        )
        images.phase_diagram(ax := canvas.live("phases"), result.phases)
        ax.plot(
            value["density"],
            value["n_active"],
            "o",
            ms=9,
            color=class_colors(2)[1],
            mec="black",
            scalex=False,
            scaley=False,
        )
        outcome = "Recovered" if found.error < 0.01 else "Not recovered"
        return (
            f"{outcome}: {value['n_active']} atoms from "
            f"{round(value['density'] * N_CELLS)} of {N_CELLS} cells, with x {found.error:.0%} off."
        )
