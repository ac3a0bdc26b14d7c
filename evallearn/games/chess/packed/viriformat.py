"""viriformat: a game is a marlinformat board, each move with White's score, and four zero bytes.

A score belongs to the position before its move, so a game's last position has none.
"""

from evallearn.games.board import MAX_GAME_PLIES
from evallearn.games.chess.board import ChessBoard
from evallearn.games.chess.geometry import KING, PAWN
from evallearn.games.chess.moves import encode_move, move_origin, move_promotion, move_target
from evallearn.games.chess.packed.marlinformat import board_score, read_board, write_board
from evallearn.games.chess.packed.records import (
    CHESS960,
    ILLEGAL_MOVE,
    MAX_PIECES,
    NO_SCORE,
    RECORD,
    TOO_LONG,
    Packer,
    Unpacker,
    pack,
    signed_16,
    unpack,
)
from evallearn.games.packed import LabelledBoards, PackedFormat, Unpacked
from evallearn.native import kernel
from evallearn.native.bits import count

_ENTRY = 4  # bytes of a move and its score
_NORMAL, _EN_PASSANT, _CASTLING, _PROMOTION = range(4)
_PIECE_SHIFT, _TYPE_SHIFT = 12, 14


def _packed_move(board: ChessBoard, code: int) -> int:
    """Castling is written as the king's move to its rook."""
    origin, target, promotion = move_origin(code), move_target(code), move_promotion(code)
    kind, flags = board.kind_at(origin), _NORMAL
    if promotion:
        flags = _PROMOTION << _TYPE_SHIFT | (promotion - 1) << _PIECE_SHIFT
    elif kind == PAWN and target == board.en_passant:
        flags = _EN_PASSANT << _TYPE_SHIFT
    elif kind == KING and abs(target - origin) == 2:
        flags, target = _CASTLING << _TYPE_SHIFT, origin + 3 if target > origin else origin - 4
    return encode_move(origin, target, 0) | flags


def _move_code(packed: int) -> int:
    origin, target, move_type = move_origin(packed), move_target(packed), packed >> _TYPE_SHIFT
    if move_type == _CASTLING:
        target = (origin + 2 if target > origin else origin - 2) & 63
    promotion = (packed >> _PIECE_SHIFT & 3) + 1 if move_type == _PROMOTION else 0
    return encode_move(origin, target, promotion)


def _terminator(state: Unpacker) -> int:
    """Where the moves of the game in hand end, or else where the bytes do."""
    at = state.at + RECORD
    while at + _ENTRY <= state.size and state.little_16(at) | state.little_16(at + 2):
        at += _ENTRY
    return at


def _read_moves(state: Unpacker, end: int) -> int:
    for at in range(state.at + RECORD, end, _ENTRY):
        packed = state.little_16(at)
        code = _move_code(packed)
        if _packed_move(state.board, code) >> _TYPE_SHIFT != packed >> _TYPE_SHIFT:
            return ILLEGAL_MOVE
        state.set_score(signed_16(state.little_16(at + 2)))
        problem = state.play_move(code)
        if problem:
            return problem
    # A board's own score may be left at zero.
    is_lone = end == state.at + RECORD and board_score(state) != 0
    state.set_score(board_score(state) if is_lone else NO_SCORE)
    state.end_game()
    return 0


@kernel
def _read_games(state: Unpacker) -> int:
    while state.at + RECORD <= state.size:
        end = _terminator(state)
        if end - state.at - RECORD > _ENTRY * MAX_GAME_PLIES:
            return TOO_LONG
        if end + _ENTRY > state.size:
            return 0
        problem = read_board(state)
        if problem == 0:
            problem = _read_moves(state, end)
        if problem == CHESS960:
            state.skip_chess960()
        elif problem:
            return problem
        state.at = end + _ENTRY
    return 0


@kernel
def _write_games(state: Packer) -> int:
    """Each run of positions that follow one another becomes a game."""
    written, is_open = 0, False
    for row in range(state.total):
        if is_open and not state.follows[row]:
            state.at += _ENTRY
            is_open = False
        if count(state.boards[row].occupied()) <= MAX_PIECES:
            if not is_open:
                write_board(state, row)
                is_open = True
            state.put(_packed_move(state.boards[row], state.moves[row]), 2)
            state.put(state.scores[row], 2)
            written += 1
    state.at += _ENTRY if is_open else 0
    return written


class ViriFormat(PackedFormat):
    suffixes = (".vf", ".viri", ".viriformat")
    has_moves = True
    is_writable = True

    def unpack(self, data: bytes) -> Unpacked:
        return unpack(self.game, _read_games, data)

    def pack(self, positions: LabelledBoards) -> tuple[bytes, int]:
        return pack(_write_games, positions)
