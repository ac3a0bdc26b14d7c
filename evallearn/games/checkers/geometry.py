"""The 32 playing squares. Square 0 is the one numbered 1; Black starts there and moves south."""

from evallearn.native import Table
from evallearn.native.bits import bit, first, reverse_bits, shift_right

BLACK, WHITE = 0, 1
SQUARE_NAMES = tuple(str(number) for number in range(1, 33))

# Black's men use the first two directions and White's the last two; `3 - direction` turns round.
SOUTH_WEST, SOUTH_EAST, NORTH_WEST, NORTH_EAST = range(4)
OFF_BOARD = 32


def numbered(*numbers: int) -> int:
    """The set of the squares with these numbers, 1 to 32. Use it for constants."""
    return sum(1 << number - 1 for number in set(numbers))


ALL_SQUARES = 0xFFFFFFFF
_EVEN_ROWS, _ODD_ROWS = 0x0F0F0F0F, 0xF0F0F0F0
_WEST_EDGE, _EAST_EDGE = numbered(5, 13, 21, 29), numbered(4, 12, 20, 28)
EDGES = _WEST_EDGE | _EAST_EDGE
CENTRE = numbered(10, 11, 14, 15, 18, 19, 22, 23)


def row_of(square: int) -> int:
    """0 for Black's back row, to 7."""
    return square >> 2


def column_of(square: int) -> int:
    """0 for the edge with squares 5 and 29, to 7."""
    return 2 * (square & 3) + 1 - (row_of(square) & 1)


def relative_square(side: int, square: int) -> int:
    """The square as `side` sees it: the board is turned round for White."""
    return square ^ 31 * side


def relative_squares(side: int, squares: int) -> int:
    """A set of squares as `side` sees it."""
    return shift_right(reverse_bits(squares), 32) if side == WHITE else squares


def relative_row(side: int, square: int) -> int:
    """0 for the back row of `side`, to 7."""
    return row_of(relative_square(side, square))


def relative_row_mask(side: int, row: int) -> int:
    return 0xF << 4 * (row ^ 7 * side)


def distance(one: int, other: int) -> int:
    """How many king moves apart two squares are."""
    return max(abs(row_of(one) - row_of(other)), abs(column_of(one) - column_of(other)))


def step(direction: int, squares: int) -> int:
    """Each square moved one step. Those that would leave the board are lost."""
    even, odd = squares & _EVEN_ROWS, squares & _ODD_ROWS
    if direction == SOUTH_WEST:
        return (even << 4 | (odd & ~_WEST_EDGE) << 3) & ALL_SQUARES
    if direction == SOUTH_EAST:
        return ((even & ~_EAST_EDGE) << 5 | odd << 4) & ALL_SQUARES
    if direction == NORTH_WEST:
        return even >> 4 | (odd & ~_WEST_EDGE) >> 5
    return (even & ~_EAST_EDGE) >> 3 | odd >> 4


def forward(side: int, squares: int) -> int:
    """Where men of `side` on these squares could step, were the board empty."""
    if side == BLACK:
        return step(SOUTH_WEST, squares) | step(SOUTH_EAST, squares)
    return step(NORTH_WEST, squares) | step(NORTH_EAST, squares)


def backward(side: int, squares: int) -> int:
    return forward(1 - side, squares)


def neighbours(squares: int) -> int:
    """The squares one step away in any direction."""
    return forward(BLACK, squares) | forward(WHITE, squares)


_NEXT = Table(
    "checkers.next",
    [min(first(step(way, bit(square))), OFF_BOARD) for square in range(33) for way in range(4)],
)


def next_square(direction: int, square: int) -> int:
    """The square one step away, or OFF_BOARD; from OFF_BOARD it is OFF_BOARD again."""
    return _NEXT[4 * square + direction]
