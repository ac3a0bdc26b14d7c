"""The page of `spsa`: its verdict, and the path of each parameter."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evallearn.matches.results import MatchResult
from evallearn.tools.reports import plots
from evallearn.tools.reports.rendering import interval_text, write_page
from evallearn.tools.spsa.ascent import Ascent
from evallearn.tools.spsa.job import SpsaJob
from evallearn.tools.spsa.parameters import Parameter


def write_spsa_page(out: Path, job: SpsaJob, ascent: Ascent, verdict: MatchResult) -> None:
    """Write the page, replacing any file of that name."""
    stats, tuned = verdict.stats, ascent.estimate(job.parameters)
    pairs, *paths = zip(*ascent.whole_path(job.parameters), strict=True)
    drawn = [_plot(x, tuned[x.name], pairs, y) for x, y in zip(job.parameters, paths, strict=True)]
    detail = (
        f"Over {stats.pairs:,} pairs of games at {verdict.limit}, after tuning with "
        f"{ascent.pairs:,} others. {interval_text(stats.elo_low, stats.elo_high)}."
    )
    write_page(
        out, "spsa_page.html", game=job.game.name, player=job.players[0].name, detail=detail,
        sentence=verdict.sentence, elo=f"{stats.elo:+z.0f} Elo", parameters=job.parameters,
        tuned=tuned, plots=drawn,
    )  # fmt: skip


def _plot(
    parameter: Parameter, tuned: float, pairs: Sequence[float], values: Sequence[float]
) -> plots.Plot:
    """The parameter's value after each of so many pairs of games."""

    def draw(axes: Any) -> None:
        axes.plot(pairs, values, color=plots.BLUE)
        for level, colour in ((parameter.start, plots.GREY), (tuned, plots.ORANGE)):
            axes.axhline(level, color=colour, linestyle="--", linewidth=1)
        axes.set(xlim=(0, None))

    caption = f"From {parameter.start:.10g} (grey) to {tuned:.10g} (orange)."
    if tuned in (parameter.low, parameter.high):
        caption += " That is the end of its range."
    return plots.Plot(parameter.name, plots.image(draw, "pairs of games", ""), caption)
