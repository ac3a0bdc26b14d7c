"""Passed pawns."""

from evallearn.features import Terms, feature
from evallearn.features.chess.basics import COMMON, LARGE, TURNS, counted, officers
from evallearn.features.chess.pawns import FILE_RANKS, RANKS, rank_index, seen_by
from evallearn.games.chess import (
    BISHOP,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    ChessBoard,
    bit,
    contains,
    count,
    distance,
    east,
    file_of,
    fill_forward,
    first,
    forward,
    last,
    pawn_attacks,
    rank_of,
    squares,
    west,
)

_PASSER_KINDS = ("passed", "connected", "on the edge", "candidate")


@feature("chess", _PASSER_KINDS, RANKS, depends_on="pawns", uses_scratch=False, sets=COMMON)
def passed_pawns(board: ChessBoard, side: int, terms: Terms) -> None:
    """Passed pawns by rank, and the connected pawns on open files that may become passed."""
    own, passed = board.pieces(side, PAWN), board.passed_pawns(side)
    connected = own & (pawn_attacks(side, own) | east(own) | west(own))
    for square in squares(passed):
        rank = rank_index(side, square)
        terms.add(rank)
        terms.add(6 + rank, connected & bit(square) != 0)
        terms.add(12 + rank, file_of(square) == 0 or file_of(square) == 7)
    opposed = fill_forward(1 - side, board.pieces(1 - side, PAWN))
    for square in squares(connected & ~passed & ~opposed):
        terms.add(18 + rank_index(side, square))


@feature(
    "chess", ("own king", "enemy king"), RANKS, 8,
    depends_on="pawns_and_kings", uses_scratch=False, sets=COMMON,
)  # fmt: skip
def passer_king_distance(board: ChessBoard, side: int, terms: Terms) -> None:
    """How far each king is from the square in front of a passed pawn."""
    for stop in squares(forward(side, board.passed_pawns(side))):
        row = 8 * (rank_index(side, stop) - 1)
        terms.add(row + distance(stop, board.king(side)))
        terms.add(48 + row + distance(stop, board.king(1 - side)))


def _queening_distance(board: ChessBoard, side: int, path: int) -> int:
    """How far the enemy king is from the last square of a pawn's path."""
    return distance(board.king(1 - side), first(path & ~forward(1 - side, path)))


_PATHS = ("blockaded", "safe step", "free path", "escorted", "rook behind", "outruns the king")


@feature("chess", _PATHS, RANKS, sets=COMMON)
def passer_path(board: ChessBoard, side: int, terms: Terms) -> None:
    """What helps or stops a passed pawn, by rank."""
    enemies = board.all_pieces(1 - side)
    unsafe = board.all_attacks(1 - side) | board.occupied()
    only_king_defends = officers(board, 1 - side) == 0
    for square in squares(board.passed_pawns(side)):
        rank, stop = rank_index(side, square), forward(side, bit(square))
        path = fill_forward(side, stop)
        terms.add(rank, stop & enemies != 0)
        terms.add(6 + rank, stop & unsafe == 0)
        terms.add(12 + rank, path & unsafe == 0)
        terms.add(18 + rank, stop & board.all_attacks(side) != 0)
        terms.add(24 + rank, fill_forward(1 - side, bit(square)) & board.pieces(side, ROOK) != 0)
        if only_king_defends:
            head_start = _queening_distance(board, side, path) - (board.side != side)
            terms.add(30 + rank, min(count(path), 5) < head_start)


def _flag(name: str) -> tuple[str, str]:
    return f"not {name}", name


_QUEENLESS = ("king", "minor", "rook", "rook and minor")
_DEFENDERS = (*_QUEENLESS, *(f"queen and {others}" for others in _QUEENLESS))


@feature(
    "chess", RANKS, _flag("blocked"), _flag("stopped"), _flag("escorted"), _flag("defended"),
    tuple(f"against {pieces}" for pieces in _DEFENDERS), sets=LARGE,
)  # fmt: skip
def passer_prospects(board: ChessBoard, side: int, terms: Terms) -> None:
    """Each passed pawn by who holds its square and the next, and by the pieces against it."""
    enemy, own_attacks = 1 - side, board.all_attacks(side)
    defenders = int(board.pieces(enemy, KNIGHT) | board.pieces(enemy, BISHOP) != 0)
    defenders += 2 * (board.pieces(enemy, ROOK) != 0) + 4 * (board.pieces(enemy, QUEEN) != 0)
    for square in squares(board.passed_pawns(side)):
        stop = first(forward(side, bit(square)))
        terms.add((
            rank_index(side, square), contains(board.occupied(), stop),
            contains(board.all_attacks(enemy), stop), contains(own_attacks, stop),
            contains(own_attacks, square), defenders,
        ))  # fmt: skip


@feature(
    "chess", TURNS, RANKS, counted("barred squares", 3), _flag("barred next"), _flag("attacked"),
    _flag("watched"), _flag("outrunning the king"), counted("enemy pieces", 2), sets=LARGE,
)  # fmt: skip
def passer_run(board: ChessBoard, side: int, terms: Terms) -> None:
    """Each passed pawn by the turn, and by what the enemy holds of its whole way to promotion."""
    enemy, attacked = 1 - side, board.all_attacks(1 - side)
    barred = board.all_pieces(enemy) | attacked & ~board.all_attacks(side)
    for square in squares(board.passed_pawns(side)):
        stop = forward(side, bit(square))
        path = fill_forward(side, stop)
        terms.add((
            int(board.side == side), rank_index(side, square), min(count(path & barred), 3),
            int(stop & barred != 0), contains(attacked, square), int(path & attacked != 0),
            int(count(path) < _queening_distance(board, side, path)),
            min(count(officers(board, enemy)), 2),
        ))  # fmt: skip


def _leading_rank(board: ChessBoard, side: int) -> int:
    return rank_of(last(seen_by(side, board.passed_pawns(side)) | 1))


_RACING_PHASE = 4


@feature(
    "chess", tuple(f"own {rank}" for rank in FILE_RANKS),
    tuple(f"enemy {rank}" for rank in FILE_RANKS), TURNS, ("many pieces", "few pieces"),
    counted("passed", 3), uses_scratch=False, sets=LARGE,
)  # fmt: skip
def passer_race(board: ChessBoard, side: int, terms: Terms) -> None:
    """The two sides' leading passed pawns, by the turn and by how many a side has."""
    terms.add((
        _leading_rank(board, side), _leading_rank(board, 1 - side), int(board.side == side),
        int(board.phase <= _RACING_PHASE), min(count(board.passed_pawns(side)), 3),
    ))  # fmt: skip
