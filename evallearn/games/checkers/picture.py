"""A checkers board, with each square's number."""

import itertools
from collections.abc import Iterator

from evallearn.games.checkers.board import CheckersBoard
from evallearn.games.checkers.geometry import BLACK, WHITE
from evallearn.games.checkers.rules import move_path
from evallearn.games.game import Game
from evallearn.games.picture import (
    DARK,
    LIGHT,
    UNIT,
    Cell,
    GridPicture,
    Piece,
    disc,
    label,
    polygon,
)
from evallearn.native.bits import contains, squares

_CROWN = '<path d="M30 63 26 37 39 48 50 31 61 48 74 37 70 63z" fill="#e0a800" stroke="#7a5b00"/>'


class CheckersPicture(GridPicture):
    near_side = WHITE

    def __init__(self, game: Game) -> None:
        super().__init__(game.grid)
        self._game = game
        self.symbols = {
            f"{colour} {kind}": disc(colour == "black") + _CROWN * (kind == "king")
            for colour, kind in itertools.product(("black", "white"), ("man", "king"))
        }

    def draw_cell(self, name: str, row: int, column: int) -> str:
        drawn = polygon(Cell.square(name, row, column).outline, DARK if name else LIGHT)
        return drawn + label(name, UNIT * column + 3, UNIT * row + 17, LIGHT, 16, "start")

    def _placed(self, board: CheckersBoard) -> Iterator[Piece]:
        for kind, pieces in (("man", ~board.crowned), ("king", board.crowned)):
            for square in squares(pieces & board.occupied()):
                colour = "black" if contains(board.all_pieces(BLACK), square) else "white"
                yield Piece(str(square + 1), f"{colour} {kind}")

    def pieces(self, board: CheckersBoard) -> list[Piece]:
        return list(self._placed(board))

    def clicks(self, board: CheckersBoard, move: int) -> list[list[str]]:
        hops = itertools.pairwise(str(square + 1) for square in move_path(move))
        return [[cell for hop in hops for cell in hop]]

    def without_each_piece(self, board: CheckersBoard) -> Iterator[tuple[str, int, str]]:
        lifted = zip(self._placed(board), self._game.without_each_piece(board), strict=True)
        return ((piece.cell, side, text) for piece, (side, _, text) in lifted)
