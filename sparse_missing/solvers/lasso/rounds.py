"""The solver's main loop: score every atom, let the strongest violators join, and solve again."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from ...runtime.compiling import helper, kernel
from .gram import PANEL
from .problem import Row, Rows, get_row
from .scoring import PackedRows, score
from .selection import Scaling, Scores, select_violators
from .shortlist import Shortlist
from .working_set import WorkingSets, Workspace, improve

_NEW_ATOMS = 16  # may join in a round: fewer take more rounds, more make each round dearer


class Buffers(NamedTuple):
    """Room for the rounds, since kernels do not allocate."""

    moved: np.ndarray
    """The rows that a round has moved."""
    packed: PackedRows
    shortlist: Shortlist
    workspace: Workspace


@register_jitable
def working_set_size(n_active: int) -> int:
    """The most atoms in the next working set. A large one grows by half, to keep rounds few."""
    n_new = max(_NEW_ATOMS, n_active // 2)
    return (n_active + n_new) // PANEL * PANEL


@helper
def _advance(
    atoms: np.ndarray,
    scaling: Scaling,
    row: Row,
    index: int,
    working_sets: WorkingSets,
    scores: Scores,
    positive: bool,
    buffers: Buffers,
) -> None:
    """One round for the row at `index`."""
    scaling_row = index % len(scaling.scales)
    scales = scaling.scales[scaling_row]
    row_scores = Scores(scores.cosines[index], scores.slack_used[index])
    n_active = row.status.n_active
    for j in range(n_active):
        row_scores.cosines[working_sets.atoms[index, j]] = np.nan
    n_new = select_violators(
        atoms,
        scales,
        scaling.gains[scaling_row],
        scaling.largest_norms[scaling_row],
        row_scores,
        row,
        positive,
        working_sets.atoms[index, n_active : working_set_size(n_active)],
        buffers.workspace.vectors[0],
        buffers.shortlist,
    )
    working_set = working_sets.atoms[index, : n_active + n_new]
    coef = working_sets.coefs[index, : n_active + n_new]
    for j in range(n_active, len(coef)):
        coef[j] = 0.0
    gram_cache = working_sets.gram_caches[index]
    improve(atoms, scales, working_set, coef, row, gram_cache, positive, buffers.workspace)


@kernel
def run_rounds(
    atoms: np.ndarray,
    tiles: np.ndarray,
    scaling: Scaling,
    rows: Rows,
    working_sets: WorkingSets,
    scores: Scores,
    positive: bool,
    n_operations: int,
    buffers: Buffers,
) -> None:
    """Advance the open rows until they close, one outgrows its room, or the operations are spent.

    `scores` are those of the rows' residuals, before and after.
    """
    n_atoms, n_features = atoms.shape
    must_pause = False
    while not must_pause:
        n_moved = 0
        for index in range(len(rows.statuses)):
            row = get_row(rows, index)
            if not row.status.is_open:
                continue
            size = working_set_size(row.status.n_active)
            must_pause = n_operations <= 0 or size > working_sets.coefs.shape[1]
            if must_pause:
                break
            _advance(atoms, scaling, row, index, working_sets, scores, positive, buffers)
            n_operations -= size * size * (size + n_features) + n_atoms * len(row.starts)
            buffers.moved[n_moved] = index
            n_moved += row.status.is_open
        score(tiles, rows, buffers.moved[:n_moved], buffers.packed, scores.cosines)
        must_pause |= n_moved == 0
