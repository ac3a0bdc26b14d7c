"""The page that `try` keeps: its verdict, how the interval narrowed, and the new weights."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evallearn.features import Feature
from evallearn.models import Model
from evallearn.tools.reports import plots
from evallearn.tools.reports.rendering import interval_text, write_page
from evallearn.tools.reports.weights import feature_views

_FINAL_WIDTHS_SHOWN = 1.5  # beyond the final interval; the first, widest ones are cut off


def write_trial_page(
    out: Path,
    *,
    title: str,
    sentence: str,
    figures: list[tuple[str, str]],
    history: list[tuple[int, float, float, float]],
    bounds: tuple[float, float],
    model: Model,
    features: Sequence[Feature],
) -> None:
    """Write the page, replacing any file of that name.

    Each row of `history` has the pairs so far, the net Elo and the ends of its interval, which may
    be infinite. `bounds` are the sequential test's.
    """
    gain = plot = None
    if history:
        pairs, elo, low, high = history[-1]
        detail = f"The net gain after {pairs:,} pairs of games. {interval_text(low, high, 1)}."
        gain = {"elo": f"{elo:+z.1f} Elo", "detail": detail}
        caption = (
            "The net gain and its 95% interval as the games went by. The test chooses between "
            f"the dashed lines, at {bounds[0]:g} and {bounds[1]:g}."
        )
        plot = plots.Plot("The interval narrows", _interval_plot(history, bounds), caption)
    write_page(
        out, "trial_page.html", title=title, sentence=sentence, gain=gain, plot=plot,
        figures=figures, model=model, views=feature_views(model, features),
    )  # fmt: skip


def _interval_plot(
    history: list[tuple[int, float, float, float]], bounds: tuple[float, float]
) -> str:
    shown = [x for x in (*bounds, *history[-1][1:]) if math.isfinite(x)]
    margin = max(_FINAL_WIDTHS_SHOWN * (max(shown) - min(shown)), 1)
    bottom, top = min(shown) - margin, max(shown) + margin
    pairs, *columns = np.array(history).T
    elo, low, high = np.clip(columns, bottom - margin, top + margin)

    def draw(axes: Any) -> None:
        axes.fill_between(pairs, low, high, color=plots.BLUE, alpha=0.18, linewidth=0)
        axes.plot(pairs, elo, color=plots.BLUE)
        axes.vlines(pairs[-1], low[-1], high[-1], color=plots.BLUE, linewidth=2)
        axes.plot(pairs[-1], elo[-1], "o", color=plots.BLUE, markersize=5)
        for bound, colour in zip(bounds, (plots.GREY, plots.ORANGE), strict=True):
            axes.axhline(bound, color=colour, linestyle="--", linewidth=1)
        axes.set(xlim=(0, None), ylim=(bottom, top))

    return plots.image(draw, "pairs of games", "net Elo")
