"""The checks that a side could give next: what each would achieve, and how they unsettle a lead."""

from evallearn.features import Terms, feature
from evallearn.features.chess.basics import LARGE, LARGE_SCALE, OFFICERS, TURNS, counted
from evallearn.games.chess import (
    BISHOP,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    ChessBoard,
    between,
    bishop_attacks,
    contains,
    count,
    knight_attacks,
    rook_attacks,
    squares,
)
from evallearn.games.chess.board import piece_attacks


def weak_and_safe(board: ChessBoard, side: int) -> tuple[int, int]:
    """The attacked squares that the enemy barely holds, and those where a piece is not lost."""
    enemy = 1 - side
    undefended = ~board.all_attacks(enemy)
    barely_held = undefended | board.attacks(enemy, KING) | board.attacks(enemy, QUEEN)
    weak = board.all_attacks(side) & ~board.double_attacks(enemy) & barely_held
    return weak, undefended | weak & board.double_attacks(side)


def safe_check_squares(board: ChessBoard, side: int) -> tuple[int, int, int, int]:
    """Where a knight, a bishop, a rook and a queen of `side` could give check and not be lost."""
    king, occupied = board.king(1 - side), board.occupied()
    safe = weak_and_safe(board, side)[1] & ~board.all_pieces(side)
    diagonal, straight = bishop_attacks(king, occupied) & safe, rook_attacks(king, occupied) & safe
    return (
        knight_attacks(king) & safe & board.attacks(side, KNIGHT),
        diagonal & board.attacks(side, BISHOP),
        straight & board.attacks(side, ROOK),
        (diagonal | straight) & board.attacks(side, QUEEN),
    )


def flights(board: ChessBoard, side: int) -> int:
    """The squares around the king of `side` that its pieces leave free, and the enemy's too."""
    return board.attacks(side, KING) & ~board.all_pieces(side) & ~board.all_attacks(1 - side)


def _dearer_than(board: ChessBoard, kind: int) -> int:
    return board.straight_sliders() if kind < ROOK else board.by_kind[QUEEN] * (kind == ROOK)


@feature(
    "chess", TURNS, OFFICERS, ("alone", "forking a pawn", "forking a piece"),
    counted("flights", 3), ("in contact", "from afar", "blockable"), sets=LARGE,
)  # fmt: skip
def safe_checks(board: ChessBoard, side: int, terms: Terms) -> None:
    """Each safe check, by what else it would attack, and by the answers that it would leave."""
    enemy, king = 1 - side, board.king(1 - side)
    knights, bishops, rooks, queens = safe_check_squares(board, side)
    for square in squares(knights | bishops | rooks | queens):
        # Each of the three lesser kinds checks along lines of its own, so at most one does here.
        kind = QUEEN - contains(rooks, square) - 2 * contains(bishops, square)
        kind -= 3 * contains(knights, square)
        reach = piece_attacks(kind, square, board.occupied() ^ board.pieces(enemy, KING))
        prey = (~board.all_attacks(enemy) | _dearer_than(board, kind)) & ~board.by_kind[KING]
        forked, line = reach & prey & board.all_pieces(enemy), between(king, square)
        terms.add((
            int(board.side == side), kind - KNIGHT,
            int(forked != 0) + (forked & ~board.by_kind[PAWN] != 0),
            min(count(flights(board, enemy) & ~reach), 3),
            int(line != 0) + (line & board.double_attacks(enemy) != 0),
        ))  # fmt: skip


@feature(
    "chess", TURNS, ("no queen", "against a queen", "against a queen's check"),
    counted("safe checks", 2), ("boxed in", "some flights", "many flights"),
    counted("ring squares attacked", 2), sets=LARGE_SCALE, scales=True,
)  # fmt: skip
def scale_exposure(board: ChessBoard, side: int, terms: Terms) -> None:
    """Scales the score when the king of the side ahead is open to checks, or under attack."""
    knights, bishops, rooks, queens = safe_check_squares(board, 1 - side)
    checks = knights | bishops | rooks | queens
    attacked = board.attacks(side, KING) & board.all_attacks(1 - side)
    if checks | attacked:
        terms.add((
            int(board.side == side), int(board.pieces(1 - side, QUEEN) != 0) + (queens != 0),
            min(count(checks), 2), min(count(flights(board, side)), 4) // 2,
            min(count(attacked), 2),
        ))  # fmt: skip
