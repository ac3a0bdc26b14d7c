"""A grid game's board: the first player's pieces are dark discs, and the second's light."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from evallearn.games.grid.board import GridBoard
from evallearn.games.picture import GridPicture, Piece, disc


class DiscPicture(GridPicture):
    """With several kinds of piece, each has its letter."""

    def __init__(self, game: Any) -> None:
        super().__init__(game.grid, game.hexagonal)
        self._game, has_kinds = game, len(game.pieces[0]) > 1
        self.symbols = {
            letter: disc(side == 0, letter.upper() * has_kinds)
            for side, letters in enumerate(game.pieces)
            for letter in letters
        }

    def pieces(self, board: GridBoard) -> list[Piece]:
        cells = zip(self._game.cell_names, np.ravel(board.cells.to_numpy()).tolist(), strict=True)
        return [Piece(name, self._game.pieces[x < 0][abs(x) - 1]) for name, x in cells if x]

    def clicks(self, board: GridBoard, move: int) -> list[list[str]]:
        cells = [self._game.cell_names[cell] for cell in self._game.cells_of(move)]
        return [cells] if cells else []

    def without_each_piece(self, board: GridBoard) -> Iterator[tuple[str, int, str]]:
        cells = np.ravel(board.cells.to_numpy())
        for cell in np.flatnonzero(cells):
            left = np.where(np.arange(len(cells)) == cell, 0, cells)
            text = self._game.text_of(left, board.side)
            yield self._game.cell_names[cell], int(cells[cell] < 0), text
