"""Pawn structure."""

from evallearn.features import Terms, feature
from evallearn.features.chess.basics import COMMON, EDGE_FILES, PAIRWISE, edge_file
from evallearn.games.chess import (
    PAWN,
    ChessBoard,
    adjacent_files,
    bit,
    contains,
    count,
    east,
    file_mask,
    file_of,
    fill_forward,
    first,
    forward,
    pawn_attacks,
    rank_of,
    relative_rank,
    squares,
    west,
)
from evallearn.native.bits import reverse_bytes

RANKS = tuple(f"rank {rank}" for rank in range(2, 8))
FILE_RANKS = ("none", *RANKS)
_WEAKNESSES = (
    "doubled",
    "isolated",
    "backward",
    "isolated on an open file",
    "backward on an open file",
)
_DOUBLED, _ISOLATED, _BACKWARD, _OPEN_ISOLATED, _OPEN_BACKWARD, _DEFENDED = range(6)
_ABREAST = _DEFENDED + len(RANKS)
_CHAINS = tuple(f"{kind} {rank}" for kind in ("defended", "abreast") for rank in RANKS)


def seen_by(side: int, pieces: int) -> int:
    """A set of squares, flipped top to bottom for Black."""
    return reverse_bytes(pieces) if side else pieces


def lowest_rank(pawns: int, file: int) -> int:
    """That of the lowest of these pawns on a file; 0 if there is none."""
    return rank_of(first(pawns & file_mask(file))) & 7


def rank_index(side: int, square: int) -> int:
    return relative_rank(side, square) - 1


@feature("chess", _WEAKNESSES + _CHAINS, depends_on="pawns", uses_scratch=False, sets=COMMON)
def pawn_structure(board: ChessBoard, side: int, terms: Terms) -> None:
    """Doubled, isolated and backward pawns; by rank, those defended by a pawn or beside one."""
    own, enemy = board.pieces(side, PAWN), board.pieces(1 - side, PAWN)
    beside = east(own) | west(own)
    supportable = fill_forward(side, beside)
    isolated = own & ~fill_forward(1 - side, supportable)
    held_back = forward(1 - side, pawn_attacks(1 - side, enemy) | enemy)
    backward = own & ~supportable & ~isolated & held_back
    unopposed = ~fill_forward(1 - side, enemy)
    terms.add(_DOUBLED, count(own & fill_forward(side, forward(side, own))))
    terms.add(_ISOLATED, count(isolated))
    terms.add(_BACKWARD, count(backward))
    terms.add(_OPEN_ISOLATED, count(isolated & unopposed))
    terms.add(_OPEN_BACKWARD, count(backward & unopposed))
    for square in squares(own & pawn_attacks(side, own)):
        terms.add(_DEFENDED + rank_index(side, square))
    for square in squares(own & beside):
        terms.add(_ABREAST + rank_index(side, square))


@feature(
    "chess", RANKS, EDGE_FILES, ("with enemy", "with own"), ("outside", "on its file", "inside"),
    RANKS, depends_on="pawns", uses_scratch=False, sets=(*PAIRWISE, "large"),
)  # fmt: skip
def pawn_pairs(board: ChessBoard, side: int, terms: Terms) -> None:
    """Each pawn together with each other pawn on its file, or on the next."""
    for square in squares(board.pieces(side, PAWN)):
        file, rank = file_of(square), rank_index(side, square)
        near = board.by_kind[PAWN] & (file_mask(file) | adjacent_files(file)) & ~bit(square)
        for other in squares(near):
            inward = file_of(other) - file if file < 4 else file - file_of(other)
            is_own = contains(board.all_pieces(side), other)
            terms.add((rank, edge_file(square), is_own, 1 + inward, rank_index(side, other)))
