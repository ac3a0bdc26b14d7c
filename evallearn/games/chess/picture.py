"""A chess board, with python-chess's drawings of the pieces."""

import re
from collections.abc import Iterator

import chess.svg

from evallearn.games.chess.board import ChessBoard
from evallearn.games.chess.geometry import KING, PIECE_NAMES, SQUARE_NAMES
from evallearn.games.chess.moves import move_origin, move_target
from evallearn.games.game import Game
from evallearn.games.picture import DARK, LIGHT, UNIT, Cell, GridPicture, Piece, label, polygon
from evallearn.native.bits import squares

_SIDES = ("white", "black")


def _symbol(letter: str) -> str:
    drawing = re.sub(r' (?:id|class)="[^"]*"', "", chess.svg.PIECES[letter])
    return f'<g transform="scale({UNIT / chess.svg.SQUARE_SIZE:.4f})">{drawing}</g>'


class ChessPicture(GridPicture):
    near_side = 0

    def __init__(self, game: Game) -> None:
        super().__init__(game.grid)
        names = (f"{side} {kind}" for side in _SIDES for kind in PIECE_NAMES)
        self._game, self.symbols = game, dict(zip(names, map(_symbol, "PNBRQKpnbrqk"), strict=True))

    def draw_cell(self, name: str, row: int, column: int) -> str:
        fill, ink = (DARK, LIGHT) if (row + column) % 2 else (LIGHT, DARK)
        drawn = polygon(Cell.square(name, row, column).outline, fill)
        drawn += label(name[0], UNIT * column + 11, UNIT * row + 94, ink) * (row == 7)
        return drawn + label(name[1], UNIT * column + 89, UNIT * row + 21, ink) * (column == 7)

    def _placed(self, board: ChessBoard, kinds: int) -> Iterator[tuple[str, int, int]]:
        for kind in range(kinds):
            for side in range(2):
                yield from (
                    (SQUARE_NAMES[x], side, kind) for x in squares(board.pieces(side, kind))
                )

    def pieces(self, board: ChessBoard) -> list[Piece]:
        placed = self._placed(board, KING + 1)
        return [Piece(cell, f"{_SIDES[side]} {PIECE_NAMES[kind]}") for cell, side, kind in placed]

    def clicks(self, board: ChessBoard, move: int) -> list[list[str]]:
        return [[SQUARE_NAMES[move_origin(move)], SQUARE_NAMES[move_target(move)]]]

    def without_each_piece(self, board: ChessBoard) -> Iterator[tuple[str, int, str]]:
        lifted = zip(self._placed(board, KING), self._game.without_each_piece(board), strict=True)
        return ((cell, side, text) for (cell, side, _), (*_, text) in lifted)
