"""Playing a chess move, and judging the end of the game."""

from evallearn.games.board import DRAWN_BY_RULE, PLAYING, MoveList
from evallearn.games.chess.board import (
    FULL_PHASE,
    NO_SQUARE,
    ChessBoard,
    piece_key,
    put_piece,
    remove_piece,
)
from evallearn.games.chess.geometry import (
    BISHOP,
    BLACK,
    DARK_SQUARES,
    KING,
    KNIGHT,
    NO_PIECE,
    PAWN,
    QUEEN,
    ROOK,
    relative_rank_mask,
)
from evallearn.games.chess.moves import (
    en_passant_capturers,
    generate,
    move_origin,
    move_promotion,
    move_target,
    pawn_step,
)
from evallearn.native.bits import bit, count, several
from evallearn.native.primitives import local
from evallearn.native.random import combine, scramble

FIFTY_MOVES = 100  # plies
_BLACK_TO_MOVE_KEY = combine(2, 0)


def _state_key(board: ChessBoard) -> int:
    """The part of the key that is not about pieces. En passant squares are never corners."""
    passing = 0 if board.en_passant == NO_SQUARE else bit(board.en_passant)
    return scramble(board.castling | passing) ^ _BLACK_TO_MOVE_KEY * board.side


def _insufficient_material(board: ChessBoard) -> bool:
    """Nobody can mate: there is one minor piece at most, or only bishops on one colour."""
    if board.by_kind[PAWN] | board.straight_sliders():
        return False
    knights, bishops = board.by_kind[KNIGHT], board.by_kind[BISHOP]
    if knights:
        return not several(knights | bishops)
    return bishops & DARK_SQUARES == 0 or bishops & ~DARK_SQUARES == 0


def finish_board(board: ChessBoard) -> None:
    """Derive the header, given a key that so far covers the pieces alone."""
    board.key ^= _state_key(board)
    board.checkers = board.attackers(1 - board.side, board.king(board.side), board.occupied())
    board.forcing = board.checkers != 0
    minors = count(board.by_kind[KNIGHT] | board.by_kind[BISHOP])
    majors = 2 * count(board.by_kind[ROOK]) + 4 * count(board.by_kind[QUEEN])
    board.phase = min(minors + majors, FULL_PHASE)
    drawn = board.halfmove_clock >= FIFTY_MOVES or _insufficient_material(board)
    board.ending = DRAWN_BY_RULE if drawn else PLAYING


def _move_castling_rook(board: ChessBoard, side: int, origin: int, target: int) -> None:
    remove_piece(board, side, ROOK, origin + 3 if target > origin else origin - 4)
    put_piece(board, side, ROOK, (origin + target) >> 1)


def play(board: ChessBoard, move: int) -> None:
    side, origin, target = board.side, move_origin(move), move_target(move)
    kind, victim, passing = board.kind_at(origin), board.kind_at(target), board.en_passant
    board.key ^= _state_key(board)
    board.side = 1 - side
    board.fullmove_number += side == BLACK
    board.en_passant = NO_SQUARE
    board.castling &= ~(bit(origin) | bit(target))
    irreversible = kind == PAWN or victim != NO_PIECE
    board.halfmove_clock = 0 if irreversible else board.halfmove_clock + 1
    board.reversible = 0 if irreversible else board.reversible + 1

    if victim != NO_PIECE:
        remove_piece(board, 1 - side, victim, target)
    remove_piece(board, side, kind, origin)
    put_piece(board, side, move_promotion(move) or kind, target)
    if kind == PAWN:
        behind = target - pawn_step(side)
        if target == passing:
            remove_piece(board, 1 - side, PAWN, behind)
        elif abs(target - origin) == 16 and en_passant_capturers(board, behind):
            board.en_passant = behind
    elif kind == KING:
        board.castling &= ~relative_rank_mask(side, 0)
        if abs(target - origin) == 2:
            _move_castling_rook(board, side, origin, target)
    finish_board(board)


def next_key(board: ChessBoard, move: int) -> int:
    """The key after a move, unless that promotes, or changes castling rights or en passant."""
    side, origin, target = board.side, move_origin(move), move_target(move)
    kind, victim = board.kind_at(origin), board.kind_at(target)
    moved = piece_key(side, kind, origin) ^ piece_key(side, kind, target)
    taken = 0 if victim == NO_PIECE else piece_key(1 - side, victim, target)
    return board.key ^ _BLACK_TO_MOVE_KEY ^ moved ^ taken


def pass_turn(board: ChessBoard) -> bool:
    """Refused with only king and pawns, where zugzwang is common."""
    if board.all_pieces(board.side) & ~(board.by_kind[PAWN] | board.by_kind[KING]) == 0:
        return False
    board.key ^= _state_key(board)
    board.side = 1 - board.side
    board.en_passant = NO_SQUARE
    board.reversible = 0
    board.key ^= _state_key(board)
    return True


def outcome(board: ChessBoard) -> int:
    """Checkmate stands even on the move that completes the fifty."""
    if board.checkers == 0:
        return 0
    moves = local(MoveList)
    moves.count = 0
    generate(board, moves)
    return 0 if moves.count else 2 * board.side - 1
