"""Legal move generation.

A move's code is `origin + 64 * target + 4096 * promotion`, where promotion is 0, or 1 to 4 for
knight to queen. Castling is the king's two-square move.
"""

from evallearn.games.board import (
    NOISY,
    MoveList,
    with_attacks,
    with_check,
    with_priority,
    with_slot,
)
from evallearn.games.chess.board import NO_SQUARE, ChessBoard, piece_attacks
from evallearn.games.chess.geometry import (
    BACK_RANKS,
    BISHOP,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
    between,
    east,
    forward,
    king_attacks,
    line_through,
    pawn_attacks,
    relative_rank_mask,
    west,
)
from evallearn.native import Table, inline
from evallearn.native.bits import bit, contains, first, several, squares

# For move ordering and exchanges only; the evaluation learns its own.
EXCHANGE_VALUES = Table("chess.exchange_values", [100, 320, 320, 500, 950, 0, 0])


def encode_move(origin: int, target: int, promotion: int) -> int:
    return origin | target << 6 | promotion << 12


def move_origin(move: int) -> int:
    return move & 63


def move_target(move: int) -> int:
    return move >> 6 & 63


def move_promotion(move: int) -> int:
    return move >> 12 & 7


def pawn_step(side: int) -> int:
    return 8 - 16 * side


def _quiet(side: int, kind: int, origin: int, target: int) -> int:
    return with_slot(encode_move(origin, target, 0), (6 * side + kind) * 64 + target)


def _marked(move: int, attacked: int, checks: int) -> int:
    origin, target = move_origin(move), move_target(move)
    move = with_attacks(move, contains(attacked, origin), contains(attacked, target))
    return with_check(move, contains(checks, target))


def _checking_squares(board: ChessBoard, kind: int) -> int:
    """Where a piece of the mover's would attack the enemy king."""
    enemy = 1 - board.side
    if kind == PAWN:
        return pawn_attacks(enemy, board.pieces(enemy, KING))
    return 0 if kind == KING else piece_attacks(kind, board.king(enemy), board.occupied())


def _noisy(move: int, kind: int, gain: int) -> int:
    """Of two captures of the same victim, the one by the cheaper piece comes first."""
    return with_priority(move | NOISY, gain - kind)


@inline
def _add_moves(
    board: ChessBoard, moves: MoveList, kind: int, origin: int, targets: int, attacked: int
) -> None:
    side, count = board.side, moves.count
    checks = _checking_squares(board, kind) if attacked else 0  # it is 0 when listing only captures
    for target in squares(targets):
        move, gain = _quiet(side, kind, origin, target), EXCHANGE_VALUES[board.kind_at(target)]
        moves.moves[count] = _noisy(move, kind, gain) if gain else _marked(move, attacked, checks)
        count += 1
    moves.count = count


@inline
def _add_piece_moves(
    board: ChessBoard, moves: MoveList, kind: int, allowed: int, pinned: int, attacked: int
) -> None:
    for origin in squares(board.pieces(board.side, kind)):
        targets = piece_attacks(kind, origin, board.occupied()) & allowed
        if contains(pinned, origin):
            targets &= line_through(board.king(board.side), origin)
        _add_moves(board, moves, kind, origin, targets, attacked)


def _add_pawn_targets(
    board: ChessBoard, moves: MoveList, targets: int, step: int, noisy_only: bool
) -> None:
    for target in squares(targets):
        move = _quiet(board.side, PAWN, target - step, target)
        gain = EXCHANGE_VALUES[board.kind_at(target)]
        if contains(BACK_RANKS, target):
            gain += EXCHANGE_VALUES[QUEEN] - EXCHANGE_VALUES[PAWN]
            moves.add(_noisy(move | encode_move(0, 0, QUEEN), PAWN, gain))
            for promotion in range(KNIGHT, KNIGHT if noisy_only else QUEEN):
                moves.add(move | encode_move(0, 0, promotion))
        else:
            moves.add(_noisy(move, PAWN, gain) if gain else move)


@inline
def _add_pawn_moves(
    board: ChessBoard, moves: MoveList, pawns: int, allowed: int, noisy_only: bool, attacked: int
) -> None:
    side = board.side
    ahead, step = forward(side, pawns), pawn_step(side)
    victims, empty = board.all_pieces(1 - side) & allowed, ~board.occupied()
    _add_pawn_targets(board, moves, east(ahead) & victims, step + 1, noisy_only)
    _add_pawn_targets(board, moves, west(ahead) & victims, step - 1, noisy_only)
    _add_pawn_targets(board, moves, ahead & empty & allowed & BACK_RANKS, step, noisy_only)
    if not noisy_only:
        checks = _checking_squares(board, PAWN)
        for target in squares(ahead & empty & allowed & ~BACK_RANKS):
            moves.add(_marked(_quiet(side, PAWN, target - step, target), attacked, checks))
        doubles = forward(side, ahead & empty & relative_rank_mask(side, 2)) & empty
        for target in squares(doubles & allowed):
            moves.add(_marked(_quiet(side, PAWN, target - 2 * step, target), attacked, checks))


def en_passant_capturers(board: ChessBoard, target: int) -> int:
    """The mover's pawns that can legally capture in passing on `target`."""
    side = board.side
    victim = bit(target - pawn_step(side))
    legal = 0
    for origin in squares(pawn_attacks(1 - side, bit(target)) & board.pieces(side, PAWN)):
        occupied = board.occupied() ^ bit(origin) ^ victim | bit(target)
        if board.attackers(1 - side, board.king(side), occupied) & ~victim == 0:
            legal |= bit(origin)
    return legal


def _unattacked(board: ChessBoard, candidates: int) -> int:
    """Those of the squares where the mover's king would be safe."""
    occupied = board.occupied() ^ board.pieces(board.side, KING)
    safe = 0
    for square in squares(candidates):
        safe |= 0 if board.attackers(1 - board.side, square, occupied) else bit(square)
    return safe


def _add_castling(board: ChessBoard, moves: MoveList, king: int, attacked: int) -> None:
    for rook in squares(board.castling & board.all_pieces(board.side)):
        if between(king, rook) & board.occupied() == 0:
            target = king + 2 if rook > king else king - 2
            path = between(king, target) | bit(target)
            if path & attacked == 0:
                moves.add(_marked(_quiet(board.side, KING, king, target), attacked, 0))


@inline
def _generate(board: ChessBoard, moves: MoveList, noisy_only: bool) -> None:
    side = board.side
    king = board.king(side)
    wanted = board.all_pieces(1 - side) if noisy_only else ~board.all_pieces(side)
    steps, attacked = king_attacks(king) & wanted, 0
    if noisy_only:  # few squares matter, so the enemy's whole map is not worth making
        steps = _unattacked(board, steps)
    else:
        attacked = board.attacked(1 - side, board.occupied() ^ bit(king))
    _add_moves(board, moves, KING, king, steps & ~attacked, attacked)
    if several(board.checkers):
        return
    allowed = between(king, first(board.checkers)) | board.checkers if board.checkers else -1
    pinned, pawns = board.pinned(side), board.pieces(side, PAWN)
    _add_pawn_moves(board, moves, pawns & ~pinned, allowed, noisy_only, attacked)
    for pawn in squares(pawns & pinned):
        along_pin = allowed & line_through(king, pawn)
        _add_pawn_moves(board, moves, bit(pawn), along_pin, noisy_only, attacked)
    if board.en_passant != NO_SQUARE:
        for origin in squares(en_passant_capturers(board, board.en_passant)):
            capture = _quiet(side, PAWN, origin, board.en_passant)
            moves.add(_noisy(capture, PAWN, EXCHANGE_VALUES[PAWN]))
    _add_piece_moves(board, moves, KNIGHT, allowed & wanted, pinned, attacked)
    _add_piece_moves(board, moves, BISHOP, allowed & wanted, pinned, attacked)
    _add_piece_moves(board, moves, ROOK, allowed & wanted, pinned, attacked)
    _add_piece_moves(board, moves, QUEEN, allowed & wanted, pinned, attacked)
    if not noisy_only and board.checkers == 0:
        _add_castling(board, moves, king, attacked)


def generate(board: ChessBoard, moves: MoveList) -> None:
    _generate(board, moves, False)


def generate_noisy(board: ChessBoard, moves: MoveList) -> None:
    """Captures, and promotions to a queen. A promotion to anything less counts as quiet."""
    _generate(board, moves, True)
