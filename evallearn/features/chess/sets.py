"""The sets of squares and the conditions of chess. Discovered features rely on what each means."""

import functools
from collections.abc import Callable

from evallearn.features.vocabulary import condition, square_set
from evallearn.games.chess import (
    BISHOP,
    CENTRE,
    DARK_SQUARES,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    ChessBoard,
    bishop_attacks,
    count,
    distance,
    east,
    file_mask,
    fill_forward,
    first,
    forward,
    king_attacks,
    knight_attacks,
    pawn_attacks,
    relative_rank_mask,
    rook_attacks,
    west,
)
from evallearn.native import Table
from evallearn.native.bits import signed

_Reader = Callable[[ChessBoard, int], int]

_plain_set = functools.partial(square_set, "chess", uses_scratch=False)
_attack_set = functools.partial(square_set, "chess")
_condition = condition("chess", uses_scratch=False)
_KIND, _ATTACKER = "the kind of our piece", "the kind of our attacker"
_FURTHEST = 6  # and beyond
_RINGS = Table(
    "chess.rings",
    [
        signed(sum(1 << x for x in range(64) if min(distance(centre, x), _FURTHEST) == steps))
        for steps in range(_FURTHEST + 1)
        for centre in range(64)
    ],
)


def _declare(declare: Callable[[_Reader], object], name: str, phrase: str, read: _Reader) -> None:
    read.__name__, read.__doc__ = name, phrase
    declare(read)


def _declare_kind(kind: int, name: str) -> None:
    _declare(
        _plain_set(table=_KIND), name, f"Our {name}.", lambda board, side: board.pieces(side, kind)
    )
    _declare(
        _attack_set(table=_ATTACKER), f"attacked_by_{name}", f"Attacked by our {name}.",
        lambda board, side: board.attacks(side, kind),
    )  # fmt: skip


def _declare_rank(rank: int) -> None:
    _declare(
        _plain_set(table="our rank"), f"rank_{rank + 1}", f"On our rank {rank + 1}.",
        lambda board, side: relative_rank_mask(side, rank),
    )  # fmt: skip


def _declare_files(file: int, letters: str) -> None:
    _declare(
        _plain_set(table="file"), f"files_{letters}", "On the {} or {} file.".format(*letters),
        lambda board, side: file_mask(file) | file_mask(7 - file),
    )  # fmt: skip


def _declare_ring(steps: int) -> None:
    far = f"{steps} or more" if steps == _FURTHEST else str(steps)
    _declare(
        _plain_set(table="distance from our king"), f"king_distance_{steps}",
        "Next to our king." if steps == 1 else f"{far} steps from our king.",
        lambda board, side: _RINGS[64 * steps + board.king(side)],
    )  # fmt: skip


for _each in enumerate(("pawns", "knights", "bishops", "rooks", "queens", "king")):
    _declare_kind(*_each)
for _rank in range(8):
    _declare_rank(_rank)
for _each in enumerate(("ah", "bg", "cf", "de")):
    _declare_files(*_each)
for _steps in range(1, _FURTHEST + 1):
    _declare_ring(_steps)


def _beside(squares: int) -> int:
    return east(squares) | west(squares)


def _ahead(side: int, squares: int) -> int:
    return fill_forward(side, forward(side, squares))


def _files_of(squares: int) -> int:
    return fill_forward(1, fill_forward(0, squares))


@_plain_set()
def men(board: ChessBoard, side: int) -> int:
    """Our men."""
    return board.all_pieces(side)


@_plain_set()
def officers(board: ChessBoard, side: int) -> int:
    """Our officers."""
    return board.all_pieces(side) & ~(board.by_kind[PAWN] | board.by_kind[KING])


@_plain_set()
def minor_pieces(board: ChessBoard, side: int) -> int:
    """Our minor pieces."""
    return board.pieces(side, KNIGHT) | board.pieces(side, BISHOP)


@_plain_set()
def major_pieces(board: ChessBoard, side: int) -> int:
    """Our major pieces."""
    return board.pieces(side, ROOK) | board.pieces(side, QUEEN)


@_plain_set()
def passed_pawns(board: ChessBoard, side: int) -> int:
    """Our passed pawns."""
    return board.passed_pawns(side)


@_plain_set()
def isolated_pawns(board: ChessBoard, side: int) -> int:
    """Our isolated pawns."""
    return board.pieces(side, PAWN) & ~_beside(_files_of(board.pieces(side, PAWN)))


@_plain_set()
def occupied(board: ChessBoard, side: int) -> int:
    """Occupied."""
    return board.occupied()


@_plain_set()
def centre(board: ChessBoard, side: int) -> int:
    """In the centre."""
    return CENTRE


@_plain_set()
def own_half(board: ChessBoard, side: int) -> int:
    """In our half."""
    return fill_forward(1 - side, relative_rank_mask(side, 3))


@_attack_set()
def attacked(board: ChessBoard, side: int) -> int:
    """Attacked by us."""
    return board.all_attacks(side)


@_attack_set()
def attacked_twice(board: ChessBoard, side: int) -> int:
    """Attacked twice by us."""
    return board.double_attacks(side)


@_attack_set()
def attacked_by_minor_pieces(board: ChessBoard, side: int) -> int:
    """Attacked by our minor pieces."""
    return board.attacks(side, KNIGHT) | board.attacks(side, BISHOP)


@_plain_set()
def usable(board: ChessBoard, side: int) -> int:
    """Usable by us.

    They hold none of our men, and no enemy pawn attacks them.
    """
    return ~(board.all_pieces(side) | pawn_attacks(1 - side, board.pieces(1 - side, PAWN)))


@_plain_set()
def blocked(board: ChessBoard, side: int) -> int:
    """Blocked in our direction."""
    return forward(1 - side, board.occupied())


@_plain_set()
def beside_pawns(board: ChessBoard, side: int) -> int:
    """Beside our pawns."""
    return _beside(board.pieces(side, PAWN))


@_plain_set()
def just_ahead_of_pawns(board: ChessBoard, side: int) -> int:
    """Just ahead of our pawns."""
    return forward(side, board.pieces(side, PAWN))


@_plain_set()
def just_behind_pawns(board: ChessBoard, side: int) -> int:
    """Just behind our pawns."""
    return forward(1 - side, board.pieces(side, PAWN))


@_plain_set()
def ahead_of_pawns(board: ChessBoard, side: int) -> int:
    """Ahead of our pawns."""
    return _ahead(side, board.pieces(side, PAWN))


@_plain_set()
def behind_pawns(board: ChessBoard, side: int) -> int:
    """Behind our pawns."""
    return _ahead(1 - side, board.pieces(side, PAWN))


@_plain_set()
def pawn_files(board: ChessBoard, side: int) -> int:
    """On a file with our pawns."""
    return _files_of(board.pieces(side, PAWN))


@_plain_set()
def pawn_reach(board: ChessBoard, side: int) -> int:
    """Within reach of our advancing pawns."""
    return _ahead(side, _beside(board.pieces(side, PAWN)))


@_plain_set()
def attacked_after_a_push(board: ChessBoard, side: int) -> int:
    """Attacked after a push of our pawns."""
    return pawn_attacks(side, forward(side, board.pieces(side, PAWN)) & ~board.occupied())


@_plain_set()
def just_ahead_of_passers(board: ChessBoard, side: int) -> int:
    """Just ahead of our passed pawns."""
    return forward(side, board.passed_pawns(side))


@_plain_set()
def ahead_of_passers(board: ChessBoard, side: int) -> int:
    """Ahead of our passed pawns."""
    return _ahead(side, board.passed_pawns(side))


@_plain_set()
def behind_passers(board: ChessBoard, side: int) -> int:
    """Behind our passed pawns."""
    return _ahead(1 - side, board.passed_pawns(side))


@_plain_set()
def bishop_colours(board: ChessBoard, side: int) -> int:
    """On the colour of our bishops."""
    bishops = board.pieces(side, BISHOP)
    dark = DARK_SQUARES if bishops & DARK_SQUARES else 0
    return dark | (~DARK_SQUARES if bishops & ~DARK_SQUARES else 0)


@_plain_set()
def near_king(board: ChessBoard, side: int) -> int:
    """Within two steps of our king."""
    return _RINGS[64 + board.king(side)] | _RINGS[128 + board.king(side)]


@_plain_set()
def ahead_of_king(board: ChessBoard, side: int) -> int:
    """On the three files ahead of our king."""
    king = board.pieces(side, KING)
    return _ahead(side, king | _beside(king))


@_plain_set()
def king_flank(board: ChessBoard, side: int) -> int:
    """On our king's flank."""
    return _files_of(king_attacks(board.king(side)))


@_plain_set()
def jump_from_king(board: ChessBoard, side: int) -> int:
    """A knight's jump from our king."""
    return knight_attacks(board.king(side))


@_plain_set()
def diagonal_to_king(board: ChessBoard, side: int) -> int:
    """On a clear diagonal to our king."""
    return bishop_attacks(board.king(side), board.occupied())


@_plain_set()
def straight_to_king(board: ChessBoard, side: int) -> int:
    """On a clear rank or file to our king."""
    return rook_attacks(board.king(side), board.occupied())


@_plain_set()
def jump_from_queen(board: ChessBoard, side: int) -> int:
    """A knight's jump from our queen.

    Of several queens, none counts.
    """
    queens = board.pieces(side, QUEEN)
    return knight_attacks(first(queens)) if count(queens) == 1 else 0


@_condition
def to_move(board: ChessBoard, side: int) -> bool:
    """We have the move."""
    return board.side == side


@_condition
def has_queen(board: ChessBoard, side: int) -> bool:
    """We have a queen."""
    return board.pieces(side, QUEEN) != 0


@_condition
def has_rook(board: ChessBoard, side: int) -> bool:
    """We have a rook."""
    return board.pieces(side, ROOK) != 0


@_condition
def has_officer(board: ChessBoard, side: int) -> bool:
    """We have an officer."""
    return officers(board, side) != 0


@_condition
def has_pawn(board: ChessBoard, side: int) -> bool:
    """We have a pawn."""
    return board.pieces(side, PAWN) != 0


@_condition
def has_bishop_pair(board: ChessBoard, side: int) -> bool:
    """We have the bishop pair."""
    return bishop_colours(board, side) == -1


@_condition
def can_castle(board: ChessBoard, side: int) -> bool:
    """We may still castle."""
    return board.castling_rooks(side) != 0
