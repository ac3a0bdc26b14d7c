"""Listing the rolls, and one move for each position that a roll can reach.

A roll's code is `8 * high + low`; the opening roll's is `8 * White's die + Black's die`.
A move's code has a byte for each step, the first in the lowest: `8 * origin + die`. Steps go from
the rearmost origin forward, with the higher die first from one origin. Where two such codes reach
the same position, the one that begins with the higher die stands for both.
"""

from evallearn.games.backgammon.board import (
    BAR,
    HOME,
    NOBODY,
    OFF,
    ROW,
    BackgammonBoard,
    opposite_points,
    point_range,
)
from evallearn.games.board import CHANCE, PLAYING, MoveList, with_priority
from evallearn.native import Array, Int8, Struct, inline, kernel, sized
from evallearn.native.bits import bit, contains, last, squares
from evallearn.native.primitives import copy_bytes, elements_from, local

PASS = 0  # the only move when no die can be played
STEP_BITS = 8
_STEPS_OF_A_DOUBLE = 4
_FACES = point_range(1, 6)


def encode_roll(first_die: int, second_die: int) -> int:
    return first_die << 3 | second_die


def roll_dice(roll: int) -> tuple[int, int]:
    return roll >> 3, roll & 7


def encode_step(origin: int, die: int) -> int:
    return origin << 3 | die


def step_origin(steps: int) -> int:
    """Where the first of these steps starts."""
    return steps >> 3 & 31


def step_target(steps: int) -> int:
    """Where the first of these steps ends."""
    return max(step_origin(steps) - (steps & 7), OFF)


def _origins(held: int, open_points: int, die: int) -> int:
    """The points from which a die can be played."""
    if contains(held, BAR):
        return bit(BAR) & open_points << die
    found = held & open_points << die
    if held & ~HOME == 0:
        found |= held & bit(min(die, last(held | 1)))
    return found


def _held_after(held: int, origin: int, die: int, checkers_there: int) -> int:
    emptied = bit(origin) if checkers_there == 1 else 0
    return (held ^ emptied | bit(origin) >> die) & ~bit(OFF)


@inline
def _add_steps(moves: MoveList, earlier: int, shift: int, origins: int, die: int) -> None:
    """Add the moves that follow the `earlier` steps with one more, the rearmost first."""
    total = moves.count
    while origins:
        origin = last(origins)
        origins ^= bit(origin)
        moves.moves[total] = earlier | encode_step(origin, die) << shift
        total += 1
    moves.count = total


def _add_plain_roll(board: BackgammonBoard, moves: MoveList) -> None:
    side, high, low = board.side, board.high_die, board.low_die
    held, open_points = board.held(side), board.open_points(side)
    targets = opposite_points(board.blots(1 - side))
    with_high, with_low = _origins(held, open_points, high), _origins(held, open_points, low)
    remaining = with_high | with_low
    while remaining:
        origin = last(remaining)
        remaining ^= bit(origin)
        there, nearer, runs_quietly = board.checkers(side, origin), bit(origin) - 1, False
        if contains(with_high, origin):
            seconds = _origins(_held_after(held, origin, high, there), open_points, low)
            seconds &= nearer | bit(origin)
            _add_steps(moves, encode_step(origin, high), STEP_BITS, seconds, low)
            runs_quietly = seconds & ~targets & bit(origin) >> high != 0
        # Bearing off with the low die first reaches nothing that the high die first does not.
        if contains(with_low, origin) and origin > low:
            seconds = _origins(_held_after(held, origin, low, there), open_points, high) & nearer
            if runs_quietly:  # one checker's two routes differ only if one of them hits
                seconds &= ~bit(origin - low) | targets
            _add_steps(moves, encode_step(origin, low), STEP_BITS, seconds, high)
    if moves.count == 0:
        _add_steps(moves, 0, 0, with_high, high)
    if moves.count == 0:
        _add_steps(moves, 0, 0, with_low, low)


class _Double(Struct):
    """The mover's checkers part of the way through a double."""

    die: int
    open_points: int
    most_steps: int  # of any move so far; only moves so long are legal
    counts: Array[Int8] = sized(ROW)


@kernel
def _extend_double(
    double: _Double, moves: MoveList, held: int, allowed: int, earlier: int, played: int
) -> None:
    die, shift = double.die, STEP_BITS * played
    origins = _origins(held, double.open_points, die) & allowed
    if origins and played >= double.most_steps:
        double.most_steps, moves.count = played + 1, 0
    if played + 1 == double.most_steps:
        _add_steps(moves, earlier, shift, origins, die)
    while origins and played + 1 < _STEPS_OF_A_DOUBLE:
        origin = last(origins)
        origins ^= bit(origin)
        step = encode_step(origin, die)
        after = _held_after(held, origin, die, double.counts[origin])
        double.counts[origin] -= 1
        double.counts[step_target(step)] += 1
        steps = earlier | step << shift
        _extend_double(double, moves, after, point_range(1, origin), steps, played + 1)
        double.counts[origin] += 1
        double.counts[step_target(step)] -= 1


def _add_double(board: BackgammonBoard, moves: MoveList) -> None:
    double = local(_Double)
    double.die, double.most_steps = board.high_die, 0
    double.open_points = board.open_points(board.side)
    copy_bytes(double.counts, elements_from(board.counts, ROW * board.side), ROW)
    _extend_double(double, moves, board.held(board.side), point_range(1, BAR), 0, 0)


def _add_rolls(board: BackgammonBoard, moves: MoveList) -> None:
    if board.turn == NOBODY:
        for white in squares(_FACES):
            for black in squares(_FACES ^ bit(white)):
                moves.add(with_priority(encode_roll(white, black), 1))
        return
    total = 0
    for high in range(6, 0, -1):
        for low in range(high, 0, -1):
            moves.moves[total] = with_priority(encode_roll(high, low), 1 if high == low else 2)
            total += 1
    moves.count = total


def generate(board: BackgammonBoard, moves: MoveList) -> None:
    if board.ending != PLAYING:
        return
    if board.side == CHANCE:
        _add_rolls(board, moves)
    elif board.high_die == board.low_die:
        _add_double(board, moves)
    else:
        _add_plain_roll(board, moves)
    if moves.count == 0:
        moves.add(PASS)
