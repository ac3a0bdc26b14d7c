"""Pawn structure and passed pawns."""

from evallearn.features import Terms, feature
from evallearn.games.chess import (
    KING,
    PAWN,
    ROOK,
    ChessBoard,
    bit,
    count,
    distance,
    east,
    file_of,
    fill_forward,
    first,
    forward,
    pawn_attacks,
    relative_rank,
    squares,
    west,
)

RANKS = tuple(f"rank {rank}" for rank in range(2, 8))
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


def _rank_index(side: int, square: int) -> int:
    return relative_rank(side, square) - 1


@feature("chess", _WEAKNESSES + _CHAINS, depends_on="pawns", uses_scratch=False, sets="default")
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
        terms.add(_DEFENDED + _rank_index(side, square))
    for square in squares(own & beside):
        terms.add(_ABREAST + _rank_index(side, square))


_PASSER_KINDS = ("passed", "connected", "on the edge", "candidate")


@feature("chess", _PASSER_KINDS, RANKS, depends_on="pawns", uses_scratch=False, sets="default")
def passed_pawns(board: ChessBoard, side: int, terms: Terms) -> None:
    """Passed pawns by rank, and the connected pawns on open files that may become passed."""
    own, passed = board.pieces(side, PAWN), board.passed_pawns(side)
    connected = own & (pawn_attacks(side, own) | east(own) | west(own))
    for square in squares(passed):
        rank = _rank_index(side, square)
        terms.add(rank)
        terms.add(6 + rank, connected & bit(square) != 0)
        terms.add(12 + rank, file_of(square) == 0 or file_of(square) == 7)
    opposed = fill_forward(1 - side, board.pieces(1 - side, PAWN))
    for square in squares(connected & ~passed & ~opposed):
        terms.add(18 + _rank_index(side, square))


@feature(
    "chess", ("own king", "enemy king"), RANKS, 8,
    depends_on="pawns_and_kings", uses_scratch=False, sets="default",
)  # fmt: skip
def passer_king_distance(board: ChessBoard, side: int, terms: Terms) -> None:
    """How far each king is from the square in front of a passed pawn."""
    for stop in squares(forward(side, board.passed_pawns(side))):
        row = 8 * (_rank_index(side, stop) - 1)
        terms.add(row + distance(stop, board.king(side)))
        terms.add(48 + row + distance(stop, board.king(1 - side)))


_PATHS = ("blockaded", "safe step", "free path", "escorted", "rook behind", "outruns the king")


@feature("chess", _PATHS, RANKS, sets="default")
def passer_path(board: ChessBoard, side: int, terms: Terms) -> None:
    """What helps or stops a passed pawn, by rank."""
    enemies = board.all_pieces(1 - side)
    unsafe = board.all_attacks(1 - side) | board.occupied()
    only_king_defends = enemies & ~(board.by_kind[PAWN] | board.by_kind[KING]) == 0
    for square in squares(board.passed_pawns(side)):
        rank, stop = _rank_index(side, square), forward(side, bit(square))
        path = fill_forward(side, stop)
        terms.add(rank, stop & enemies != 0)
        terms.add(6 + rank, stop & unsafe == 0)
        terms.add(12 + rank, path & unsafe == 0)
        terms.add(18 + rank, stop & board.all_attacks(side) != 0)
        terms.add(24 + rank, fill_forward(1 - side, bit(square)) & board.pieces(side, ROOK) != 0)
        if only_king_defends:
            queening = first(path & ~forward(1 - side, path))
            head_start = distance(board.king(1 - side), queening) - (board.side != side)
            terms.add(30 + rank, min(count(path), 5) < head_start)
