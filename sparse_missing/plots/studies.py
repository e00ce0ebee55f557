"""The results of studies, as a line for each method."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .style import INK, MARKERS, class_colors, label, legend, name_ticks

_LEAST_STEP_DB = 5  # how far beyond the highest SNR clean speech stands, at the least
_PUBLISHED: dict[str, Any] = {"ls": "--", "lw": 1}


def curves(
    ax: Axes,
    results: pd.DataFrame,
    x: str,
    y: str,
    *,
    by: str = "method",
    xlabel: str,
    ylabel: str,
    title: str = "",
    order: Sequence[Any] | None = None,
    dashed: pd.DataFrame | None = None,
) -> None:
    """A line for each `by`, averaged over the other columns, in its interval if it has one.

    `order` fixes the colours across plots. `dashed` holds published rows in the same layout.
    An infinite x, clean speech, stands one step beyond the largest.
    """
    names = list(order or results[by].unique())
    finite = np.unique(results[x][np.isfinite(results[x])])
    clean = finite[-1] + np.diff(finite).max(initial=_LEAST_STEP_DB) if len(finite) else 0
    interval = _interval_columns(results, y)
    marks: dict[Any, dict[str, Any]] = {}
    for name, color, marker in zip(names, class_colors(len(names)), cycle(MARKERS)):
        means = results[results[by] == name].groupby(x)[[y, *interval]].mean()
        places = np.minimum(means.index, clean)
        if len(means):
            marks[name] = {"color": color, "marker": marker, "ms": 4}
            ax.plot(places, means[y], **marks[name])
        if len(means) and interval:
            ax.fill_between(places, *means[interval].T.to_numpy(), color=color, alpha=0.13, lw=0)
        if dashed is not None:
            theirs = dashed[dashed[by] == name].groupby(x)[y].mean()
            ax.plot(np.minimum(theirs.index, clean), theirs, color=color, **_PUBLISHED)
    if np.isinf(results[x]).any():
        name_ticks(ax.xaxis, [*finite, clean], [*(f"{value:g}" for value in finite), "clean"])
    if dashed is not None:
        marks["published"] = {"color": INK, **_PUBLISHED}
    legend(ax, list(marks), list(marks.values()), loc="best")
    ax.grid(axis="y", alpha=0.25)
    label(ax, xlabel, ylabel, title)


def _interval_columns(results: pd.DataFrame, y: str) -> list[str]:
    for prefix in (f"{y}_", ""):
        if f"{prefix}low" in results:
            return [f"{prefix}low", f"{prefix}high"]
    return []


def accuracy_against_snr(
    ax: Axes,
    results: pd.DataFrame,
    masks: Sequence[str],
    title: str,
    published: pd.DataFrame | None = None,
) -> None:
    """These masks' rows of a speech study, beside `published`, which is (methods x SNRs)."""
    curves(
        ax,
        results[results["mask"].isin(masks)],
        "snr_db",
        "accuracy",
        xlabel="SNR (dB)",
        ylabel="accuracy (%)",
        title=title,
        order=list(results["method"].unique()),
        dashed=None if published is None else published.stack().rename("accuracy").reset_index(),
    )
