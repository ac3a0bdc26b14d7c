"""Static exchange evaluation: what a move gains once both sides have finished recapturing."""

from evallearn.games.chess.board import ChessBoard
from evallearn.games.chess.geometry import (
    BLACK,
    KING,
    KNIGHT,
    PAWN,
    WHITE,
    bishop_attacks,
    rook_attacks,
)
from evallearn.games.chess.moves import EXCHANGE_VALUES, move_origin, move_promotion, move_target
from evallearn.native.bits import bit, first


def exchange(board: ChessBoard, move: int, threshold: int) -> bool:
    """Whether `move` gains at least `threshold`. Pins are ignored."""
    origin, target = move_origin(move), move_target(move)
    kind = move_promotion(move) or board.kind_at(origin)
    balance = EXCHANGE_VALUES[board.kind_at(target)] - threshold
    if move_promotion(move):
        balance += EXCHANGE_VALUES[kind] - EXCHANGE_VALUES[PAWN]
    elif kind == PAWN and target == board.en_passant:
        balance += EXCHANGE_VALUES[PAWN]
    if balance < 0:
        return False
    balance -= EXCHANGE_VALUES[kind]
    if balance >= 0:
        return True

    occupied = board.occupied() ^ bit(origin)
    attackers = board.attackers(WHITE, target, occupied) | board.attackers(BLACK, target, occupied)
    side = 1 - board.side  # the side that is losing the exchange unless it recaptures
    while True:
        attackers &= occupied
        own = attackers & board.all_pieces(side)
        if own == 0:
            break
        kind = PAWN
        while own & board.by_kind[kind] == 0:
            kind += 1
        if kind == KING and attackers != own:
            break
        side = 1 - side
        balance = -balance - 1 - EXCHANGE_VALUES[kind]
        if balance >= 0:
            break
        occupied ^= bit(first(own & board.by_kind[kind]))
        if kind != KNIGHT:
            attackers |= bishop_attacks(target, occupied) & board.diagonal_sliders()
            attackers |= rook_attacks(target, occupied) & board.straight_sliders()
    return side != board.side
