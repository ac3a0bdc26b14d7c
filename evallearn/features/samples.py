"""A fixed sample of each game's positions, on which features are vetted and fingerprinted.

Model files keep a digest of a user's feature over this sample, so it must never change. It
depends on the moves' stored codes, and not on the order in which they are generated.
"""

import functools

import numpy as np
from numpy.typing import NDArray

from evallearn.games import Game, Position
from evallearn.games.board import FINISHED, Board, MoveList, Rules, move_code
from evallearn.native import kernel
from evallearn.native.primitives import copy_bytes, local
from evallearn.native.random import combine

SAMPLE_SIZE = 1 << 14
_LONGEST_GAME = 300


@kernel
def _play_at_random(rules: Rules, start: Board, board: Board, total: int) -> None:
    moves, ply = local(MoveList), 0
    copy_bytes(board, start, rules.board_size)
    for index in range(1, total):
        if board.ending == FINISHED or ply == _LONGEST_GAME or rules.generate(board, moves) == 0:
            board, ply = rules.next_board(board), 0
            copy_bytes(board, start, rules.board_size)
            continue
        chosen = move_code(moves.moves[0])
        for other in range(1, moves.count):
            code = move_code(moves.moves[other])
            chosen = code if combine(index, code) < combine(index, chosen) else chosen
        board, ply = rules.play(board, chosen), ply + 1


@functools.lru_cache(maxsize=2)
def _sample(game: Game) -> NDArray[np.uint8]:
    boards = game.board_type.allocate(SAMPLE_SIZE)
    _play_at_random(game.rules, game.position().board, boards, SAMPLE_SIZE)
    return boards


def sample_boards(game: Game) -> NDArray[np.uint8]:
    """A fresh copy of the boards of some random games, in order, with no scratch field filled."""
    return _sample(game).copy()


def position_in(game: Game, boards: NDArray[np.uint8], index: int) -> Position:
    """One row of `boards`, as if read from its text."""
    return game.position(game.write(game.board_type.in_row(boards, index)))
