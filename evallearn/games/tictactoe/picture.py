"""The noughts and the crosses."""

from evallearn.games.game import Game
from evallearn.games.picture import GridPicture, Piece
from evallearn.games.tictactoe.board import CELL_NAMES, TicTacToeBoard
from evallearn.native.bits import squares

_PEN = 'fill="none" stroke="#2b2b2b" stroke-width="9" stroke-linecap="round"'


class TicTacToePicture(GridPicture):
    def __init__(self, game: Game) -> None:
        super().__init__([CELL_NAMES[first : first + 3] for first in (0, 3, 6)])
        cross, nought = '<path d="M25 25 75 75M75 25 25 75"', '<circle cx="50" cy="50" r="27"'
        self.symbols = {"X": f"{cross} {_PEN}/>", "O": f"{nought} {_PEN}/>"}

    def pieces(self, board: TicTacToeBoard) -> list[Piece]:
        marks = ((side, cell) for side in range(2) for cell in squares(board.marks[side]))
        return [Piece(CELL_NAMES[cell], "XO"[side]) for side, cell in marks]

    def clicks(self, board: TicTacToeBoard, move: int) -> list[list[str]]:
        return [[CELL_NAMES[move]]]
