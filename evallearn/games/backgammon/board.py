"""The backgammon position, and the questions that rules and features ask of it.

Each side numbers the points for itself, and moves from 24 down to 1. Its bar is 25, and a checker
that is borne off is on 0. A set of points has one bit for each number.
"""

from evallearn.games.board import Board
from evallearn.native import Array, Int8, Int32, sized
from evallearn.native.bits import last, reverse_bits, shift_right

WHITE, BLACK = 0, 1
NOBODY = 2  # is on roll before the opening roll
CHECKERS = 15
OFF, BAR = 0, 25
ROW = 32  # the room that one side takes in `counts`


def point_range(low: int, high: int) -> int:
    """The set of the points from `low` to `high`, both included."""
    return (2 << high) - (1 << low)


ALL_POINTS = point_range(1, 24)
HOME = point_range(1, 6)


def opposite(point: int) -> int:
    """A point as the other side numbers it."""
    return BAR - point


def opposite_points(points: int) -> int:
    """A set of points as the other side numbers them."""
    return shift_right(reverse_bits(points), 63 - BAR)


class BackgammonBoard(Board):
    """`side` is CHANCE until the dice are rolled; `turn` always says whose they are."""

    checkers_key: int
    counts: Array[Int8] = sized(2 * ROW)
    held_sets: Array[Int32] = sized(2)
    made_sets: Array[Int32] = sized(2)
    pip_counts: Array[Int32] = sized(2)
    turn: Int8
    high_die: Int8  # 0 until the dice are rolled
    low_die: Int8

    def checkers(self, side: int, point: int) -> int:
        """How many checkers `side` has on one of its points, on its BAR, or OFF."""
        return self.counts[ROW * side + point]

    def on_bar(self, side: int) -> int:
        return self.checkers(side, BAR)

    def borne_off(self, side: int) -> int:
        return self.checkers(side, OFF)

    def pips(self, side: int) -> int:
        """How far its checkers have still to go."""
        return self.pip_counts[side]

    def held(self, side: int) -> int:
        """The points, and the bar, where `side` has a checker."""
        return self.held_sets[side]

    def made(self, side: int) -> int:
        """The points where `side` has two checkers or more."""
        return self.made_sets[side] & ALL_POINTS

    def blots(self, side: int) -> int:
        """The points where `side` has a lone checker."""
        return self.held_sets[side] & ~self.made_sets[side] & ALL_POINTS

    def open_points(self, side: int) -> int:
        """The points on which `side` may land."""
        return ALL_POINTS & ~opposite_points(self.made(1 - side))

    def rearmost(self, side: int) -> int:
        """The point of its last checker: BAR at worst, and OFF once it has won."""
        return last(self.held_sets[side] | 1)

    def has_contact(self) -> bool:
        """Whether any checker has yet to pass an enemy. If none has, the game is a race."""
        return self.rearmost(WHITE) + self.rearmost(BLACK) > BAR
