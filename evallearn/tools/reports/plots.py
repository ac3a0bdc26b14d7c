"""The report's plots, each as an SVG image inside a data address."""

import base64
import io
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.matches.stats import Z_95

BLUE, ORANGE, GREY = "#1f62a8", "#c8611a", "#8a8f98"
_STYLE: Any = {
    "font.size": 10,
    "text.parse_math": False,  # a $ in a user's name stays a $
    "svg.hashsalt": "evallearn",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e9ebee",
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Plot:
    """What the `plot` macro of parts.html shows."""

    title: str
    image: str
    caption: str


def image(draw: Callable[[Any], None], x_label: str, y_label: str) -> str:
    """The address, for an <img>, of what `draw` draws on a matplotlib axes."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(4.6, 3.1))
        axes = figure.add_axes((0.17, 0.15, 0.8, 0.82), xlabel=x_label, ylabel=y_label)
        draw(axes)
        buffer = io.BytesIO()
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def _count_generations(axes: Any) -> None:
    axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)


def is_upper_bound(rating: Mapping[str, Any]) -> bool:
    """Whether a generation lost so often that its interval has only an upper end."""
    return rating["elo_low"] is None and rating["elo_high"] is not None


def elo_plot(ratings: Sequence[Mapping[str, Any]], last: int) -> str:
    """`ratings` are as in `Run.elo_by_generation`, and `last` is the final model's generation."""
    known = [x for x in ratings if not is_upper_bound(x)]
    bounded = [x for x in ratings if is_upper_bound(x)]
    heights = [*(x["elo"] for x in known), *(x["elo_high"] for x in bounded), 0]
    margin = max(0.12 * (max(heights) - min(heights)), 60)
    bottom, top = min(heights) - margin, max(heights) + margin

    def draw(axes: Any) -> None:
        numbers, elos = [x["generation"] for x in known], [x["elo"] for x in known]
        axes.plot([*numbers, last], [*elos, 0], "o-", color=BLUE, markersize=4)
        for each in bounded:
            axes.plot(each["generation"], each["elo_high"], "v", color=BLUE, fillstyle="none")
        lows = [bottom if x["elo_low"] is None else x["elo_low"] for x in known]
        highs = [top if x["elo_high"] is None else x["elo_high"] for x in known]
        axes.fill_between([*numbers, last], [*lows, 0], [*highs, 0], color=BLUE, alpha=0.16, lw=0)
        axes.set_ylim(bottom, top)
        _count_generations(axes)

    return image(draw, "generation", "Elo against the final model")


def loss_plot(holdout: Sequence[float], fitted: Sequence[float]) -> str:
    def draw(axes: Any) -> None:
        numbers = range(len(holdout))
        axes.plot(numbers, holdout, ".-", color=BLUE, label="before the fit (held out)")
        axes.plot(numbers, fitted, ".-", color=ORANGE, label="after the fit")
        axes.set_ylim(bottom=0)
        axes.legend()
        _count_generations(axes)

    return image(draw, "generation", "mean squared error")


def calibration_plot(curves: Mapping[str, NDArray[np.float64]]) -> str:
    def draw(axes: Any) -> None:
        axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
        for (name, curve), colour in zip(curves.items(), (BLUE, ORANGE), strict=False):
            axes.plot(*curve, "o-", color=colour, markersize=4, label=name)
        axes.legend()

    return image(draw, "predicted score", "mean actual score")


def piece_value_plot(values: Mapping[str, float], errors: Mapping[str, float]) -> str:
    def draw(axes: Any) -> None:
        spans = [Z_95 * errors.get(name, math.nan) for name in values]
        places = range(len(values))
        axes.barh(places, list(values.values()), 0.6, xerr=spans, color="#9cc0e6", capsize=3)
        axes.set_yticks(places, list(values))
        for place, value, span in zip(places, values.values(), spans, strict=True):
            text = f"{value:.0f}" if math.isnan(span) else f"{value:.0f} ± {span:.0f}"
            end = max(value + np.nan_to_num(span), 0)
            axes.annotate(text, (end, place), (5, 0), textcoords="offset points", va="center")
        axes.margins(x=0.28)
        axes.grid(visible=False, axis="y")

    return image(draw, "points", "")
