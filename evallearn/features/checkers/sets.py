"""The sets of squares and the conditions of checkers. Discovered features rely on their meaning."""

from evallearn.features.vocabulary import condition, square_set
from evallearn.games.checkers import (
    CENTRE,
    EDGES,
    CheckersBoard,
    backward,
    count,
    forward,
    neighbours,
    numbered,
    relative_row_mask,
)

_set, _condition = square_set("checkers"), condition("checkers")
_DOUBLE_CORNERS = numbered(1, 5, 28, 32)


def _declare_row(row: int) -> None:
    def on_row(board: CheckersBoard, side: int) -> int:
        return relative_row_mask(side, row)

    on_row.__name__, on_row.__doc__ = f"row_{row + 1}", f"On our row {row + 1}."
    square_set("checkers", table="our row")(on_row)


for _row in range(8):
    _declare_row(_row)


@square_set("checkers", table="the kind of our piece")
def men(board: CheckersBoard, side: int) -> int:
    """Our men."""
    return board.men(side)


@square_set("checkers", table="the kind of our piece")
def kings(board: CheckersBoard, side: int) -> int:
    """Our kings."""
    return board.kings(side)


@_set
def pieces(board: CheckersBoard, side: int) -> int:
    """Our pieces."""
    return board.all_pieces(side)


@_set
def jumpers(board: CheckersBoard, side: int) -> int:
    """Our pieces with a jump."""
    return board.jumpers(side)


@_set
def empty(board: CheckersBoard, side: int) -> int:
    """Vacant."""
    return board.empty()


@_set
def edges(board: CheckersBoard, side: int) -> int:
    """On a side of the board."""
    return EDGES


@_set
def centre(board: CheckersBoard, side: int) -> int:
    """In the centre."""
    return CENTRE


@_set
def double_corners(board: CheckersBoard, side: int) -> int:
    """In a double corner."""
    return _DOUBLE_CORNERS


@_set
def own_half(board: CheckersBoard, side: int) -> int:
    """In our half."""
    return 0xFFFF << 16 * side


@_set
def step_targets(board: CheckersBoard, side: int) -> int:
    """Open to a step of ours."""
    return board.step_targets(side)


@_set
def ahead_of_men(board: CheckersBoard, side: int) -> int:
    """A step ahead of our men."""
    return forward(side, board.men(side))


@_set
def behind_men(board: CheckersBoard, side: int) -> int:
    """A step behind our men."""
    return backward(side, board.men(side))


@_set
def two_ahead_of_men(board: CheckersBoard, side: int) -> int:
    """Two steps ahead of our men."""
    return forward(side, forward(side, board.men(side)))


@_set
def far_ahead_of_men(board: CheckersBoard, side: int) -> int:
    """Three or four steps ahead of our men."""
    three = forward(side, two_ahead_of_men(board, side))
    return three | forward(side, three)


@_set
def next_to_kings(board: CheckersBoard, side: int) -> int:
    """Next to our kings."""
    return neighbours(board.kings(side))


@_set
def near_kings(board: CheckersBoard, side: int) -> int:
    """Within two steps of our kings."""
    return next_to_kings(board, side) | neighbours(next_to_kings(board, side))


@_set
def room_ahead(board: CheckersBoard, side: int) -> int:
    """Short of an empty square in our direction."""
    return backward(side, board.empty())


@_condition
def to_move(board: CheckersBoard, side: int) -> bool:
    """We have the move."""
    return board.side == side


@_condition
def has_king(board: CheckersBoard, side: int) -> bool:
    """We have a king."""
    return board.kings(side) != 0


@_condition
def has_more(board: CheckersBoard, side: int) -> bool:
    """We have more pieces."""
    return count(board.all_pieces(side)) > count(board.all_pieces(1 - side))
