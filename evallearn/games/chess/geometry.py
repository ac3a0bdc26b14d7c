"""Squares, sets of squares and piece attacks. Square 0 is a1, 7 is h1 and 63 is h8."""

import numpy as np
from numpy.typing import NDArray

from evallearn.native import Table
from evallearn.native.bits import multiply, shift_left, shift_right, signed

WHITE, BLACK = 0, 1
PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING, NO_PIECE = range(7)
PIECE_NAMES = ("pawn", "knight", "bishop", "rook", "queen", "king")
PIECE_LETTERS = "pnbrqk"
SQUARE_NAMES = tuple(file + rank for rank in "12345678" for file in "abcdefgh")

FILE_A = 0x0101010101010101
FILE_B = FILE_A << 1
FILE_H = signed(FILE_A << 7)
BACK_RANKS = signed(0xFF000000000000FF)
DARK_SQUARES = signed(0xAA55AA55AA55AA55)
CENTRE = 0x0000001818000000


def file_of(square: int) -> int:
    """0 for the a-file, to 7."""
    return square & 7


def rank_of(square: int) -> int:
    """0 for White's back rank, to 7."""
    return square >> 3


def relative_square(side: int, square: int) -> int:
    """The square as `side` sees it: flipped top to bottom for Black."""
    return square ^ 56 * side


def relative_rank(side: int, square: int) -> int:
    """0 for the back rank of `side`, to 7."""
    return rank_of(square) ^ 7 * side


def file_mask(file: int) -> int:
    return shift_left(FILE_A, file)


def rank_mask(rank: int) -> int:
    return shift_left(0xFF, 8 * rank)


def relative_rank_mask(side: int, rank: int) -> int:
    """A rank counted from the back rank of `side`, which is 0."""
    return rank_mask(rank ^ 7 * side)


def adjacent_files(file: int) -> int:
    return east(file_mask(file)) | west(file_mask(file))


def distance(one: int, other: int) -> int:
    """How many king moves apart two squares are."""
    return max(abs(file_of(one) - file_of(other)), abs(rank_of(one) - rank_of(other)))


def east(squares: int) -> int:
    """Each square moved one file toward h."""
    return shift_left(squares & ~FILE_H, 1)


def west(squares: int) -> int:
    """Each square moved one file toward a."""
    return shift_right(squares & ~FILE_A, 1)


def _advance(side: int, squares: int, ranks: int) -> int:
    return shift_left(squares, 8 * ranks) if side == WHITE else shift_right(squares, 8 * ranks)


def forward(side: int, squares: int) -> int:
    """Each square moved one rank in the direction that the pawns of `side` go."""
    return _advance(side, squares, 1)


def fill_forward(side: int, squares: int) -> int:
    """The squares, and all those in front of them."""
    squares |= _advance(side, squares, 1)
    squares |= _advance(side, squares, 2)
    return squares | _advance(side, squares, 4)


def pawn_attacks(side: int, pawns: int) -> int:
    """The squares that a set of pawns attack."""
    return forward(side, east(pawns) | west(pawns))


def _reach(
    steps: list[tuple[int, int]], most: int, occupied: NDArray[np.uint64]
) -> NDArray[np.int64]:
    """For each square (a row of `occupied`), where up to `most` equal steps can land."""
    files, ranks = np.arange(64)[:, None] % 8, np.arange(64)[:, None] // 8
    reached = np.zeros_like(occupied)
    for file_step, rank_step in steps:
        clear = np.ones(occupied.shape, bool)
        for count in range(1, most + 1):
            file, rank = files + count * file_step, ranks + count * rank_step
            on_board = (file >= 0) & (file < 8) & (rank >= 0) & (rank < 8)
            target = on_board.astype(np.uint64) << ((8 * rank + file) % 64).astype(np.uint64)
            reached |= target * clear
            clear &= occupied & target == 0
    return reached.view(np.int64)


_EMPTY = np.zeros((64, 1), np.uint64)
_RANK, _FILE = [(1, 0), (-1, 0)], [(0, 1), (0, -1)]
_DIAGONAL, _ANTIDIAGONAL = [(1, 1), (-1, -1)], [(1, -1), (-1, 1)]
_JUMPS = [(x, y) for x in (-2, -1, 1, 2) for y in (-2, -1, 1, 2) if abs(x) != abs(y)]
_KNIGHT = Table("chess.knight", _reach(_JUMPS, 1, _EMPTY))
_KING = Table("chess.king", _reach(_RANK + _FILE + _DIAGONAL + _ANTIDIAGONAL, 1, _EMPTY))

# Sliders use kindergarten bitboards: one multiplication gathers the six inner squares of a line
# into an index. The tables are small enough to stay in cache, and need no special instruction.
_GATHER_FILE = 0x0004081020408000  # takes a2..a7 to the top six bits, in order
_INNER = np.arange(64, dtype=np.uint64)
_FILES_OCCUPIED = np.tile(_INNER * np.uint64(FILE_B), (64, 1))
_RANKS_OCCUPIED = np.tile(
    sum((_INNER >> np.uint64(rank) & 1) * np.uint64(0xFF00 << 8 * rank) for rank in range(6)),
    (64, 1),
)
_ALONG_RANK = Table("chess.along_rank", _reach(_RANK, 7, _FILES_OCCUPIED))
_ALONG_FILE = Table("chess.along_file", _reach(_FILE, 7, _RANKS_OCCUPIED))
_ALONG_DIAGONAL = Table("chess.along_diagonal", _reach(_DIAGONAL, 7, _FILES_OCCUPIED))
_ALONG_ANTIDIAGONAL = Table("chess.along_antidiagonal", _reach(_ANTIDIAGONAL, 7, _FILES_OCCUPIED))
_DIAGONAL_MASK = Table("chess.diagonal", _reach(_DIAGONAL, 7, _EMPTY))
_ANTIDIAGONAL_MASK = Table("chess.antidiagonal", _reach(_ANTIDIAGONAL, 7, _EMPTY))


def _pair_tables() -> tuple[Table, Table]:
    """For two squares on a line: the squares between them, and the whole line."""
    bits = np.uint64(1) << _INNER
    blocked_by_other = np.tile(bits, (64, 1))
    gaps, lines = np.zeros((2, 64, 64), np.int64)
    for steps in (_RANK, _FILE, _DIAGONAL, _ANTIDIAGONAL):
        reach = _reach(steps, 7, blocked_by_other)
        aligned = reach & bits.view(np.int64) != 0
        gaps |= (reach & reach.T) * aligned
        lines |= (reach | reach.T) * aligned
    return Table("chess.between", gaps), Table("chess.line", lines)


_BETWEEN, _LINE = _pair_tables()


def knight_attacks(square: int) -> int:
    return _KNIGHT[square]


def king_attacks(square: int) -> int:
    return _KING[square]


def bishop_attacks(square: int, occupied: int) -> int:
    """Where a bishop reaches, up to and including the first occupied square of each ray."""
    diagonal = shift_right(multiply(occupied & _DIAGONAL_MASK[square], FILE_B), 58)
    antidiagonal = shift_right(multiply(occupied & _ANTIDIAGONAL_MASK[square], FILE_B), 58)
    return _ALONG_DIAGONAL[64 * square + diagonal] | _ALONG_ANTIDIAGONAL[64 * square + antidiagonal]


def rook_attacks(square: int, occupied: int) -> int:
    """Where a rook reaches, up to and including the first occupied square of each ray."""
    rank = shift_right(occupied, (square & 56) + 1) & 63
    file = shift_right(multiply(shift_right(occupied, file_of(square)) & FILE_A, _GATHER_FILE), 58)
    return _ALONG_RANK[64 * square + rank] | _ALONG_FILE[64 * square + file]


def queen_attacks(square: int, occupied: int) -> int:
    """Where a queen reaches, up to and including the first occupied square of each ray."""
    return bishop_attacks(square, occupied) | rook_attacks(square, occupied)


def between(one: int, other: int) -> int:
    """The squares strictly between two on a line; none if they are not on one."""
    return _BETWEEN[64 * one + other]


def line_through(one: int, other: int) -> int:
    return _LINE[64 * one + other]
