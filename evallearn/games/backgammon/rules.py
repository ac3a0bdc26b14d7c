"""Playing rolls and moves, and scoring the finished game."""

from evallearn.games.backgammon.board import (
    BAR,
    BLACK,
    NOBODY,
    OFF,
    ROW,
    WHITE,
    BackgammonBoard,
    opposite,
)
from evallearn.games.backgammon.moves import (
    STEP_BITS,
    encode_roll,
    roll_dice,
    step_origin,
    step_target,
)
from evallearn.games.board import CHANCE, FINISHED, PLAYING
from evallearn.native import Table
from evallearn.native.bits import bit, multiply, signed
from evallearn.native.random import combine

SINGLE, GAMMON, BACKGAMMON = 1, 2, 3
_ENEMY_HOME = 19  # the lowest point of it

# A position's key is the sum of one of these for each checker, and one for the turn and the dice.
_CHECKER_KEYS = Table("backgammon.checkers", [combine(1, index) for index in range(2 * ROW)])
_TURN_KEYS = Table("backgammon.turns", [combine(2, index) for index in range(3 * 64)])


def add_checkers(board: BackgammonBoard, side: int, point: int, number: int) -> None:
    """Put checkers on a point, or with a negative number take them off it."""
    index = ROW * side + point
    total, mark = board.counts[index] + number, bit(point) & ~bit(OFF)
    board.counts[index] = total
    board.held_sets[side] = board.held_sets[side] & ~mark | (mark if total > 0 else 0)
    board.made_sets[side] = board.made_sets[side] & ~mark | (mark if total > 1 else 0)
    board.pip_counts[side] += number * point
    board.checkers_key = signed(board.checkers_key + multiply(_CHECKER_KEYS[index], number))


def set_turn(board: BackgammonBoard, turn: int, first_die: int, second_die: int) -> None:
    """Say whose turn it is, with dice of 0 if they are yet to be rolled; and derive the header."""
    high, low = max(first_die, second_die), min(first_die, second_die)
    board.turn, board.high_die, board.low_die = turn, high, low
    board.side = turn if high else CHANCE
    # Features do not see the dice, so only the position before a roll is a fair one to score.
    board.forcing = high != 0
    board.key = signed(board.checkers_key + _TURN_KEYS[64 * turn + encode_roll(high, low)])
    board.ending = PLAYING if board.held(WHITE) and board.held(BLACK) else FINISHED


def play(board: BackgammonBoard, move: int) -> None:
    side = board.side
    if side == CHANCE:
        first_die, second_die = roll_dice(move)
        starter = WHITE if first_die > second_die else BLACK
        set_turn(board, starter if board.turn == NOBODY else board.turn, first_die, second_die)
        return
    while move:
        target = step_target(move)
        add_checkers(board, side, step_origin(move), -1)
        add_checkers(board, side, target, 1)
        if target != OFF and board.checkers(1 - side, opposite(target)):
            add_checkers(board, 1 - side, opposite(target), -1)
            add_checkers(board, 1 - side, BAR, 1)
        move >>= STEP_BITS
    set_turn(board, 1 - side, 0, 0)


def outcome(board: BackgammonBoard) -> int:
    """A loser with no checker off pays double; triple with one in the winner's home or barred."""
    loser = WHITE if board.held(WHITE) else BLACK
    stake = SINGLE
    if board.borne_off(loser) == 0:
        stake = BACKGAMMON if board.rearmost(loser) >= _ENEMY_HOME else GAMMON
    return -stake if loser == WHITE else stake
