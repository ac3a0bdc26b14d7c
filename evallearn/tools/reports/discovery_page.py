"""The page that `discover` keeps: its verdict, and each feature in words, in code and on boards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evallearn.games import Board, Game
from evallearn.tools.discovery.folder import Round
from evallearn.tools.discovery.result import DiscoverResult
from evallearn.tools.reports.rendering import write_page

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
    result: DiscoverResult, boards: Mapping[str, Sequence[MarkedBoard]], rounds: Sequence[Round]
) -> None:
    """Write the result's page, replacing any file of that name. The largest gain comes first."""
    write_page(result.page, "discovery_page.html", result=result, boards=boards, rounds=rounds)
