"""An experiment's plot and page. Rows are those of `ExperimentResult.summary`."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evallearn.tools.reports import plots
from evallearn.tools.reports.rendering import write_page

Rows = Sequence[Mapping[str, Any]]

_COLOURS = (plots.BLUE, plots.ORANGE, "#2e8b57", "#8b4fa8", "#b8a01a", "#c23b66", plots.GREY)


def experiment_plot(rows: Rows) -> str:
    """Each recipe's Elo against CPU time, with a band for its interval."""
    heights = [x[key] for x in rows for key in ("elo", "elo_high") if math.isfinite(x[key])]
    lowest = min(x["elo"] for x in rows)
    margin = max(0.1 * (max(heights) - lowest), 30)
    bottom, top = lowest - margin, max(heights) + margin

    def draw(axes: Any) -> None:
        recipes, lines = list(dict.fromkeys(x["recipe"] for x in rows)), []
        for recipe, colour in zip(recipes, itertools.cycle(_COLOURS)):
            seconds, elo, low, high = (
                [x[key] for x in rows if x["recipe"] == recipe]
                for key in ("cpu_seconds", "elo", "elo_low", "elo_high")
            )
            band = np.clip([low, high], bottom, top)
            axes.fill_between(seconds, *band, color=colour, alpha=0.13, linewidth=0)
            lines += axes.plot(seconds, elo, "o-", color=colour, markersize=4)
        axes.set(xlim=(0, None), ylim=(bottom, top))
        axes.legend(lines, recipes, loc="lower right")

    return plots.image(draw, "CPU seconds", "Elo")


def write_experiment_page(
    out: Path, game: str, opponent: str, rows: Rows, table: Sequence[Sequence[str]]
) -> None:
    caption = (
        f"Against {opponent}, in quick games at equal nodes. Each point is a mean over the "
        f"seeds ({rows[0]['seeds']} of them), and each band its 95% interval."
    )
    plot = plots.Plot("Elo against CPU time", experiment_plot(rows), caption)
    write_page(out, "experiment_page.html", game=game, plot=plot, table=table)
