"""For each discovery, the positions in which it changes the score most, with its squares marked."""

from collections.abc import Mapping

import numpy as np

from evallearn.datasets import GameBatch
from evallearn.datasets.replay import replay
from evallearn.features import Feature
from evallearn.features.grid_patterns import PatternTable
from evallearn.features.matrix import extract_rows
from evallearn.games import Board
from evallearn.models import Model
from evallearn.native.bits import squares
from evallearn.tools.discovery.columns import SetColumns, Words
from evallearn.tools.discovery.terms import PatternTerm, Term
from evallearn.tools.reports.discovery_page import MarkedBoard

EXAMPLE_POSITIONS = 30_000

_OPEN_SCORE = 400  # beyond this, a position is too lopsided to show what a feature is for


def example_boards(
    model: Model, terms: Mapping[str, Term], sets: SetColumns, games: GameBatch
) -> dict[str, list[MarkedBoard]]:
    """For each feature, the position where it helps the first player most, and the second."""
    game, replayed = model.game, replay(model.game, games)
    usable = replayed.quiet(games) | (not replayed.quiet(games).any())
    is_open = usable & (np.abs(model.score_boards(replayed.boards)) <= _OPEN_SCORE)
    chosen = np.flatnonzero(is_open if is_open.any() else usable)
    examples: dict[str, list[MarkedBoard]] = {}
    for each in model.features:
        if each.name in terms:
            rows = extract_rows(game, [each], replayed.boards, chosen)
            points, examples[each.name] = rows.scores(model.weights_of(each.name)), []
            for row in int(points.argmax()), int(points.argmin()):
                board = game.board_type.in_row(replayed.boards, int(chosen[row]))
                columns = sets.read(replayed.boards, chosen[row : row + 1])
                marks = _marks(model, each, terms[each.name], board, sets, columns)
                examples[each.name].append(MarkedBoard.of(game, board, marks, float(points[row])))
    return examples


def _marks(
    model: Model, feature: Feature, term: Term, board: Board, sets: SetColumns, columns: Words
) -> list[set[int]]:
    """The cells that count for each side."""
    if not isinstance(term, PatternTerm):
        found = (
            [int(sets.squares(columns, factors, side)[0]) for factors in term.intersections()]
            for side in range(2)
        )
        return [{cell for bits in each for cell in squares(bits)} for each in found]
    if not isinstance(feature.pattern, PatternTable):
        return [set(map(model.game.cell_names.index, term.cells)), set()]
    sizes = np.abs(model.weights_of(feature.name)).sum(axis=1)
    cells = set(feature.pattern.heaviest_placement(board, sizes))  # type: ignore[arg-type]
    return [cells if side == board.side else set() for side in range(2)]
