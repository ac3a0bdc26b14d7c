"""What a grid game's rules and features see: the cells, and the list that moves are added to."""

from typing import TYPE_CHECKING, Any

from evallearn.games.board import MAX_MOVES, Board, MoveList, with_slot
from evallearn.native import Array, Int8, Struct, inline, sized

EMPTY = 0
OUTSIDE = 100  # what `at` finds beyond the edge
DIRECTIONS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))

_LINE_STEPS = DIRECTIONS[4:]
_NO_CELL = -(1 << 62)


class GridBoard(Board):
    """A cell holds 0 if it is empty, k for the first player's kth piece, and -k for the second's.

    `board_type_for` adds `cells[row, column]`, and the constants `rows` and `columns`.
    """

    mover: int  # 1 if the first player is to move, else -1
    piece_count: int  # brought up to date after `play`
    moves_again: int  # `play` sets it to keep the turn

    if TYPE_CHECKING:
        cells: Any
        rows: int
        columns: int

    def inside(self, row: int, column: int) -> bool:
        return 0 <= row < self.rows and 0 <= column < self.columns

    def at(self, row: int, column: int) -> int:
        """What a cell holds; OUTSIDE beyond the edge."""
        return int(self.cells[row, column]) if self.inside(row, column) else OUTSIDE

    def count(self, piece: int) -> int:
        """How many cells hold `piece`."""
        found = 0
        for row in range(self.rows):
            for column in range(self.columns):
                found += self.cells[row, column] == piece
        return found

    @inline
    def run(self, piece: int, row: int, column: int, down: int, right: int) -> int:
        """How many of `piece` follow a cell, unbroken, in one of the DIRECTIONS."""
        for length in range(self.rows + self.columns):
            row, column = row + down, column + right
            if not self.inside(row, column) or self.cells[row, column] != piece:
                return length
        raise ValueError("the direction leads nowhere")

    def has_line(self, piece: int, length: int) -> bool:
        """Whether `length` or more of `piece` stand in a row, a column or a diagonal."""
        for row in range(self.rows):
            for column in range(self.columns):
                if self.cells[row, column] == piece:
                    for down, right in _LINE_STEPS:
                        if self.run(piece, row, column, down, right) + 1 >= length:
                            return True
        return False


def board_type_for(rows: int, columns: int) -> type[GridBoard]:
    members = {"cells": sized(rows, columns), "rows": rows, "columns": columns}
    return type("GridBoard", (GridBoard,), {"__annotations__": {"cells": Array[Int8]}, **members})


class GridMoves(Struct):
    """What a grid game's `generate` is handed. Its one method is `add`.

    Cells are numbered along the rows from the top left. A move's code is its cell; or, of a move
    with two, the first times the number of cells, plus the second.
    """

    listed: MoveList
    rows: int
    columns: int
    has_two_cells: int

    def _cell(self, row: int, column: int) -> int:
        if not (0 <= row < self.rows and 0 <= column < self.columns):
            raise IndexError("a move is off the board")
        return row * self.columns + column

    def add(self, row: int, column: int, to_row: int = _NO_CELL, to_column: int = _NO_CELL) -> None:
        """Add a legal move, as the numbers that `play` takes."""
        if self.has_two_cells != (to_row != _NO_CELL):
            raise TypeError("give moves.add the same numbers that play takes")
        if self.listed.count == MAX_MOVES:
            raise IndexError("there are too many moves")
        code = target = self._cell(row, column)
        if self.has_two_cells:
            target = self._cell(to_row, to_column)
            code = code * self.rows * self.columns + target
        self.listed.add(with_slot(code, target + 1))
