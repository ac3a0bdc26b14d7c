"""Writing FEN in compiled code, fast enough for exports of millions of positions."""

import numpy as np
from numpy.typing import NDArray

from evallearn.games.chess.board import NO_SQUARE, ChessBoard
from evallearn.games.chess.fen import CASTLING_ROOKS
from evallearn.games.chess.geometry import BLACK, NO_PIECE, PIECE_LETTERS
from evallearn.native import Pointer, Struct, Table, UInt8, kernel
from evallearn.native.bits import contains
from evallearn.native.primitives import local

LONGEST_FEN = 128  # bytes: 82 for the first four fields, and room for any two counters
_SPACE, _SLASH, _DASH, _ZERO, _LETTER_A, _LETTER_B, _LETTER_W, _NEWLINE = b" /-0abw\n"
_BLACK_LETTERS = NO_PIECE + 1  # where they start. An empty square's letter is the digit 0
_LETTERS = Table("fen.letters", list(f"{PIECE_LETTERS.upper()}0{PIECE_LETTERS}0".encode()))
_RIGHTS = Table("fen.rights", list("".join(CASTLING_ROOKS).encode()))
_CORNERS = Table("fen.corners", list(CASTLING_ROOKS.values()))


class _Pen(Struct):
    text: Pointer[UInt8]
    at: int

    def put(self, character: int) -> None:
        self.text[self.at] = character
        self.at += 1

    def put_number(self, number: int) -> None:
        power = 1
        while 10 * power <= number:
            power *= 10
        while power:
            self.put(_ZERO + number // power % 10)
            power //= 10


def _put_pieces(pen: _Pen, board: ChessBoard) -> None:
    """Each empty square rewrites the digit of its run, so that no branch depends on the board."""
    text, at, black = pen.text, pen.at, board.all_pieces(BLACK)
    for row in range(8):
        run = 0
        for file in range(8):
            square = 56 - 8 * row + file
            kind = board.kind_at(square)
            run = run + 1 if kind == NO_PIECE else 0
            at -= run > 1
            text[at] = _LETTERS[_BLACK_LETTERS * contains(black, square) + kind] + run
            at += 1
        text[at] = _SLASH if row < 7 else _SPACE
        at += 1
    pen.at = at


def _put_state(pen: _Pen, board: ChessBoard) -> None:
    pen.put(_LETTER_B if board.side == BLACK else _LETTER_W)
    pen.put(_SPACE)
    for right in range(4):
        if contains(board.castling, _CORNERS[right]):
            pen.put(_RIGHTS[right])
    if board.castling == 0:
        pen.put(_DASH)
    pen.put(_SPACE)
    if board.en_passant == NO_SQUARE:
        pen.put(_DASH)
    else:
        pen.put(_LETTER_A + board.en_passant % 8)
        pen.put(_ZERO + 1 + board.en_passant // 8)
    pen.put(_SPACE)
    pen.put_number(board.halfmove_clock)
    pen.put(_SPACE)
    pen.put_number(board.fullmove_number)


def write_fen_line(board: ChessBoard, text: Pointer[UInt8], at: int) -> int:
    """Write a FEN and a newline from `text[at]` on. Returns where they end."""
    pen = local(_Pen)
    pen.text, pen.at = text, at
    _put_pieces(pen, board)
    _put_state(pen, board)
    pen.put(_NEWLINE)
    return pen.at


@kernel
def _write_lines(boards: Pointer[ChessBoard], total: int, text: Pointer[UInt8]) -> int:
    at = 0
    for index in range(total):
        at = write_fen_line(boards[index], text, at)
    return at


def write_fens(boards: NDArray[np.uint8]) -> list[str]:
    text = np.empty(LONGEST_FEN * len(boards), np.uint8)
    length = _write_lines(np.ascontiguousarray(boards), len(boards), text)
    return text[:length].tobytes().decode("ascii").splitlines()
