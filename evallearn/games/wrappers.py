"""Each rule as a game writes it, wrapped to the convention that `Rules` calls."""

from collections.abc import Callable
from typing import Any

from evallearn.games.board import Board, MoveList
from evallearn.native.primitives import copy_bytes

Rule = Callable[..., Any]


def _listing(rule: Rule, copied: int) -> Rule:
    def list_moves(board: Board, moves: MoveList) -> int:
        moves.count = 0
        rule(board, moves)
        return moves.count

    return list_moves


def _playing(rule: Rule, copied: int) -> Rule:
    def play_on_copy(board: Board, move: int, child: Board) -> int:
        copy_bytes(child, board, copied)
        rule(child, move)
        return 0

    return play_on_copy


def _passing(rule: Rule, copied: int) -> Rule:
    def pass_on_copy(board: Board, child: Board) -> int:
        copy_bytes(child, board, copied)
        return 1 if rule(child) else 0

    return pass_on_copy


def _judging(rule: Rule, copied: int) -> Rule:
    def judge(board: Board) -> int:
        return int(rule(board))

    return judge


def _exchanging(rule: Rule, copied: int) -> Rule:
    def test_exchange(board: Board, move: int, threshold: int) -> int:
        return 1 if rule(board, move, threshold) else 0

    return test_exchange


def _guessing(rule: Rule, copied: int) -> Rule:
    def guess_key(board: Board, move: int) -> int:
        return int(rule(board, move))

    return guess_key


def _preparing(rule: Rule, copied: int) -> Rule:
    def fill_scratch(board: Board) -> int:
        rule(board)
        return 0

    return fill_scratch


WRAPPERS = {
    "generate": _listing,
    "play": _playing,
    "outcome": _judging,
    "generate_noisy": _listing,
    "pass_turn": _passing,
    "exchange": _exchanging,
    "next_key": _guessing,
    "prepare": _preparing,
}
