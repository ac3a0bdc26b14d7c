"""The kings' safety, and the pieces' places relative to them."""

import numpy as np

from evallearn.features import Terms, feature
from evallearn.features.chess.basics import (
    COMMON,
    EDGE_FILES,
    LARGE,
    OFFICERS,
    PAIRWISE,
    counted,
    officers,
)
from evallearn.features.chess.checks import flights, safe_check_squares, weak_and_safe
from evallearn.features.chess.pawns import FILE_RANKS, lowest_rank, seen_by
from evallearn.games.chess import (
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ChessBoard,
    bishop_attacks,
    contains,
    count,
    file_of,
    fill_forward,
    forward,
    king_attacks,
    knight_attacks,
    rank_mask,
    rank_of,
    relative_rank_mask,
    relative_square,
    rook_attacks,
    squares,
)
from evallearn.native import Table, inline

_CASTLED_SQUARES = 0b11000111  # a1, b1, c1, g1 and h1


@feature("chess", uses_scratch=False, sets=COMMON)
def castled(board: ChessBoard, side: int) -> bool:
    """The king is on a1, b1, c1, g1 or h1 with no right to castle left, however it got there."""
    on_wing = contains(_CASTLED_SQUARES, relative_square(side, board.king(side))) != 0
    return on_wing and board.castling & relative_rank_mask(side, 0) == 0


@feature("chess", uses_scratch=False, sets=COMMON)
def castling_rights(board: ChessBoard, side: int) -> int:
    """On how many wings the king may still castle."""
    return count(board.castling & relative_rank_mask(side, 0))


def _king_zone(board: ChessBoard, side: int) -> int:
    """The squares around the king, and one more rank in front."""
    around = king_attacks(board.king(side))
    return around | forward(side, around)


@feature("chess", ("shield pawns", *(f"{name} attacks" for name in OFFICERS)), sets="default")
def king_safety(board: ChessBoard, side: int, terms: Terms) -> None:
    """Own pawns near the king, and the squares near it that each enemy kind attacks."""
    zone = _king_zone(board, side)
    terms.add(0, count(zone & board.pieces(side, PAWN)))
    for kind in range(KNIGHT, KING):
        terms.add(kind, count(zone & board.attacks(1 - side, kind)))


_ATTACK_TERMS = (
    *(f"{safety} {name} check" for safety in ("safe", "unsafe") for name in OFFICERS),
    *(f"{number} weak squares" for number in range(6)),
    *(f"{number} flights" for number in range(4)),
    *(f"pressure {number}" for number in range(24)),
)
_SAFE_CHECK, _UNSAFE_CHECK, _WEAK, _FLIGHTS, _PRESSURE = 0, 4, 8, 14, 18
_ROW_LENGTH = len(_ATTACK_TERMS)


@feature("chess", ("no queen", "queen"), _ATTACK_TERMS, sets=COMMON)
def king_attack(board: ChessBoard, side: int, terms: Terms) -> None:
    """The attack on the enemy king: checks, weak squares, flights, and a table of the pressure,
    which lets danger grow faster than the number of attackers."""
    enemy, king = 1 - side, board.king(1 - side)
    row = _ROW_LENGTH * (board.pieces(side, QUEEN) != 0)
    weak, safe = weak_and_safe(board, side)
    diagonal, straight = (
        bishop_attacks(king, board.occupied()),
        rook_attacks(king, board.occupied()),
    )
    lines = (knight_attacks(king), diagonal, straight, diagonal | straight)
    pressure = 0
    for kind in range(KNIGHT, KING):
        checks = lines[kind - KNIGHT] & board.attacks(side, kind) & ~board.all_pieces(side)
        terms.add(row + _SAFE_CHECK + kind - KNIGHT, min(count(checks & safe), 2))
        terms.add(row + _UNSAFE_CHECK + kind - KNIGHT, checks & ~safe != 0)
        pressure += 2 * (checks & safe != 0)

    ring, zone = board.attacks(enemy, KING), _king_zone(board, enemy)
    for square in squares(officers(board, side)):
        attacks = board.attacked_from[square]
        pressure += 2 * (attacks & zone != 0) + count(attacks & ring)
    terms.add(row + _WEAK + min(count(weak & zone), 5))
    terms.add(row + _FLIGHTS + min(count(flights(board, enemy)), 3))
    terms.add(row + _PRESSURE + min(pressure + count(weak & ring), 23))


@feature(
    "chess", ("no queen", "queen"), counted("attackers", 4), counted("weak squares", 6),
    counted("safe checks", 3), counted("shield pawns", 3), sets=LARGE,
)  # fmt: skip
def king_danger(board: ChessBoard, side: int, terms: Terms) -> None:
    """One table of the attackers, weak squares, safe checks and shield of the enemy king."""
    enemy, zone = 1 - side, _king_zone(board, 1 - side)
    attackers = 0
    for square in squares(officers(board, side)):
        attackers += board.attacked_from[square] & zone != 0
    weak = weak_and_safe(board, side)[0]
    knights, bishops, rooks, queens = safe_check_squares(board, side)
    terms.add((
        int(board.pieces(side, QUEEN) != 0), min(attackers, 4), min(count(weak & zone), 6),
        min(count(knights | bishops | rooks | queens), 3),
        min(count(zone & board.pieces(enemy, PAWN)), 3),
    ))  # fmt: skip


@feature(
    "chess",
    ("shelter", "shelter on the king's file", "storm", "blocked storm"),
    EDGE_FILES,
    FILE_RANKS,
    depends_on="pawns_and_kings", uses_scratch=False, sets=COMMON,
)  # fmt: skip
def king_shelter(board: ChessBoard, side: int, terms: Terms) -> None:
    """The nearest own and enemy pawn on each of the three files in front of the king."""
    king = board.king(side)
    ahead = fill_forward(side, rank_mask(rank_of(king)))
    middle = min(max(file_of(king), 1), 6)
    for file in range(middle - 1, middle + 2):
        own = lowest_rank(seen_by(side, board.pieces(side, PAWN) & ahead), file)
        enemy = lowest_rank(seen_by(side, board.pieces(1 - side, PAWN) & ahead), file)
        row = 7 * min(file, 7 - file)
        terms.add(28 * (file == file_of(king)) + row + own)
        terms.add(28 * (2 + (own != 0 and enemy == own + 1)) + row + enemy)


_KINGS = ("own king", "enemy king")
_RANKS_AHEAD = tuple(f"ranks {ahead:+}" for ahead in range(-7, 8))
_FILES_APART = tuple(f"files {apart}" for apart in range(8))
_OFFSETS = len(_RANKS_AHEAD) * len(_FILES_APART)
_OFFSET = Table(
    "chess.offset",
    [
        8 * (rank_of(square) - rank_of(king) + 7) + abs(file_of(square) - file_of(king))
        for king in range(64)
        for square in range(64)
    ],
    np.uint8,
)


@inline
def _add_offsets(board: ChessBoard, side: int, square: int, start: int, terms: Terms) -> None:
    for is_enemy in range(2):
        for king in squares(board.pieces(side ^ is_enemy, KING)):
            offset = _OFFSET[64 * relative_square(side, king) + relative_square(side, square)]
            terms.add(start + is_enemy * _OFFSETS + offset)


@feature("chess", OFFICERS, _KINGS, _RANKS_AHEAD, _FILES_APART, uses_scratch=False, sets=PAIRWISE)
def king_relative(board: ChessBoard, side: int, terms: Terms) -> None:
    """Each piece by its offset from either king."""
    for square in squares(officers(board, side)):
        _add_offsets(board, side, square, 2 * _OFFSETS * (board.kind_at(square) - KNIGHT), terms)


@feature(
    "chess", _KINGS, _RANKS_AHEAD, _FILES_APART,
    depends_on="pawns_and_kings", uses_scratch=False, sets=PAIRWISE,
)  # fmt: skip
def king_relative_pawns(board: ChessBoard, side: int, terms: Terms) -> None:
    """Each pawn by its offset from either king."""
    for square in squares(board.pieces(side, PAWN)):
        _add_offsets(board, side, square, 0, terms)
