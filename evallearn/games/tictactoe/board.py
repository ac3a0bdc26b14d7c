"""The tic-tac-toe position and its rules."""

from evallearn.games.board import FINISHED, PLAYING, Board, MoveList, with_slot
from evallearn.native import Array, Table, sized
from evallearn.native.bits import bit, squares
from evallearn.native.random import combine

CELL_NAMES = tuple(column + row for row in "321" for column in "abc")
ALL_CELLS = 0o777
# Each octal digit is a row: three rows, three columns, two diagonals.
LINES = Table("tictactoe.lines", [0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124])
LINE_COUNT = LINES.length


class TicTacToeBoard(Board):
    marks: Array[int] = sized(2)  # each side's set of cells

    def empty(self) -> int:
        return ALL_CELLS & ~(self.marks[0] | self.marks[1])

    def has_line(self, side: int) -> bool:
        for index in range(LINE_COUNT):
            if self.marks[side] & LINES[index] == LINES[index]:
                return True
        return False


def finish_board(board: TicTacToeBoard) -> None:
    """Derive the header from the marks and the side to move."""
    board.key = combine(board.marks[0] | board.marks[1] << 9, board.side)
    board.ending = FINISHED if board.has_line(1 - board.side) or not board.empty() else PLAYING


def generate(board: TicTacToeBoard, moves: MoveList) -> None:
    if board.ending == PLAYING:
        for cell in squares(board.empty()):
            moves.add(with_slot(cell, 9 * board.side + cell))


def play(board: TicTacToeBoard, move: int) -> None:
    board.marks[board.side] |= bit(move)
    board.side = 1 - board.side
    finish_board(board)


def outcome(board: TicTacToeBoard) -> int:
    return 2 * board.side - 1 if board.has_line(1 - board.side) else 0
