"""Material, squares and the turn."""

from evallearn.features import Terms, feature
from evallearn.games.chess import (
    BISHOP,
    DARK_SQUARES,
    KING,
    KNIGHT,
    PAWN,
    PIECE_NAMES,
    SQUARE_NAMES,
    ChessBoard,
    count,
    file_of,
    relative_square,
    squares,
)

COMMON = ("default", "rich")
LARGE = (*COMMON, "large")
LARGE_SCALE = (*LARGE, "scales")
PAIRWISE = (*COMMON, "pairwise")  # these must work on a board of any one or two pieces
OFFICERS = PIECE_NAMES[KNIGHT:KING]
EDGE_FILES = ("a/h", "b/g", "c/f", "d/e")
TURNS = ("waiting", "to move")


def counted(name: str, most: int) -> tuple[str, ...]:
    """The names of an axis that counts something."""
    return tuple(f"{number} {name}" for number in range(most + 1))


def edge_file(square: int) -> int:
    """An index of `EDGE_FILES`."""
    return min(file_of(square), 7 - file_of(square))


def officers(board: ChessBoard, side: int) -> int:
    return board.all_pieces(side) & ~(board.by_kind[PAWN] | board.by_kind[KING])


@feature(
    "chess",
    PIECE_NAMES[:KING],
    uses_scratch=False,
    sets=PAIRWISE,
    textbook=(100, 300, 300, 500, 900),
)
def material(board: ChessBoard, side: int, terms: Terms) -> None:
    """The number of pieces of each kind."""
    for kind in range(KING):
        terms.add(kind, count(board.pieces(side, kind)))


@feature("chess", PIECE_NAMES, SQUARE_NAMES, uses_scratch=False, sets=PAIRWISE)
def piece_square(board: ChessBoard, side: int, terms: Terms) -> None:
    """Each piece on its square, as White sees the board; Black's ranks are flipped."""
    for square in squares(board.all_pieces(side)):
        terms.add(64 * board.kind_at(square) + relative_square(side, square))


@feature("chess", uses_scratch=False, sets=COMMON)
def tempo(board: ChessBoard, side: int) -> bool:
    """Having the move."""
    return board.side == side


@feature("chess", uses_scratch=False, needs_forcing_rows=True)
def in_check(board: ChessBoard, side: int) -> bool:
    """Being in check. Choosing it keeps such positions in training."""
    return board.in_check(side)


@feature("chess", uses_scratch=False, sets=COMMON)
def bishop_pair(board: ChessBoard, side: int) -> bool:
    """Having bishops on both colours."""
    bishops = board.pieces(side, BISHOP)
    return bishops & DARK_SQUARES != 0 and bishops & ~DARK_SQUARES != 0


@feature("chess", OFFICERS, ("own pawns", "enemy pawns", "twin"), uses_scratch=False, sets=COMMON)
def imbalance(board: ChessBoard, side: int, terms: Terms) -> None:
    """How a piece's worth changes with each pawn beyond five, and with a second of its kind."""
    own_pawns = count(board.pieces(side, PAWN)) - 5
    enemy_pawns = count(board.pieces(1 - side, PAWN)) - 5
    for kind in range(KNIGHT, KING):
        number, row = count(board.pieces(side, kind)), 3 * (kind - KNIGHT)
        terms.add(row, number * own_pawns)
        terms.add(row + 1, number * enemy_pawns)
        terms.add(row + 2, number > 1)
