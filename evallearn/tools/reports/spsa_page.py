"""The page of `spsa`: its verdict, and the path of each parameter."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evallearn.games import Game
from evallearn.matches.results import MatchResult
from evallearn.storage import write_text
from evallearn.tools.reports import plots
from evallearn.tools.reports.rendering import interval_text, render


@dataclass(frozen=True)
class ParameterPath:
    """One parameter's value after each of so many pairs of games."""

    name: str
    start: float
    tuned: float
    low: float
    high: float
    pairs: Sequence[float]
    values: Sequence[float]


def write_spsa_page(
    out: Path, game: Game, player: str, paths: Sequence[ParameterPath], verdict: MatchResult
) -> None:
    """Write the page, replacing any file of that name."""
    stats = verdict.stats
    detail = (
        f"Over {stats.pairs:,} pairs of games at {verdict.limit}, after tuning with "
        f"{int(paths[0].pairs[-1]):,} others. {interval_text(stats.elo_low, stats.elo_high)}."
    )
    page = render(
        "spsa_page.html", game=game.name, player=player, sentence=verdict.sentence, detail=detail,
        elo=f"{stats.elo:+z.0f} Elo", paths=paths, plots=[_plot(each) for each in paths],
    )  # fmt: skip
    write_text(out, page)


def _plot(path: ParameterPath) -> plots.Plot:
    def draw(axes: Any) -> None:
        axes.plot(path.pairs, path.values, color=plots.BLUE)
        for level, colour in ((path.start, plots.GREY), (path.tuned, plots.ORANGE)):
            axes.axhline(level, color=colour, linestyle="--", linewidth=1)
        axes.set(xlim=(0, None))

    caption = f"From {path.start:.10g} (grey) to {path.tuned:.10g} (orange)."
    if path.tuned in (path.low, path.high):
        caption += " That is the end of its range."
    return plots.Plot(path.name, plots.image(draw, "pairs of games", ""), caption)
