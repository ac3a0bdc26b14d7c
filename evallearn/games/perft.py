"""Counting the leaves of the move tree: the standard check of a move generator."""

import numpy as np

from evallearn.errors import require_range
from evallearn.games.board import FINISHED, Board, MoveList, Rules
from evallearn.games.game import Game
from evallearn.games.position import Position
from evallearn.games.position_text import as_position
from evallearn.games.registry import get_game
from evallearn.native import kernel
from evallearn.native.threads import StopFlag, interruptible

MAX_PERFT_DEPTH = 64


@kernel
def _count_leaves(rules: Rules, board: Board, moves: MoveList, depth: int, stop: StopFlag) -> int:
    if board.ending == FINISHED or stop.is_raised():
        return 0
    count = rules.generate(board, moves)
    if depth == 1:
        return count
    leaves = 0
    for index in range(count):
        child = rules.play(board, moves.moves[index])
        leaves += _count_leaves(rules, child, moves.following(), depth - 1, stop)
    return leaves


def perft(game: str | Game, depth: int, position: Position | str | None = None) -> int:
    """The number of move sequences of exactly `depth` plies. Draws by rule are played through."""
    game = get_game(game)
    require_range("depth", depth, 0, MAX_PERFT_DEPTH)
    _, board = as_position(game, position).stack(depth)
    if depth == 0:
        return 1
    lists: np.ndarray = MoveList.allocate(depth)
    rules, stop = game.rules, StopFlag()
    return interruptible(lambda: _count_leaves(rules, board, lists, depth, stop), stop)
