"""Reading FEN in compiled code: the one gate through which chess positions enter.

It takes four to six fields. Positions that no game could reach are accepted; castling rights and
en passant squares that cannot be used are dropped.
"""

from evallearn.games.chess.board import NO_SQUARE, ChessBoard, put_piece
from evallearn.games.chess.geometry import (
    BACK_RANKS,
    BLACK,
    KING,
    NO_PIECE,
    PAWN,
    PIECE_LETTERS,
    ROOK,
    WHITE,
    relative_rank,
    relative_square,
)
from evallearn.games.chess.moves import en_passant_capturers, pawn_step
from evallearn.games.chess.rules import finish_board
from evallearn.native import Pointer, Struct, Table, UInt8, kernel
from evallearn.native.bits import bit, contains, count
from evallearn.native.primitives import local

PROBLEMS = (
    "",
    "the board needs 8 ranks of 8 squares",
    "the board has a character that is no piece",
    "it needs at least four fields: the board, the side to move, castling and en passant",
    "the side to move must be w or b",
    "castling rights must be - or letters of KQkq",
    "the en passant field must be - or a square",
    "the move counters must be whole numbers below a million, with nothing after them",
    "each side needs exactly one king",
    "a pawn stands on a back rank",
    "the side that is not to move is in check",
)
(
    VALID, _BAD_SHAPE, _BAD_PIECE, _TOO_SHORT, _BAD_SIDE, _BAD_CASTLING, _BAD_EN_PASSANT,
    _BAD_COUNTERS, _BAD_KINGS, _BAD_PAWNS, _BAD_CHECK,
) = range(len(PROBLEMS))  # fmt: skip

_MAX_COUNTER = 999_999
_END = 0
_SPACE, _SLASH, _DASH, _ZERO, _LETTER_A, _LETTER_B, _LETTER_W = b" /-0abw"
_E1 = 4
_LETTERS = PIECE_LETTERS.upper() + PIECE_LETTERS
_PIECE_OF = Table("chess.piece_of_letter", [_LETTERS.find(chr(byte)) for byte in range(256)])
CASTLING_ROOKS = {"K": 7, "Q": 0, "k": 63, "q": 56}
_CORNER_OF = Table(
    "chess.corner_of_letter", [CASTLING_ROOKS.get(chr(byte), -1) for byte in range(256)]
)


class _Cursor(Struct):
    text: Pointer[UInt8]
    at: int
    end: int

    def in_field(self) -> bool:
        return self.at < self.end and self.text[self.at] > _SPACE

    def take(self) -> int:
        """The next character of this field, or _END."""
        if not self.in_field():
            return _END
        self.at += 1
        return self.text[self.at - 1]

    def next_field(self) -> bool:
        while self.at < self.end and self.text[self.at] <= _SPACE:
            self.at += 1
        return self.at < self.end


def _read_pieces(cursor: _Cursor, board: ChessBoard) -> int:
    rank, file = 7, 0
    while cursor.in_field():
        character = cursor.take()
        if character == _SLASH:
            if file != 8 or rank == 0:
                return _BAD_SHAPE
            rank, file = rank - 1, 0
        elif 1 <= character - _ZERO <= 9:
            file += character - _ZERO
        elif _PIECE_OF[character] < 0:
            return _BAD_PIECE
        elif file >= 8:
            return _BAD_SHAPE
        else:
            side, kind = divmod(_PIECE_OF[character], 6)
            put_piece(board, side, kind, 8 * rank + file)
            file += 1
    return VALID if rank == 0 and file == 8 else _BAD_SHAPE


def _read_side(cursor: _Cursor, board: ChessBoard) -> bool:
    letter = cursor.take()
    board.side = BLACK if letter == _LETTER_B else WHITE
    return (board.side == BLACK or letter == _LETTER_W) and cursor.take() == _END


def _read_castling(cursor: _Cursor, board: ChessBoard) -> bool:
    while cursor.in_field():
        character = cursor.take()
        if _CORNER_OF[character] >= 0:
            board.castling |= bit(_CORNER_OF[character])
        elif character != _DASH:
            return False
    return True


def _read_en_passant(cursor: _Cursor, board: ChessBoard) -> bool:
    letter = cursor.take()
    if letter != _DASH:
        file, rank = letter - _LETTER_A, cursor.take() - _ZERO - 1
        if not (0 <= file < 8 and 0 <= rank < 8):
            return False
        board.en_passant = 8 * rank + file
    return cursor.take() == _END


def _read_counter(cursor: _Cursor) -> int:
    """The next field as a number: 0 if it is absent, and -1 if it is something else."""
    cursor.next_field()
    value = 0
    while cursor.in_field():
        character = cursor.take()
        value = 10 * value + character - _ZERO
        if not 0 <= character - _ZERO <= 9 or value > _MAX_COUNTER:
            return -1
    return value


def _placement_problem(board: ChessBoard) -> int:
    if count(board.pieces(WHITE, KING)) != 1 or count(board.pieces(BLACK, KING)) != 1:
        return _BAD_KINGS
    if board.by_kind[PAWN] & BACK_RANKS:
        return _BAD_PAWNS
    if board.attackers(board.side, board.king(1 - board.side), board.occupied()):
        return _BAD_CHECK
    return VALID


def _drop_unusable_rights(board: ChessBoard) -> None:
    usable = 0
    for side in range(2):
        if board.king(side) == relative_square(side, _E1):
            corners = bit(relative_square(side, 0)) | bit(relative_square(side, 7))
            usable |= board.pieces(side, ROOK) & corners
    board.castling &= usable
    target, step = board.en_passant, pawn_step(board.side)
    if target != NO_SQUARE and not (
        relative_rank(board.side, target) == 5
        and contains(board.pieces(1 - board.side, PAWN), target - step)
        and board.occupied() & (bit(target) | bit(target + step)) == 0
        and en_passant_capturers(board, target)
    ):
        board.en_passant = NO_SQUARE


def empty_board(board: ChessBoard) -> None:
    """Make a zeroed board ready for pieces."""
    for square in range(64):
        board.kind_on[square] = NO_PIECE
    board.en_passant = NO_SQUARE


def finish_setup(board: ChessBoard) -> int:
    """Check a board that was set up piece by piece. Returns VALID, or an index into PROBLEMS."""
    problem = _placement_problem(board)
    if problem:
        return problem
    _drop_unusable_rights(board)
    finish_board(board)
    return VALID


def read_fen(text: Pointer[UInt8], start: int, end: int, board: ChessBoard) -> int:
    """Fill a zeroed board from `text[start:end]`. Returns VALID, or an index into PROBLEMS."""
    cursor = local(_Cursor)
    cursor.text, cursor.at, cursor.end = text, start, end
    empty_board(board)
    cursor.next_field()
    problem = _read_pieces(cursor, board)
    if problem:
        return problem
    if cursor.next_field() and not _read_side(cursor, board):
        return _BAD_SIDE
    if cursor.next_field() and not _read_castling(cursor, board):
        return _BAD_CASTLING
    if not cursor.next_field():
        return _TOO_SHORT
    if not _read_en_passant(cursor, board):
        return _BAD_EN_PASSANT
    clock, number = _read_counter(cursor), _read_counter(cursor)
    if clock < 0 or number < 0 or cursor.next_field():
        return _BAD_COUNTERS
    board.halfmove_clock, board.fullmove_number = clock, max(number, 1)
    return finish_setup(board)


@kernel
def read_fens(
    text: Pointer[UInt8],
    offsets: Pointer[int],
    total: int,
    boards: Pointer[ChessBoard],
    problems: Pointer[UInt8],
) -> None:
    """Read the FEN between each two offsets into a zeroed board, and note its problem."""
    for index in range(total):
        problems[index] = read_fen(text, offsets[index], offsets[index + 1], boards[index])
