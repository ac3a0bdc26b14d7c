"""Blots and shots, primes and anchors: what matters while the sides can still hit each other."""

import numpy as np

from evallearn.features import Terms, feature
from evallearn.features.backgammon.basics import (
    HOME_POINTS,
    POINTS,
    TURNS,
    home_points,
    on_roll,
)
from evallearn.games.backgammon import (
    ALL_POINTS,
    BAR,
    HOME,
    BackgammonBoard,
    bit,
    count,
    first,
    last,
    opposite,
    opposite_points,
    point_range,
    several,
    squares,
)
from evallearn.native import Table

_ENEMY_HOME = point_range(19, BAR)
_REAR_POINTS = ("off", *POINTS, "bar")
_BACK_CHECKERS = ("none back", "one back", "two back", "more back")


def checkers_on(board: BackgammonBoard, side: int, points: int) -> int:
    total = 0
    for point in squares(board.held(side) & points):
        total += board.checkers(side, point)
    return total


def back_checkers(board: BackgammonBoard, side: int) -> int:
    """The checkers on the bar and in the enemy's home."""
    return checkers_on(board, side, _ENEMY_HOME)


def in_the_way(board: BackgammonBoard, side: int) -> int:
    """The points of `side` that the enemy's last checker has yet to pass."""
    return ALL_POINTS & -bit(opposite(board.rearmost(1 - side)) + 1)


def exposed_blots(board: BackgammonBoard, side: int) -> int:
    return board.blots(side) & in_the_way(board, side)


@feature("backgammon", TURNS, ("in its home", "outside"), HOME_POINTS, sets="default")
def blots(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """Lone checkers that an enemy has yet to pass, by the strength of the enemy's home."""
    exposed = exposed_blots(board, side)
    index = 14 * on_roll(board, side) + home_points(board, 1 - side)
    terms.add(index, count(exposed & HOME))
    terms.add(index + 7, count(exposed & ~HOME))


def plain_landings(held: int, barred: int, open_points: int, high: int, low: int) -> int:
    """Where checkers can land with a roll of two different dice, once those barred are in."""
    entry_high, entry_low = bit(BAR - high) & open_points, bit(BAR - low) & open_points
    if barred > 1:
        return entry_high | entry_low
    if barred:
        then_low = (held | entry_high) >> low if entry_high else 0
        then_high = (held | entry_low) >> high if entry_low else 0
        return entry_high | entry_low | (then_low | then_high) & open_points
    by_high, by_low = held >> high & open_points, held >> low & open_points
    return by_high | by_low | (by_high >> low | by_low >> high) & open_points


def double_landings(held: int, barred: int, open_points: int, die: int) -> int:
    """Where checkers can land with a double, once those barred are in."""
    landings = bit(BAR - die) & open_points if barred else 0
    if barred and not landings:
        return 0
    for _ in range(4 - barred):
        landings |= (held | landings) >> die & open_points
    return landings


def hits_with(board: BackgammonBoard, side: int, high: int, low: int) -> int:
    """The points on which a side could hit with this roll."""
    held, barred = board.held(side) & ALL_POINTS, board.on_bar(side)
    if high == low:
        return double_landings(held, barred, board.open_points(side), high)
    return plain_landings(held, barred, board.open_points(side), high, low)


@feature("backgammon", TURNS, ("hit", "pips hit", "two blots"), HOME_POINTS, sets="default")
def shots(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """The chance of a hit, the pips (in 24s) that it takes, and the chance to reach two blots.

    It overlooks that a hit is illegal if it wastes a die that another move would play.
    """
    targets = opposite_points(exposed_blots(board, 1 - side))
    if targets == 0:
        return
    hitting, pips_hit, twice = 0, 0, 0
    for high in range(1, 7):
        for low in range(1, high + 1):
            hits, ways = hits_with(board, side, high, low) & targets, 1 + (low < high)
            hitting += ways * (hits != 0)
            pips_hit += ways * last(hits | 1)
            twice += ways * several(hits)
    index = 21 * on_roll(board, side) + home_points(board, side)
    terms.add(index, hitting / 36)
    terms.add(index + 7, pips_hit / (36 * 24))
    terms.add(index + 14, twice / 36)


@feature(
    "backgammon", _BACK_CHECKERS, tuple(f"{length} long" for length in range(7)), sets="default"
)
def primes(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """The longest row of made points in the enemy's way, by the enemy checkers that are back."""
    if board.has_contact():
        row, length = board.made(side) & in_the_way(board, side), 0
        while row:
            row, length = row & row >> 1, length + 1
        terms.add(7 * min(back_checkers(board, 1 - side), 3) + min(length, 6))


def _count_blocked_rolls() -> "np.ndarray":
    """For each pattern of the twelve points ahead, the rolls that cannot go past its last."""
    patterns, blocked = np.arange(1 << 12), np.zeros(1 << 12, np.int64)
    closed = [patterns >> distance & 1 for distance in range(12)]
    for one, other in np.ndindex(6, 6):
        passes = patterns >> (one + other + 1) == 0
        blocked += ~passes | (closed[one] & closed[other] == 1)
    return blocked


_BLOCKED_ROLLS = Table("backgammon.blocked", _count_blocked_rolls(), np.int8)


def blocked_rolls(made: int, point: int) -> int:
    """The rolls with which an enemy checker on this point cannot get past the points made."""
    return _BLOCKED_ROLLS[made >> (point + 1) & 0xFFF]


@feature("backgammon", TURNS, ("rearmost", "each checker", "squared"), HOME_POINTS, sets="default")
def containment(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """The share of rolls with which an enemy checker in the side's half cannot get past it."""
    trapped = opposite_points(board.held(1 - side)) & point_range(0, 12)
    if trapped:
        made, total = board.made(side) & point_range(1, 13), 0
        for point in squares(trapped):
            blocked = blocked_rolls(made, point)
            total += blocked * min(board.checkers(1 - side, opposite(point)), 3)
        rearmost = blocked_rolls(made, first(trapped)) / 36
        index = 21 * on_roll(board, side) + home_points(board, side)
        terms.add(index, rearmost)
        terms.add(index + 7, total / 36)
        terms.add(index + 14, rearmost * rearmost)


@feature(
    "backgammon", ("none", "18", "19", "20", "21", "22", "23", "24"), HOME_POINTS, sets="default"
)
def anchors(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """The most advanced anchor of a side with checkers back, by the enemy's home."""
    if board.held(side) & _ENEMY_HOME and board.has_contact():
        made = board.made(side) & point_range(18, 24)
        terms.add(7 * (first(made) - 17 if made else 0) + home_points(board, 1 - side))


@feature("backgammon", _REAR_POINTS, _REAR_POINTS, sets="default")
def rearguards(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """The last checker of the side on roll, by the enemy's last, while there is contact."""
    if board.turn == side and board.has_contact():
        terms.add((BAR + 1) * board.rearmost(side) + board.rearmost(1 - side))


@feature("backgammon", ("enemy out", "enemy back", "enemy barred"), 256, sets="default")
def home_pattern(board: BackgammonBoard, side: int, terms: Terms) -> None:
    """Which of the points 1 to 8 are made, as a binary number, while there is contact."""
    if board.has_contact():
        enemy = board.rearmost(1 - side)
        terms.add(256 * ((enemy >= 19) + (enemy == BAR)) + (board.made(side) >> 1 & 255))
