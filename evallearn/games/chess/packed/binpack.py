"""Stockfish's binpack: blocks of chains, each a position in full and then moves of a few bits.

Every position has a move, and the mover's score. A chain is read as a game without its last move,
which leads to no stored position.
"""

from dataclasses import replace

from evallearn.games.chess.board import NO_SQUARE, ChessBoard
from evallearn.games.chess.geometry import (
    BLACK,
    KING,
    PAWN,
    ROOK,
    WHITE,
    relative_rank,
)
from evallearn.games.chess.moves import encode_move
from evallearn.games.chess.packed.marlinformat import castles_unusually
from evallearn.games.chess.packed.records import (
    CHESS960,
    MAX_PIECES,
    OVERRUN,
    RECORD,
    TOO_MANY_PIECES,
    Unpacker,
    place,
    reach,
    signed_16,
    unpack,
)
from evallearn.games.packed import PackedFormat, Unpacked
from evallearn.native import Pointer, Struct, UInt8, kernel
from evallearn.native.bits import bit, count, first, last, reverse_bytes, squares
from evallearn.native.primitives import local

_HEADER = 8  # bytes: the magic, and the size of the block
_LARGEST_BLOCK = 100 << 20
_MOVE_AT, _SCORE_AT, _PLY_AT, _CLOCK_AT, _LENGTH_AT = 24, 26, 28, 30, 32
_STEM = RECORD + 2  # bytes before a chain's bits
_PLY_BITS = 14
_PASSING_PAWN, _WHITE_CASTLING_ROOK, _BLACK_CASTLING_ROOK, _KING_TO_MOVE = range(12, 16)
_PROMOTION, _CASTLING = 1, 2  # types of a stem's move
_NO_MOVE = 0  # a1 to a1, which is never legal


class _Bits(Struct):
    """Numbers of any width, highest bit first. Beyond the end, it gives zeros."""

    data: Pointer[UInt8]
    size: int
    at: int  # in bits

    def byte(self, index: int) -> int:
        return self.data[index] if index < self.size else 0

    def take(self, width: int) -> int:
        """At most 8 bits."""
        pair = self.byte(self.at >> 3) << 8 | self.byte((self.at >> 3) + 1)
        value = pair >> (16 - (self.at & 7) - width) & (bit(width) - 1)
        self.at += width
        return value

    def take_index(self, choices: int) -> int:
        """A number in just enough bits to tell so many choices apart."""
        return self.take(last(choices - 1) + 1 if choices else 0)

    def take_signed(self) -> int:
        """16 bits in fours, lowest first, each after a bit that says whether more follow."""
        value = 0
        for shift in range(0, 16, 4):
            group = self.take(5)
            value |= (group & 15) << shift
            if group < 16:
                break
        return _unfolded(value)


def _unfolded(value: int) -> int:
    """0, 1, 2, 3 stand for 0, -1, 1, -2."""
    return value >> 1 ^ -(value & 1)


def _big_16(state: Unpacker, offset: int) -> int:
    return state.data[state.at + offset] << 8 | state.data[state.at + offset + 1]


def _nth_square(bits: int, index: int) -> int:
    """NO_SQUARE if there are too few."""
    for _ in range(index):
        bits &= bits - 1
    return first(bits)


def _place_piece(board: ChessBoard, code: int, square: int) -> None:
    if code < _PASSING_PAWN:
        place(board, code & 1, code >> 1, square)
    elif code == _PASSING_PAWN:
        side = WHITE if square < 32 else BLACK
        place(board, side, PAWN, square)
        board.en_passant = square ^ 8
    elif code == _KING_TO_MOVE:
        place(board, BLACK, KING, square)
        board.side = BLACK
    else:
        place(board, WHITE if code == _WHITE_CASTLING_ROOK else BLACK, ROOK, square)
        board.castling |= bit(square)


def _read_stem(state: Unpacker) -> int:
    board, occupied, index = state.board, reverse_bytes(state.little_64(state.at)), 0
    if count(occupied) > MAX_PIECES:
        return TOO_MANY_PIECES
    state.clear_board()
    for square in squares(occupied):
        _place_piece(board, state.piece_code(index), square)
        index += 1  # noqa: SIM113
    if castles_unusually(board):
        return CHESS960
    board.halfmove_clock = _big_16(state, _CLOCK_AT)
    board.fullmove_number = 1 + (_big_16(state, _PLY_AT) & (bit(_PLY_BITS) - 1)) // 2
    result = _unfolded(_big_16(state, _PLY_AT) >> _PLY_BITS)
    return state.begin_game(1 - result if board.side == BLACK else 1 + result)


def _stem_move(packed: int) -> int:
    """From the top: two bits of type, the origin, the target and two bits of promotion."""
    move_type, origin, target = packed >> 14, packed >> 8 & 63, packed >> 2 & 63
    if move_type == _CASTLING:
        target = (origin + 2 if target > origin else origin - 2) & 63
    return encode_move(origin, target, (packed & 3) + 1 if move_type == _PROMOTION else 0)


def _move_to(origin: int, targets: int, index: int, promotion: int) -> int:
    target = _nth_square(targets, index)
    return _NO_MOVE if target == NO_SQUARE else encode_move(origin, target, promotion)


def _take_move(bits: _Bits, board: ChessBoard) -> int:
    """Which of the mover's pieces, and then which of the squares that it reaches."""
    own = board.all_pieces(board.side)
    origin = _nth_square(own, bits.take_index(count(own)))
    if origin == NO_SQUARE:
        return _NO_MOVE
    kind, targets = board.kind_at(origin), reach(board, origin)
    if kind == PAWN and relative_rank(board.side, origin) == 6:
        index = bits.take_index(4 * count(targets))
        return _move_to(origin, targets, index >> 2, (index & 3) + 1)
    rooks = board.castling & own if kind == KING else 0
    index = bits.take_index(count(targets) + count(rooks))
    if index < count(targets):
        return _move_to(origin, targets, index, 0)
    rook = _nth_square(rooks, index - count(targets))  # castling comes after the steps
    if rook == NO_SQUARE:
        return _NO_MOVE
    return encode_move(origin, origin + 2 if rook > origin else origin - 2, 0)


def _read_chain(state: Unpacker) -> int:
    problem = _read_stem(state)
    if problem:
        return problem
    bits = local(_Bits)
    bits.data, bits.size, bits.at = state.data, state.size, 8 * (state.at + _STEM)
    move, score = _stem_move(_big_16(state, _MOVE_AT)), _unfolded(_big_16(state, _SCORE_AT))
    for _ in range(_big_16(state, _LENGTH_AT)):
        state.set_score(-score if state.board.side == BLACK else score)
        problem = state.play_move(move)
        if problem:
            return problem
        move = _take_move(bits, state.board)
        score = signed_16(bits.take_signed() - score)
        if bits.at > 8 * state.size:
            return OVERRUN
    state.set_score(-score if state.board.side == BLACK else score)
    state.end_game()
    state.at = (bits.at + 7) >> 3
    return 0


@kernel
def _read_block(state: Unpacker) -> int:
    while state.at < state.size:
        problem = _read_chain(state) if state.at + _STEM <= state.size else OVERRUN
        if problem:
            return problem
    return 0


class Binpack(PackedFormat):
    suffixes = (".binpack",)
    magic = b"BINP"
    has_moves = True
    has_placeholders = True
    is_for_mover = True

    def unpack(self, data: bytes) -> Unpacked:
        size = int.from_bytes(data[len(self.magic) : _HEADER], "little")
        is_sound = self.magic.startswith(data[: len(self.magic)]) and size <= _LARGEST_BLOCK
        if is_sound and _HEADER + size <= len(data):
            return unpack(self.game, _read_block, data[: _HEADER + size], _HEADER)
        nothing = unpack(self.game, _read_block, b"")
        return nothing if is_sound else replace(nothing, damage="no block's header is here")
