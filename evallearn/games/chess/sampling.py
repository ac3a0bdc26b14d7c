"""A random legal move for rollouts, found by counting sets of targets instead of listing moves."""

from evallearn.games.chess.board import NO_SQUARE, ChessBoard
from evallearn.games.chess.geometry import (
    BACK_RANKS,
    KNIGHT,
    PAWN,
    QUEEN,
    between,
    bishop_attacks,
    east,
    forward,
    king_attacks,
    knight_attacks,
    relative_rank_mask,
    rook_attacks,
    west,
)
from evallearn.games.chess.moves import encode_move, pawn_step
from evallearn.native import Array, Struct, inline, kernel, sized
from evallearn.native.bits import bit, count, first, squares
from evallearn.native.primitives import local
from evallearn.native.random import Random

DECLINED = -1
_TRIES = 4
_MOST_GROUPS = 2 * 64 + 16  # a queen is two groups, and the pawns are up to 13


class _Group(Struct):
    """Moves to `targets`: from one square, or for pawns from `step` squares behind each."""

    targets: int
    origin: int
    step: int
    promotion: int
    earlier: int  # moves in the groups before it


class _Candidates(Struct):
    """The moves that would be legal if the king needed no care."""

    group_count: int
    move_count: int
    groups: Array[_Group] = sized(_MOST_GROUPS)

    def add(self, targets: int, origin: int, step: int, promotion: int) -> None:
        group = self.groups[self.group_count]
        group.targets, group.origin, group.step, group.promotion = targets, origin, step, promotion
        group.earlier = self.move_count
        self.group_count += 1
        self.move_count += count(targets)


@inline
def _add_pawn_moves(board: ChessBoard, found: _Candidates) -> None:
    side, empty = board.side, ~board.occupied()
    ahead, step = forward(side, board.pieces(side, PAWN)), pawn_step(side)
    victims = board.all_pieces(1 - side)
    found.add(forward(side, ahead & empty & relative_rank_mask(side, 2)) & empty, 0, 2 * step, 0)
    for promotion in range(QUEEN + 1 if ahead & BACK_RANKS else 1):
        ranks = BACK_RANKS if promotion >= KNIGHT else ~BACK_RANKS
        found.add(ahead & empty & ranks, 0, step, promotion)
        found.add(east(ahead) & victims & ranks, 0, step + 1, promotion)
        found.add(west(ahead) & victims & ranks, 0, step - 1, promotion)


@inline
def _add_piece_moves(board: ChessBoard, found: _Candidates) -> None:
    own, occupied, king = board.all_pieces(board.side), board.occupied(), board.king(board.side)
    found.add(king_attacks(king) & ~own, king, 0, 0)
    for origin in squares(board.pieces(board.side, KNIGHT)):
        found.add(knight_attacks(origin) & ~own, origin, 0, 0)
    for origin in squares(board.diagonal_sliders() & own):
        found.add(bishop_attacks(origin, occupied) & ~own, origin, 0, 0)
    for origin in squares(board.straight_sliders() & own):
        found.add(rook_attacks(origin, occupied) & ~own, origin, 0, 0)


@inline
def _is_special(board: ChessBoard) -> bool:
    """Whether the mover is in check, or might castle or capture in passing."""
    for rook in squares(board.castling & board.all_pieces(board.side)):
        if between(board.king(board.side), rook) & board.occupied() == 0:
            return True
    return board.checkers != 0 or board.en_passant != NO_SQUARE


def _leaves_king_safe(board: ChessBoard, origin: int, target: int) -> bool:
    king, occupied = board.king(board.side), board.occupied() ^ bit(origin) | bit(target)
    attackers = board.attackers(1 - board.side, target if origin == king else king, occupied)
    return attackers & ~bit(target) == 0


@kernel
def sample_move(board: ChessBoard, random: Random) -> int:
    """A legal move, each as likely; or DECLINED, and then the caller must list them."""
    if _is_special(board):
        return DECLINED
    found = local(_Candidates)
    found.group_count, found.move_count = 0, 0
    _add_pawn_moves(board, found)
    _add_piece_moves(board, found)
    for _ in range(_TRIES if found.move_count else 0):
        number, index = random.below(found.move_count), 0
        for later in range(1, found.group_count):
            index += found.groups[later].earlier <= number
        group = found.groups[index]
        targets = group.targets
        for _ in range(number - group.earlier):
            targets &= targets - 1
        target = first(targets)
        origin = target - group.step if group.step else group.origin
        if _leaves_king_safe(board, origin, target):
            return encode_move(origin, target, group.promotion)
    return DECLINED
