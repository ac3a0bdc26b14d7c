"""Endings that material misjudges: terms that add to the score, and terms that scale it."""

import itertools

from evallearn.features import Terms, feature
from evallearn.features.chess.basics import COMMON, LARGE_SCALE, counted
from evallearn.games.chess import (
    BISHOP,
    DARK_SQUARES,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    ChessBoard,
    count,
    distance,
    file_mask,
    file_of,
    fill_forward,
    first,
    forward,
    last,
    rank_mask,
    rank_of,
    relative_square,
    several,
)

_ENDGAME_PHASE = 12
_DRAWISH = (
    *(f"no pawns, {lead} ahead" for lead in range(1, 6)),
    "no pawns, cannot mate",
    "pawns against a piece that cannot mate",
    "one pawn, no piece ahead",
    "opposite bishops alone",
    "opposite bishops with pieces",
    "rook ending",
    "queen ending",
    "pawn ending",
    "one wing",
    "rook pawn, king in the corner",
)
(
    _CANNOT_MATE, _HARMLESS_PIECE, _ONE_PAWN, _PURE_OPPOSITE, _MIXED_OPPOSITE, _ROOKS, _QUEENS,
    _PAWNS, _ONE_WING, _ROOK_PAWN,
) = range(5, len(_DRAWISH))  # fmt: skip
_QUEENSIDE = 0x0F0F0F0F0F0F0F0F


def _piece_points(board: ChessBoard, side: int) -> int:
    minors = count(board.pieces(side, KNIGHT) | board.pieces(side, BISHOP))
    return 3 * minors + 5 * count(board.pieces(side, ROOK)) + 9 * count(board.pieces(side, QUEEN))


def _opposite_bishops(board: ChessBoard) -> bool:
    bishops = board.by_kind[BISHOP]
    one_each = count(board.pieces(0, BISHOP)) == 1 and count(bishops) == 2
    return one_each and count(bishops & DARK_SQUARES) == 1


def _cornered_rook_pawn(board: ChessBoard, side: int, points: int) -> bool:
    """All pawns are on one rook's file, whose corner the enemy king holds against any bishop."""
    pawns, bishops = board.pieces(side, PAWN), board.pieces(side, BISHOP)
    file = 0 if pawns & file_mask(0) else 7
    if pawns & ~file_mask(file) or points != 3 * count(bishops):
        return False
    corner = relative_square(side, 56 + file)
    colour = ~DARK_SQUARES if (file + rank_of(corner)) & 1 else DARK_SQUARES
    return bishops & colour == 0 and distance(board.king(1 - side), corner) <= 1


@feature("chess", _DRAWISH, uses_scratch=False, sets=COMMON)
def drawish(board: ChessBoard, side: int, terms: Terms) -> None:
    """For the side that is ahead, its lead in each kind of ending that is hard or easy to win."""
    if board.phase > _ENDGAME_PHASE:
        return
    points, enemy_points = _piece_points(board, side), _piece_points(board, 1 - side)
    pawns, enemy_pawns = count(board.pieces(side, PAWN)), count(board.pieces(1 - side, PAWN))
    lead = points + pawns - enemy_points - enemy_pawns
    if pawns == 0:
        knights = count(board.pieces(side, KNIGHT))
        if points == 3 or (points == 6 and knights == 2):
            terms.add(_CANNOT_MATE, max(lead, 0))
            terms.add(_HARMLESS_PIECE, enemy_pawns > 0)
        elif lead > 0 and points - enemy_points <= 5 and enemy_points > 0:
            terms.add(points - enemy_points - 1, lead)
        return
    if lead <= 0:
        return
    officers = board.occupied() & ~(board.by_kind[PAWN] | board.by_kind[KING])
    if _opposite_bishops(board):
        terms.add(_PURE_OPPOSITE if officers == board.by_kind[BISHOP] else _MIXED_OPPOSITE, lead)
    if points == enemy_points:
        terms.add(_ONE_PAWN, pawns == 1 and points > 0)
        terms.add(_ROOKS, lead * (points == 5))
        terms.add(_QUEENS, lead * (points == 9 and board.by_kind[QUEEN] != 0))
        terms.add(_PAWNS, lead * (points == 0))
        all_pawns = board.by_kind[PAWN]
        terms.add(_ONE_WING, lead * (all_pawns & _QUEENSIDE == 0 or all_pawns & ~_QUEENSIDE == 0))
    terms.add(_ROOK_PAWN, lead * _cornered_rook_pawn(board, side, points))


_MATING = ("winning", "king from the centre", "kings apart", "king toward the bishop's corners")


@feature("chess", _MATING, uses_scratch=False, sets=COMMON)
def bare_king(board: ChessBoard, side: int, terms: Terms) -> None:
    """With a rook's worth of pieces more than an enemy with no pawns: the drive to mate."""
    if board.pieces(1 - side, PAWN) or _piece_points(board, 1 - side) > 5:
        return
    points = _piece_points(board, side)
    if points - _piece_points(board, 1 - side) < 4:
        return
    own, enemy = board.king(side), board.king(1 - side)
    file, rank = file_of(enemy), rank_of(enemy)
    terms.add(0)
    terms.add(1, max(3 - file, file - 4) + max(3 - rank, rank - 4))
    terms.add(2, abs(file - file_of(own)) + abs(rank - rank_of(own)))
    bishops = board.pieces(side, BISHOP)
    if points == 6 and bishops and not several(bishops):
        terms.add(3, abs(7 - file - rank) if bishops & DARK_SQUARES else abs(file - rank))


_FEW_PAWNS = 6


@feature("chess", _FEW_PAWNS, uses_scratch=False, sets="scales", scales=True)
def scale_by_pawns(board: ChessBoard, side: int, terms: Terms) -> None:
    """Scales the score by the pawns that the side ahead has left, if they are five or fewer."""
    pawns = count(board.pieces(side, PAWN))
    if pawns < _FEW_PAWNS:
        terms.add(pawns)


_BISHOP_ENDINGS = (
    "alone",
    "with one more piece each",
    "with others",
    "alone, for each passed pawn",
)


@feature("chess", _BISHOP_ENDINGS, uses_scratch=False, sets=LARGE_SCALE, scales=True)
def scale_opposite_bishops(board: ChessBoard, side: int, terms: Terms) -> None:
    """Scales the score when each side has one bishop, and their colours differ."""
    if not _opposite_bishops(board):
        return
    others = board.by_kind[KNIGHT] | board.by_kind[ROOK] | board.by_kind[QUEEN]
    if others == 0:
        terms.add(0)
        terms.add(3, count(board.passed_pawns(side)))
    else:
        one_each = count(others) == 2 and count(others & board.all_pieces(side)) == 1
        terms.add(1 if one_each else 2)


_PAWNLESS = ("cannot mate", "level or behind", "1 or 2 ahead", "3 ahead", "4 or more ahead")


@feature("chess", _PAWNLESS, uses_scratch=False, sets="scales", scales=True)
def scale_pawnless(board: ChessBoard, side: int, terms: Terms) -> None:
    """Scales the score when the side ahead has no pawn, by its lead in pieces."""
    if board.pieces(side, PAWN):
        return
    points = _piece_points(board, side)
    edge = points - _piece_points(board, 1 - side)
    if points <= 3 or (points == 6 and count(board.pieces(side, KNIGHT)) == 2):
        terms.add(0)
    else:
        terms.add(1 + (edge > 0) + (edge > 2) + (edge > 3))


_FLANK_ENDINGS = ("pawns alone", "minor pieces", "rooks", "queens")


@feature("chess", _FLANK_ENDINGS, uses_scratch=False, sets="scales", scales=True)
def scale_one_flank(board: ChessBoard, side: int, terms: Terms) -> None:
    """Scales the score when all pawns are on one flank and the side ahead has no extra piece, by
    the heaviest piece on the board."""
    pawns = board.by_kind[PAWN]
    if (pawns & _QUEENSIDE and pawns & ~_QUEENSIDE) or not board.pieces(side, PAWN):
        return
    if _piece_points(board, side) - _piece_points(board, 1 - side) < 3:
        minors = board.by_kind[KNIGHT] | board.by_kind[BISHOP]
        terms.add(3 if board.by_kind[QUEEN] else 2 if board.by_kind[ROOK] else int(minors != 0))


_FIRST_LATE_PHASE, _WHOLLY_LATE_PHASE = 16, 8


def _lateness(board: ChessBoard) -> float:
    """From 0 in the middlegame to 1 in an ending, with no jump for the search to chase.

    A table that scaled every position would only trade places with the other weights.
    """
    share = (_FIRST_LATE_PHASE - board.phase) / (_FIRST_LATE_PHASE - _WHOLLY_LATE_PHASE)
    return min(max(share, 0.0), 1.0)


_ARMIES = tuple(
    "Q" * queens + "R" * rooks + "B" * bishops + "N" * knights or "king"
    for queens, rooks, bishops, knights in itertools.product(range(2), *[range(3)] * 3)
)


def _army(board: ChessBoard, side: int) -> int:
    army = 3 * (board.pieces(side, QUEEN) != 0) + min(count(board.pieces(side, ROOK)), 2)
    army = 3 * army + min(count(board.pieces(side, BISHOP)), 2)
    return 3 * army + min(count(board.pieces(side, KNIGHT)), 2)


@feature(
    "chess", _ARMIES, tuple(f"against {army}" for army in _ARMIES),
    uses_scratch=False, sets=LARGE_SCALE, scales=True,
)  # fmt: skip
def scale_armies(board: ChessBoard, side: int, terms: Terms) -> None:
    """Scales an ending by the officers of the side ahead, together with those of the other."""
    if _lateness(board):
        terms.add((_army(board, side), _army(board, 1 - side)), _lateness(board))


@feature(
    "chess", counted("pawns", 8), counted("enemy pawns", 8),
    ("behind", "level", "1 to 3 ahead", "4 or more ahead"),
    uses_scratch=False, sets=LARGE_SCALE, scales=True,
)  # fmt: skip
def scale_pawn_counts(board: ChessBoard, side: int, terms: Terms) -> None:
    """Scales an ending by both sides' pawns, and by the lead in pieces of the side ahead."""
    if not _lateness(board):
        return
    edge = _piece_points(board, side) - _piece_points(board, 1 - side)
    own, enemy = count(board.pieces(side, PAWN)), count(board.pieces(1 - side, PAWN))
    terms.add((min(own, 8), min(enemy, 8), (edge >= 0) + (edge > 0) + (edge > 3)), _lateness(board))


@feature(
    "chess", ("locked pairs", "files spanned", "passed"), 9,
    uses_scratch=False, sets=LARGE_SCALE, scales=True,
)  # fmt: skip
def scale_pawn_shape(board: ChessBoard, side: int, terms: Terms) -> None:
    """Scales an ending by how locked the pawns are, how far they spread, and the passed ones."""
    if not _lateness(board):
        return
    locked = forward(side, board.pieces(side, PAWN)) & board.pieces(1 - side, PAWN)
    files = fill_forward(1, board.by_kind[PAWN]) & rank_mask(0)
    terms.add((0, min(count(locked), 8)), _lateness(board))
    terms.add((1, max(last(files) - first(files) + 1, 0)), _lateness(board))
    terms.add((2, count(board.passed_pawns(side))), _lateness(board))
