"""How rows are coded, and the choice among candidate settings on held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeVar

import numpy as np

from ...runtime.notices import collected_warnings
from ...runtime.threads import map_threads
from ..calibration import random_gaps
from ..copies import Sample
from ..folds import NEVER_HELD_OUT, deal_folds

_FEWEST_FOLDS = 5  # so that a trial keeps four fifths of the exemplars or more


@dataclass(frozen=True)
class Settings:
    rule: Literal["paper", "residual", "vote"]
    scaling: Literal["none", "range", "peaks", "standard scores", "normal scores"]
    sparsity: float
    ridge: float = 0.0
    epsilon: float | None = None
    supervised: bool = False
    """Weigh each column by what it tells about the class. For normal scores."""
    by_class: bool = False
    """Also code the row over each leading class alone. For "residual"."""


# A hundredth of the largest useful penalty did best on spoken digits.
PAPER = Settings("paper", "none", sparsity=0.01)


@dataclass(frozen=True)
class Trial:
    """One fold of the exemplars, to be coded over the rest."""

    kept: Sample
    held_out: Sample
    masked: np.ndarray
    """The held-out rows' values, with more cells removed."""


class HasLoss(Protocol):
    @property
    def loss(self) -> float: ...


Outcome = TypeVar("Outcome", bound=HasLoss)


def make_trials(
    exemplars: Sample, most_rows: int, most_removed: float, rng: np.random.Generator
) -> list[Trial]:
    """As many folds as hold out about `most_rows` rows. Copies and groups share a fold."""
    n_folds = max(_FEWEST_FOLDS, len(exemplars.labels) // most_rows)
    folds = deal_folds(exemplars.labels, n_folds, rng, exemplars.groups)
    trials = []
    n_held_out = 0
    for fold in np.unique(folds[folds != NEVER_HELD_OUT]):
        held_out = exemplars.take(folds == fold)
        values = held_out.cells.values
        masked = np.where(random_gaps(values.shape, rng, most_removed), np.nan, values)
        trials.append(Trial(exemplars.take(folds != fold), held_out, masked))
        n_held_out += len(values)
        if n_held_out + len(values) > most_rows:
            break
    return trials


def select_settings(
    candidates: Sequence[Settings], evaluate: Callable[[Settings], Outcome]
) -> tuple[Settings, Outcome]:
    """The candidate with the least held-out loss, and its outcome. The first wins a tie."""
    with collected_warnings():  # a warning here would be of rows that the user never sees
        outcomes = map_threads(evaluate, candidates, 1, "Choosing settings")
    best = int(np.argmin([outcome.loss for outcome in outcomes]))
    return candidates[best], outcomes[best]
