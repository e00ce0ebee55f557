"""What a fitted classifier does, and how good its probabilities are."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from numpy.typing import ArrayLike

from .style import BESIDE, FAINT, INK, MARKERS, class_colors, label, legend, name_ticks
from .text import shorten

_MOST_EFFECT_CLASSES = 5  # more lines cannot be told apart
_N_BINS = 5  # of probability; a table of a few hundred rows cannot fill more
_FEWEST_BIN_ROWS = 5  # a share of fewer rows is mostly noise
_DASHED: dict[str, Any] = {"ls": "--", "lw": 1}
_UNIT_LIMITS = -0.02, 1.02  # shares, with room for a line along the edge
Probabilities: TypeAlias = pd.DataFrame | Mapping[Any, pd.DataFrame]


def column_effect(
    ax: Axes,
    effect: pd.DataFrame,
    *,
    classes: Sequence[Any] | None = None,
    if_missing: pd.Series | None = None,
) -> None:
    """The result of a classifier's `column_effect`: lines for numbers, and dots for categories.

    It shows `classes`, or else the second of two, or the five whose probability moves the most.
    `if_missing` is each class's mean probability with the column missing, for a dashed line.
    """
    if classes is None:
        classes = _most_affected(effect)
    marks: dict[Any, dict[str, Any]] = {
        name: {"color": color, "marker": marker, "ms": 5}
        for name, color, marker in zip(effect, class_colors(effect.shape[1]), cycle(MARKERS))
        if name in classes
    }
    is_ordered = effect.index.dtype.kind in "iufM"
    entries = dict(marks)
    if if_missing is not None:
        draw_level = ax.axhline if is_ordered else ax.axvline
        for name, mark in marks.items():
            draw_level(if_missing.loc[name], color=mark["color"], **_DASHED)
        entries["if it is missing"] = {"color": INK, **_DASHED}
    if is_ordered:
        _effect_lines(ax, effect, marks)
    else:
        _effect_dots(ax, effect, marks)
    legend(ax, list(entries), list(entries.values()), title="class", handlelength=1.4, **BESIDE)
    is_partial = 1 < len(marks) < effect.shape[1]
    shown = f": {len(marks)} of {effect.shape[1]} classes" if is_partial else ""
    label(ax, title=f"Effect of {shorten(effect.index.name, 28)}{shown}")


def _most_affected(effect: pd.DataFrame) -> list[Any]:
    if effect.shape[1] == 2:
        return list(effect.columns[1:])  # the other is its mirror image
    moves = effect.max() - effect.min()
    return list(moves.nlargest(_MOST_EFFECT_CLASSES).index)


def _effect_lines(ax: Axes, effect: pd.DataFrame, marks: dict[Any, dict[str, Any]]) -> None:
    for name, mark in marks.items():
        ax.plot(effect.index, effect[name], **mark)
    if effect.index.dtype.kind == "M":
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set_ylim(bottom=0)
    label(ax, shorten(effect.index.name, 45), "mean probability")


def _effect_dots(ax: Axes, effect: pd.DataFrame, marks: dict[Any, dict[str, Any]]) -> None:
    places = np.arange(len(effect))
    for name, mark in marks.items():
        ax.plot(effect[name], places, ls="", clip_on=False, **mark)
    name_ticks(ax.yaxis, places, effect.index, fontsize=8)
    ax.grid(axis="y", alpha=0.25)
    ax.set_xlim(left=0)
    ax.set_ylim(len(effect) - 0.5, -0.5)
    label(ax, "mean probability")


def roc(ax: Axes, truth: ArrayLike, probabilities: Probabilities, *, target: Any = None) -> None:
    """The ROC curve of the class `target` against the rest.

    The default class is the rarer of two, or else the commonest.
    `probabilities` is (rows x classes) for rows that training did not see, or several by name.
    """
    from sklearn.metrics import auc, roc_curve

    target, is_target, chances = _against_the_rest(truth, probabilities, target)
    marks = {}
    for (name, chance), color in zip(chances.items(), class_colors(len(chances)), strict=True):
        false_rates, true_rates, _ = roc_curve(is_target, chance)
        ax.plot(false_rates, true_rates, color=color, lw=1.3)
        marks[f"{auc(false_rates, true_rates):.3f} {name}"] = {"color": color}
    legend(ax, list(marks), list(marks.values()), loc="lower right", title="AUC")
    _unit_square(ax)
    title = f"ROC for “{shorten(target)}”"
    label(ax, "share of other rows flagged", "share of the class found", title)


def calibration(
    ax: Axes, truth: ArrayLike, probabilities: Probabilities, *, target: Any = None
) -> None:
    """How often `target` is true, against its probability. Honest ones lie on the diagonal.

    Each dot is the rows in a fifth of the scale, if there are five. The arguments are as for `roc`.
    """
    target, is_target, chances = _against_the_rest(truth, probabilities, target)
    marks: dict[Any, dict[str, Any]] = {}
    for name, color, marker in zip(chances, class_colors(len(chances)), cycle(MARKERS)):
        rows = pd.DataFrame({"given": chances[name], "true": is_target})
        bins = rows.groupby(np.minimum(chances[name] * _N_BINS, _N_BINS - 1).astype(int))
        means = bins.mean()[bins.size() >= _FEWEST_BIN_ROWS]
        marks[name] = {"color": color, "marker": marker, "ms": 4, "lw": 1}
        ax.plot(means["given"], means["true"], **marks[name])
    legend(ax, list(marks), list(marks.values()), loc="upper left")
    _unit_square(ax)
    title = f"Calibration for “{shorten(target, 16)}”"
    label(ax, "probability given", "share that are of the class", title)


def usual_class(truth: pd.Series) -> Any:
    """The rarer of two classes, or else the commonest."""
    counts = truth.value_counts()
    return counts.index[-1] if len(counts) == 2 else counts.index[0]


def _against_the_rest(
    truth: ArrayLike, probabilities: Probabilities, target: Any
) -> tuple[Any, np.ndarray, dict[Any, np.ndarray]]:
    """The class, which labelled rows are of it, and each model's probability of it for them."""
    labels = pd.Series(np.asarray(truth, object))
    is_labelled = labels.notna().to_numpy()
    counts = labels.value_counts()
    if target is None:
        target = usual_class(labels)
    if target not in counts.index or len(counts) < 2:
        raise ValueError(
            f"truth needs rows of the class {target!r} and of another. It has {list(counts.index)}."
        )
    tables = probabilities if isinstance(probabilities, Mapping) else {"model": probabilities}
    chances = {}
    for name, table in tables.items():
        if not isinstance(table, pd.DataFrame) or target not in table.columns:
            raise ValueError(
                f"probabilities needs a column named {target!r}. "
                "Give a DataFrame such as model.explain(X).probabilities."
            )
        if len(table) != len(labels):
            raise ValueError(f"truth has {len(labels)} rows, but {name!r} has {len(table)}.")
        chances[name] = table.iloc[:, table.columns.get_loc(target)].to_numpy(float)[is_labelled]
    return target, (labels[is_labelled] == target).to_numpy(), chances


def _unit_square(ax: Axes) -> None:
    ax.plot([0, 1], [0, 1], color=FAINT, lw=1, zorder=0)
    ax.set(xlim=_UNIT_LIMITS, ylim=_UNIT_LIMITS)
