"""A chess position as items: pieces on squares."""

from evallearn.games.chess.board import ChessBoard, put_piece
from evallearn.games.chess.geometry import (
    KING,
    PAWN,
    PIECE_NAMES,
    SQUARE_NAMES,
    file_of,
    rank_of,
    relative_square,
)
from evallearn.games.items import FoundItems, Items


def find_pieces(board: ChessBoard, found: FoundItems) -> None:
    for side in range(2):
        for kind in range(KING + 1):
            found.add_all(side, kind, board.pieces(side, kind))


ITEMS = Items(
    kinds=PIECE_NAMES,
    places=SQUARE_NAMES,
    find=find_pieces,
    opposite=[relative_square(1, square) for square in range(64)],
    symmetries=[[square ^ 7 for square in range(64)]],  # left for right, castling aside
    coordinates=[(rank_of(square), file_of(square)) for square in range(64)],
    absent=[(PAWN, square) for square in range(64) if rank_of(square) in (0, 7)],
    put=put_piece,
)
