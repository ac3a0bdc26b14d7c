"""Chess, and the vocabulary of its features.

It departs from the FIDE laws in two ways: threefold repetition and the fifty-move rule end the
game without a claim, and the only dead positions known are those of insufficient material.
"""

from evallearn.games.chess.board import ChessBoard
from evallearn.games.chess.game import Chess
from evallearn.games.chess.geometry import (
    BISHOP,
    BLACK,
    CENTRE,
    DARK_SQUARES,
    KING,
    KNIGHT,
    PAWN,
    PIECE_NAMES,
    QUEEN,
    ROOK,
    SQUARE_NAMES,
    WHITE,
    adjacent_files,
    between,
    bishop_attacks,
    distance,
    east,
    file_mask,
    file_of,
    fill_forward,
    forward,
    king_attacks,
    knight_attacks,
    pawn_attacks,
    queen_attacks,
    rank_mask,
    rank_of,
    relative_rank,
    relative_rank_mask,
    relative_square,
    rook_attacks,
    west,
)
from evallearn.native.bits import bit, contains, count, first, last, several, squares

__all__ = [
    "BISHOP", "BLACK", "CENTRE", "DARK_SQUARES", "KING", "KNIGHT", "PAWN", "PIECE_NAMES", "QUEEN",
    "ROOK", "SQUARE_NAMES", "WHITE", "Chess", "ChessBoard", "adjacent_files", "between",
    "bishop_attacks", "bit", "contains", "count", "distance", "east", "file_mask", "file_of",
    "fill_forward", "first", "forward", "king_attacks", "knight_attacks", "last", "pawn_attacks",
    "queen_attacks", "rank_mask", "rank_of", "relative_rank", "relative_rank_mask",
    "relative_square", "rook_attacks", "several", "squares", "west",
]  # fmt: skip
