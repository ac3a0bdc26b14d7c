"""The checkers position, and the questions that rules and features ask of it."""

from evallearn.games.board import Board
from evallearn.games.checkers.geometry import (
    ALL_SQUARES,
    BLACK,
    NORTH_EAST,
    NORTH_WEST,
    SOUTH_EAST,
    SOUTH_WEST,
    WHITE,
    forward,
    step,
)
from evallearn.native import Array, sized

FULL_PHASE = 24


class CheckersBoard(Board):
    by_side: Array[int] = sized(2)
    crowned: int

    def men(self, side: int) -> int:
        return self.by_side[side] & ~self.crowned

    def kings(self, side: int) -> int:
        return self.by_side[side] & self.crowned

    def all_pieces(self, side: int) -> int:
        return self.by_side[side]

    def occupied(self) -> int:
        return self.by_side[0] | self.by_side[1]

    def empty(self) -> int:
        return ALL_SQUARES & ~self.occupied()

    def facing(self, side: int, direction: int) -> int:
        """The pieces of `side` that may go in this direction."""
        return self.by_side[side] & (self.crowned | -int(direction >> 1 == side))

    def steppers(self, side: int, direction: int) -> int:
        """The pieces of `side` that have an empty square to step to in this direction."""
        return self.facing(side, direction) & step(3 - direction, self.empty())

    def _jumpers(self, side: int, direction: int) -> int:
        exposed = step(3 - direction, self.empty()) & self.by_side[1 - side]
        return self.facing(side, direction) & step(3 - direction, exposed)

    def jumpers(self, side: int) -> int:
        """The pieces of `side` that could capture, were it their move."""
        southward = self._jumpers(side, SOUTH_WEST) | self._jumpers(side, SOUTH_EAST)
        return southward | self._jumpers(side, NORTH_WEST) | self._jumpers(side, NORTH_EAST)

    def step_targets(self, side: int) -> int:
        """The squares that `side` could move to without capturing."""
        south = forward(BLACK, self.facing(side, SOUTH_WEST))
        return (south | forward(WHITE, self.facing(side, NORTH_WEST))) & self.empty()

    def safe_steps(self, side: int, direction: int) -> int:
        """Where `side` can step in one direction without being jumped at once."""
        enemy, empty = 1 - side, self.empty()
        targets = step(direction, self.facing(side, direction)) & empty
        back, left, right = 3 - direction, direction ^ 1, direction ^ 2
        jumped = step(back, self.facing(enemy, back))  # it lands on the square just vacated
        jumped |= step(left, self.facing(enemy, left)) & step(right, empty)
        jumped |= step(right, self.facing(enemy, right)) & step(left, empty)
        return targets & ~jumped
