"""The parts of a board's header that a game's author may leave out: the key, and a read ending."""

import functools
from contextlib import suppress
from typing import Any

from evallearn.games.blame import run_plainly
from evallearn.games.board import FINISHED, Board, MoveList, move_code
from evallearn.games.game import Game
from evallearn.games.wrappers import Rule
from evallearn.native.bits import shift_left
from evallearn.native.primitives import word_at
from evallearn.native.random import combine

_OVER = " (over)"


def fill_in_header(game: Game) -> None:
    """Change a user's game, before its rules are compiled, so that it has what it left out."""
    if not _keeps_a_key(game):
        _derive_key(game)
    _mark_lost_endings(game)


def _keeps_a_key(game: Game) -> bool:
    board, moves, where = game.board_type(), MoveList(), lambda: game.start
    game.read(game.start, board)
    if board.key == 0:
        run_plainly(game._rule("generate"), board.read_only(), moves, where=where)
    if moves.count > 0:
        run_plainly(game._rule("play"), board, move_code(moves.moves[0]), where=where)
    return board.key != 0


def _derive_key(game: Game) -> None:
    """The key is a hash of the side and of all the game's own fields, but for the scratch ones."""
    first, end = Board.itemsize, game._scratch_offset
    rule_named, read, play = game._rule, game.read, game._rule("play")

    def set_key(board: Board) -> None:
        key = board.side + 1
        for offset in range(first, end, 8):
            key = combine(key, shift_left(word_at(board, offset), 8 * max(offset + 8 - end, 0)))
        board.key = key

    def play_and_hash(board: Board, move: int) -> None:
        play(board, move)
        set_key(board)

    @functools.wraps(read)
    def read_and_hash(text: str, board: Board) -> None:
        read(text, board)
        set_key(board)

    def completed_rule(name: str) -> Rule:
        return play_and_hash if name == "play" else rule_named(name)

    vars(game).update(_rule=completed_rule, read=read_and_hash)


def _mark_lost_endings(game: Game) -> None:
    """If `read` would not see that a finished game is over, its text says so."""
    read, write = game.read, game.write

    def would_go_on(text: str) -> bool:
        board, moves = game.board_type(), MoveList()
        with suppress(Exception):  # the checks of the game will say what is wrong
            read(text, board)
            if board.ending != FINISHED:
                game._rule("generate")(board, moves)
        return moves.count > 0

    @functools.wraps(write)
    def write_ending(board: Any) -> str:
        text = write(board)
        return text + _OVER if board.ending == FINISHED and would_go_on(text) else text

    @functools.wraps(read)
    def read_ending(text: str, board: Any) -> None:
        read(text.removesuffix(_OVER), board)
        if text.endswith(_OVER):
            board.ending = FINISHED

    vars(game).update(read=read_ending, write=write_ending)
