"""What the games tell the search beside their rules: marks on moves, threats and part keys."""

import chess
from hypothesis import given, settings
from hypothesis import strategies as st

from evallearn import get_game
from evallearn.games.board import (
    ENTERS_SAFETY,
    FORCES_REPLY,
    LEAVES_ATTACK,
    is_noisy,
    key_part,
    move_priority,
)
from tests.support import random_game


def quiet_marks(position):
    return {code: move_priority(x) for code, x in position._moves().items() if not is_noisy(x)}


@settings(max_examples=10)
@given(st.integers())
def test_chess_marks_the_squares_that_python_chess_finds_attacked(seed):
    for position in random_game("chess", seed, 120)[::7]:
        board = chess.Board(str(position))
        enemy = not board.turn
        board.remove_piece_at(board.king(board.turn))  # it cannot hide behind itself
        for code, marks in quiet_marks(position).items():
            origin, target, promotion = code & 63, code >> 6 & 63, code >> 12
            if not promotion:
                assert bool(marks & LEAVES_ATTACK) == board.is_attacked_by(enemy, origin)
                assert bool(marks & ENTERS_SAFETY) != board.is_attacked_by(enemy, target)


@settings(max_examples=10)
@given(st.integers())
def test_chess_marks_the_quiet_moves_whose_piece_gives_check(seed):
    for position in random_game("chess", seed, 120)[::7]:
        board = chess.Board(str(position))
        for code, marks in quiet_marks(position).items():
            if code >> 12 == 0:
                move, after = chess.Move(code & 63, code >> 6 & 63), board.copy()
                after.push(move)
                assert bool(marks & FORCES_REPLY) == (move.to_square in after.checkers())


@settings(max_examples=10)
@given(st.integers())
def test_checkers_is_threatened_if_the_other_side_could_jump(seed):
    for position in random_game("checkers", seed, 80)[:-1]:
        text = str(position)
        passed = position.game.position({"B": "W", "W": "B"}[text[0]] + text[1:])
        assert position.board.threatened == passed.board.forcing


def test_each_part_of_a_chess_key_follows_its_own_pieces():
    def changed(line):
        start = get_game("chess").position("r3k1n1/p7/8/8/8/8/P7/R3K1N1 w - - 0 1")
        end = start
        for move in line.split():
            end = end.play(end.parse_move(move))
        difference = start.board.part_keys ^ end.board.part_keys
        return [part for part in range(4) if key_part(difference, part)]

    assert changed("a2a3") == []
    assert changed("g1f3") == [0, 2]
    assert changed("a2a3 a8b8") == [1, 3]
    assert changed("e1e2") == [0, 2, 3]
