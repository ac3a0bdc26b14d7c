"""Each officer in its surroundings: the pawns of its file, its cover, and its safe moves."""

from evallearn.features import Terms, feature
from evallearn.features.chess.basics import EDGE_FILES, LARGE, OFFICERS, edge_file, officers
from evallearn.features.chess.pawns import FILE_RANKS, lowest_rank, seen_by
from evallearn.games.chess import (
    BISHOP,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    ChessBoard,
    contains,
    count,
    file_of,
    fill_forward,
    relative_rank,
    squares,
)

_ALL_RANKS = tuple(f"rank {rank}" for rank in range(1, 9))
_OWN_PAWN = tuple(f"own pawn {rank}" for rank in FILE_RANKS)
_ENEMY_PAWN = tuple(f"enemy pawn {rank}" for rank in FILE_RANKS)


@feature("chess", OFFICERS, _ALL_RANKS, _OWN_PAWN, _ENEMY_PAWN, uses_scratch=False, sets=LARGE)
def officer_files(board: ChessBoard, side: int, terms: Terms) -> None:
    """Each piece by its rank, and by the ranks of the two sides' pawns on its file."""
    own = seen_by(side, board.pieces(side, PAWN))
    enemy = seen_by(side, board.pieces(1 - side, PAWN))
    for square in squares(officers(board, side)):
        kind, file = board.kind_at(square) - KNIGHT, file_of(square)
        rank = relative_rank(side, square)
        terms.add((kind, rank, lowest_rank(own, file), lowest_rank(enemy, file)))


@feature(
    "chess", OFFICERS, _ALL_RANKS, EDGE_FILES, ("loose", "defended", "defended by a pawn"),
    ("beyond pawns", "open to pawns"), ("unattacked", "attacked"), sets=LARGE,
)  # fmt: skip
def officer_cover(board: ChessBoard, side: int, terms: Terms) -> None:
    """Each piece by its square, its defence, whether a pawn may yet chase it, and any attack."""
    open_to_pawns = fill_forward(1 - side, board.attacks(1 - side, PAWN))
    for square in squares(officers(board, side)):
        kind, file = board.kind_at(square) - KNIGHT, edge_file(square)
        defence = contains(board.all_attacks(side), square)
        defence += contains(board.attacks(side, PAWN), square)
        chased = contains(open_to_pawns, square)
        attacked = contains(board.all_attacks(1 - side), square)
        terms.add((kind, relative_rank(side, square), file, defence, chased, attacked))


_MOST_SAFE_MOVES = 15


@feature(
    "chess", OFFICERS, ("back rank", "own half", "enemy half"), _MOST_SAFE_MOVES + 1, sets=LARGE
)
def safe_mobility(board: ChessBoard, side: int, terms: Terms) -> None:
    """Each piece by how far it has come, and by its moves to squares where it would not be lost."""
    enemy = 1 - side
    unsafe = board.all_pieces(side) | board.attacks(enemy, PAWN)
    unsafe |= board.all_attacks(enemy) & ~board.double_attacks(side)
    for_rooks = unsafe | board.attacks(enemy, KNIGHT) | board.attacks(enemy, BISHOP)
    for_queens = for_rooks | board.attacks(enemy, ROOK)
    for square in squares(officers(board, side)):
        kind, rank = board.kind_at(square), relative_rank(side, square)
        barred = for_queens if kind == QUEEN else for_rooks if kind == ROOK else unsafe
        moves = min(count(board.attacked_from[square] & ~barred), _MOST_SAFE_MOVES)
        terms.add((kind - KNIGHT, (rank > 0) + (rank > 3), moves))
