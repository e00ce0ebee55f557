"""The results of studies."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .style import (
    AS_TYPED,
    FAINT,
    INK,
    bars,
    class_colors,
    label,
    legend,
    name_rows,
    name_ticks,
    roomy,
    shorten,
)

_MARKERS = "osD^vP*Xph"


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
    names, finite = (
        list(order or results[by].unique()),
        np.unique(results[x][np.isfinite(results[x])]),
    )
    beyond = finite[-1] + np.diff(finite).max(initial=5) if len(finite) else 0
    ends = next((p for p in ([f"{y}_low", f"{y}_high"], ["low", "high"]) if p[0] in results), [])
    shown, marks = [], []
    for place, (name, color) in enumerate(zip(names, class_colors(len(names)), strict=True)):
        mark: dict[str, Any] = {"color": color, "marker": _MARKERS[place % len(_MARKERS)], "ms": 4}
        means = results[results[by] == name].groupby(x)[[y, *ends]].mean()
        if len(means):
            shown.append(name)
            marks.append(mark)
            ax.plot(np.minimum(means.index, beyond), means[y], **mark)
            if ends:
                ax.fill_between(
                    np.minimum(means.index, beyond),
                    *means[ends].T.to_numpy(),
                    color=color,
                    alpha=0.13,
                    lw=0,
                )
        if dashed is not None:
            other = dashed[dashed[by] == name].groupby(x)[y].mean()
            ax.plot(np.minimum(other.index, beyond), other, color=color, ls="--", lw=1)
    if np.isinf(results[x]).any():
        name_ticks(ax.xaxis, [*finite, beyond], [*(f"{value:g}" for value in finite), "clean"])
    extra = [] if dashed is None else [{"color": INK, "ls": "--", "lw": 1}]
    legend(ax, shown + ["published"] * len(extra), marks + extra, loc="best")
    ax.grid(axis="y", alpha=0.25)
    label(ax, xlabel, ylabel, title)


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


def edr_against_aie(
    ax: Axes,
    curve: pd.DataFrame | None,
    *,
    threshold: float,
    published: pd.DataFrame | None = None,
    named: Sequence[Any] = (),
) -> None:
    """Figure 2, from `edr_curve`. Points below −100% sit on the lower edge, as triangles."""
    fixed: dict[str, Any] = {"scalex": False, "scaley": False}
    ours: dict[str, Any] = {"marker": "o", "ms": 5, "ls": "", "color": class_colors(1)[0]}
    theirs: dict[str, Any] = {"marker": "x", "ls": "", "color": INK}
    limit: dict[str, Any] = {"ls": ":", "color": INK}
    ax.plot([0, 1], [0, 0], color=FAINT, lw=1, **fixed)
    ax.plot([threshold] * 2, [-110, 100], **limit, **fixed)
    if published is not None:
        ax.plot(published["AIE"], published["EDR"], **theirs, **fixed)
    if curve is not None:
        aie, edr, low, high = curve[["AIE", "EDR", "low", "high"]].to_numpy(float).T
        spans = np.clip([low, high, low * np.nan], -104, 100).T.ravel()
        ax.plot(aie.repeat(3), spans, color=ours["color"], alpha=0.4, **fixed)
        ax.plot(aie[edr >= -100], edr[edr >= -100], **ours, **fixed)
        ax.plot(aie[edr < -100], edr[edr < -100] * 0 - 104, "v", color=ours["color"], **fixed)
        for row in curve[curve["attribute"].isin(named[:3])].dropna(subset="EDR").itertuples():
            height = max(row.EDR, -104)
            ax.plot(row.AIE, height, "o", ms=10, mfc="none", color=INK, **fixed)
            ax.text(
                row.AIE,
                height - 22 if height > -50 else height + 9,
                shorten(row.attribute),
                ha="center",
                fontsize=8,
                **AS_TYPED,
            )
    ax.set(xlim=(0, 0.17), ylim=(-110, 135))
    name_ticks(ax.xaxis, (0, 0.05, 0.1, 0.15), (0, 0.05, 0.1, 0.15))
    name_ticks(ax.yaxis, range(-100, 101, 50), ["−100", "−50", 0, 50, 100])
    names, marks = ["ours, 95% interval", "threshold", "published"], [ours, limit, theirs]
    count = 2 + (published is not None)
    legend(
        ax,
        names[:count],
        marks[:count],
        loc="upper center",
        ncols=3,
        borderpad=0,
        columnspacing=0.8,
        handletextpad=0.3,
    )
    label(
        ax,
        "AIE of the missing attribute",
        "EDR: C1's errors that C2 avoids (%)",
        "Does C2 gain more as AIE rises?",
    )


def learning_curves(ax: Axes, accuracies: Mapping[str, Sequence[float]]) -> None:
    """Each method's training error by GIS iteration; a dot marks where it stopped."""
    dashes = ["-", "--", "-.", ":"]
    marks: list[dict[str, Any]] = [
        {"color": color, "ls": dashes[place % 4]}
        for place, color in enumerate(class_colors(len(accuracies) + 4)[2:-2])
    ]
    errors = [100 - 100 * np.asarray(history) for history in accuracies.values()]
    for error, mark in zip(errors, marks, strict=True):
        ax.plot(
            np.arange(len(error)) + 1,
            error,
            **mark,
            marker="o",
            ms=5,
            markevery=[-1],
            scalex=False,
            scaley=False,
        )
    ax.set(
        xlim=(0, roomy(max(50, *map(len, errors))) * 1.02),
        ylim=(0, roomy(max(20, *map(max, errors)))),
    )
    legend(ax, list(accuracies), marks, loc="upper right")
    label(ax, "GIS iteration", "training error (%)", "Learning curves")


def compensating_weights(ax: Axes, weights: pd.DataFrame, global_weight: float) -> None:
    """C2's largest weights, (attributes x classes), and C1's one weight."""
    sizes = abs(weights.to_numpy(float)).max(axis=1)
    shown = weights.iloc[np.sort(np.argsort(-sizes)[: min(np.count_nonzero(sizes), 10)])]
    colors, width = class_colors(weights.shape[1]), 0.55 / weights.shape[1]
    places = np.arange(len(shown))[:, None] + width * (np.arange(weights.shape[1]) + 0.5)
    bars(
        ax,
        places.ravel(),
        shown.to_numpy().ravel(),
        np.tile(colors, (len(shown) or 1, 1)),
        width,
        across=True,
    )
    bars(ax, [len(shown) + 0.14], [global_weight], INK, 0.28, across=True)
    name_rows(ax, [*(f"C2: {name}" for name in shown.index), "C1: any attribute or class"])
    slots, reach = max(len(shown) + 1, 4), roomy(max(1, sizes.max(), abs(global_weight)))
    ax.set(xlim=(-reach, reach), ylim=(slots - 0.3, -0.3 - slots / 10))
    marks = [{"color": color, "lw": 5} for color in colors[:3]]
    legend(
        ax,
        list(weights.columns[:3]),
        marks,
        loc="upper center",
        ncols=3,
        borderpad=0,
        handlelength=1,
    )
    label(ax, "weight of a gap (nats)", None, "Compensating weights")
