"""A checkers position as items: men and kings on squares."""

from evallearn.games.checkers.board import CheckersBoard
from evallearn.games.checkers.geometry import column_of, relative_square, row_of
from evallearn.games.items import FoundItems, Items

_MAN, _KING = range(2)


def find_pieces(board: CheckersBoard, found: FoundItems) -> None:
    for side in range(2):
        found.add_all(side, _MAN, board.men(side))
        found.add_all(side, _KING, board.kings(side))


ITEMS = Items(
    kinds=("man", "king"),
    places=[str(square + 1) for square in range(32)],
    find=find_pieces,
    opposite=[relative_square(1, square) for square in range(32)],
    coordinates=[(row_of(square), column_of(square)) for square in range(32)],
    absent=[(_MAN, square) for square in range(32) if row_of(square) == 7],
)
