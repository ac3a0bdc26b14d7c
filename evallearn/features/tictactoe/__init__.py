"""The built-in tic-tac-toe features. Importing this package registers them."""

from evallearn.features import Terms, feature
from evallearn.games.tictactoe import CELL_NAMES, LINE_COUNT, LINES, TicTacToeBoard, count, squares


@feature("tictactoe", ("one mark", "two marks"), textbook=(10, 30))
def open_lines(board: TicTacToeBoard, side: int, terms: Terms) -> None:
    """Lines that the opponent has not blocked, by how many marks a side has in them."""
    for index in range(LINE_COUNT):
        marks = count(board.marks[side] & LINES[index])
        if 0 < marks < 3 and board.marks[1 - side] & LINES[index] == 0:
            terms.add(marks - 1)


@feature("tictactoe", ("one, waiting", "one, to move", "several, waiting", "several, to move"))
def threats(board: TicTacToeBoard, side: int, terms: Terms) -> None:
    """Whether one empty cell or several would complete a line, and whose move it is."""
    winning_cells = 0
    for index in range(LINE_COUNT):
        if count(board.marks[side] & LINES[index]) == 2:
            winning_cells |= LINES[index] & board.empty()
    if winning_cells:
        terms.add(2 * (count(winning_cells) > 1) + (board.side == side))


@feature("tictactoe", CELL_NAMES)
def cells(board: TicTacToeBoard, side: int, terms: Terms) -> None:
    """Each mark in its cell."""
    for cell in squares(board.marks[side]):
        terms.add(cell)


@feature("tictactoe")
def tempo(board: TicTacToeBoard, side: int) -> bool:
    """Having the move."""
    return board.side == side
