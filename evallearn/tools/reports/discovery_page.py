"""The page that `discover` keeps: its verdict, and each feature in words, in code and on boards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evallearn.games import Board, Game
from evallearn.matches.results import MatchResult
from evallearn.models import Model
from evallearn.storage import write_text
from evallearn.tools.reports.rendering import interval_text, render

_MARKS = ("", "first", "second", "both")


@dataclass(frozen=True)
class MarkedBoard:
    """A game's diagram, and the cells that count for each side."""

    drawing: str  # HTML
    rows: list[list[tuple[str, str]]]  # to lay over the drawing: each cell's name and its mark
    marked: list[str]  # each side's cells, in words
    text: str
    points: float  # for the first player

    @staticmethod
    def of(game: Game, board: Board, marks: Sequence[set[int]], points: float) -> "MarkedBoard":
        """A game without a picture that its `grid` fits gets the cells in words alone."""
        names = dict(enumerate(game.cell_names))
        named = [[names.get(cell, str(cell)) for cell in sorted(cells)] for cells in marks]
        picture = game.draw_cells(board)
        rows = [
            [(name, _MARKS[(name in named[0]) + 2 * (name in named[1])]) for name in row]
            for row in (game.grid if picture else ())
        ]
        marked = [" ".join(cells) for cells in named]
        return MarkedBoard(
            picture or game.draw_html(board), rows, marked, game.write(board), points
        )


def write_discovery_page(
    out: Path,
    model: Model,
    summary: str,
    verdict: MatchResult,
    discoveries: Sequence[Any],
    boards: Mapping[str, Sequence[MarkedBoard]],
    rounds: Sequence[Any],
) -> None:
    """Write the page, replacing any file of that name. The largest gain comes first."""
    stats = verdict.stats
    detail = (
        f"{2 * stats.pairs:,} games at {verdict.limit}, which had no part in choosing anything. "
        f"{interval_text(stats.elo_low, stats.elo_high)}."
    )
    page = render(
        "discovery_page.html", model=model, summary=summary, verdict=verdict, detail=detail,
        discoveries=sorted(discoveries, key=lambda each: -each.gain), boards=boards, rounds=rounds,
        interval_text=interval_text,
    )  # fmt: skip
    write_text(out, page)
