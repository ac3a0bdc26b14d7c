"""Material, squares, mobility and the turn."""

from evallearn.features import Terms, feature
from evallearn.games.checkers import (
    CENTRE,
    SQUARE_NAMES,
    CheckersBoard,
    backward,
    count,
    forward,
    neighbours,
    relative_row_mask,
    relative_square,
    relative_squares,
    squares,
)

PIECES = ("man", "king")
TURNS = ("waiting", "to move")
COMMON = ("default", "rich")
LARGE = (*COMMON, "large")


@feature("checkers", sets=(*COMMON, "material"), textbook=(100,))
def men(board: CheckersBoard, side: int) -> int:
    """The number of men."""
    return count(board.men(side))


@feature("checkers", sets=(*COMMON, "material"), textbook=(150,))
def kings(board: CheckersBoard, side: int) -> int:
    """The number of kings."""
    return count(board.kings(side))


@feature("checkers", PIECES, SQUARE_NAMES, sets="default")
def piece_square(board: CheckersBoard, side: int, terms: Terms) -> None:
    """Each piece on its square, as Black sees the board; it is turned round for White."""
    for square in squares(board.men(side)):
        terms.add(relative_square(side, square))
    for square in squares(board.kings(side)):
        terms.add(32 + relative_square(side, square))


@feature("checkers", PIECES, sets="default")
def mobility(board: CheckersBoard, side: int, terms: Terms) -> None:
    """The empty squares that men, and that kings, can step to."""
    terms.add(0, count(forward(side, board.men(side)) & board.empty()))
    terms.add(1, count(neighbours(board.kings(side)) & board.empty()))


_BACK_RANKS = tuple(
    "+".join(str(square + 1) for square in squares(held)) or "empty" for held in range(16)
)


@feature("checkers", _BACK_RANKS, sets="default")
def back_rank(board: CheckersBoard, side: int, terms: Terms) -> None:
    """Which of its four back squares a side's men still hold."""
    terms.add(relative_squares(side, board.men(side)) & 15)


@feature("checkers", PIECES, sets="default")
def centre(board: CheckersBoard, side: int, terms: Terms) -> None:
    """Men and kings on the eight central squares."""
    terms.add(0, count(board.men(side) & CENTRE))
    terms.add(1, count(board.kings(side) & CENTRE))


@feature("checkers", ("3 to go", "2 to go", "1 to go"), sets=COMMON)
def runaway_men(board: CheckersBoard, side: int, terms: Terms) -> None:
    """Men with a way to crown, within three steps, that no enemy piece stands on or guards."""
    enemy = 1 - side
    guarded = forward(enemy, board.men(enemy)) | neighbours(board.kings(enemy))
    way = relative_row_mask(side, 7) & board.empty()
    for row in range(3):
        behind = backward(side, way)
        terms.add(2 - row, count(behind & board.men(side)))
        way = behind & board.empty() & ~guarded


@feature("checkers", sets=COMMON)
def tempo(board: CheckersBoard, side: int) -> bool:
    """Having the move."""
    return board.side == side
