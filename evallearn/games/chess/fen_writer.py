"""Writing FEN in compiled code, fast enough for exports of millions of positions."""

import numpy as np
from numpy.typing import NDArray

from evallearn.games.chess.board import NO_SQUARE, ChessBoard
from evallearn.games.chess.fen import CASTLING_ROOKS
from evallearn.games.chess.geometry import BLACK, NO_PIECE, PIECE_LETTERS
from evallearn.native import Pointer, Struct, Table, UInt8, kernel
from evallearn.native.bits import contains
from evallearn.native.primitives import local

_LONGEST = 128  # bytes: 82 for the first four fields, and room for any two counters
_SPACE, _SLASH, _DASH, _ZERO, _LETTER_A, _LETTER_B, _LETTER_W, _NEWLINE = b" /-0abw\n"
_LETTERS = Table("fen.letters", list((PIECE_LETTERS.upper() + PIECE_LETTERS).encode()))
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


def _put_rank(pen: _Pen, board: ChessBoard, rank: int) -> None:
    empty = 0
    for square in range(8 * rank, 8 * rank + 8):
        if board.kind_at(square) == NO_PIECE:
            empty += 1
            continue
        if empty:
            pen.put(_ZERO + empty)
        empty = 0
        pen.put(_LETTERS[6 * contains(board.all_pieces(BLACK), square) + board.kind_at(square)])
    if empty:
        pen.put(_ZERO + empty)
    pen.put(_SLASH if rank else _SPACE)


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


@kernel
def _write_lines(boards: Pointer[ChessBoard], total: int, text: Pointer[UInt8]) -> int:
    pen = local(_Pen)
    pen.text, pen.at = text, 0
    for index in range(total):
        for rank in range(7, -1, -1):
            _put_rank(pen, boards[index], rank)
        _put_state(pen, boards[index])
        pen.put(_NEWLINE)
    return pen.at


def write_fens(boards: NDArray[np.uint8]) -> list[str]:
    text = np.empty(_LONGEST * len(boards), np.uint8)
    length = _write_lines(np.ascontiguousarray(boards), len(boards), text)
    return text[:length].tobytes().decode("ascii").splitlines()
