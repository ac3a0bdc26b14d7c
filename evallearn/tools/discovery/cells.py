"""A game's cells as pattern tables see them: their states, their neighbours and their images."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evallearn.features.grid import everywhere
from evallearn.features.patterns import MOST_PLACEMENTS
from evallearn.games import Board, Game
from evallearn.games.grid import GridGame
from evallearn.native import Kernel
from evallearn.tools.discovery.columns import Boards, Words, read_columns

States = NDArray[np.int8]

_MOST_ARRANGEMENTS = 3**9
_FEWEST_CELLS = 4  # a game with so many states that no more would fit gets no patterns
_LONGEST_FIXED_SIDE = 10  # on a larger grid, a shape has the same weights wherever it lies


class CellColumns:
    """Each side's view of the cells, as `pattern` reads them in a game that is not a grid game.

    `read` gives a line of states for each side and cell, and last a line of signs for each side.
    """

    slides = False

    def __init__(self, game: Game, states: int) -> None:
        self.game, self.states = game, states
        self.longest = max(n for n in range(1, 16) if states**n <= _MOST_ARRANGEMENTS)
        numbers = {name: number for number, name in enumerate(game.cell_names)}
        self._places = {
            numbers[name]: (row, column)
            for row, names in enumerate(game.grid)
            for column, name in enumerate(names)
            if name in numbers
        }

    @staticmethod
    def of(game: Game) -> "CellColumns | None":
        """None for a game whose patterns cannot be searched."""
        if isinstance(game, GridGame):
            found: CellColumns = _GridColumns(game)
        elif type(game).cell_state is not None and game.grid:
            found = _ReadColumns(game)
        else:
            return None
        return found if found.longest >= _FEWEST_CELLS else None

    def read(self, boards: Boards, chosen: Words) -> States:
        raise NotImplementedError

    def placements(self, shape: Sequence[int]) -> Words:
        """For each place where a table of this shape counts: its line of signs, and its cells'."""
        raise NotImplementedError

    def can_be_declared(self, shape: Sequence[int]) -> bool:
        """Whether `pattern` would accept the shape."""
        return True

    def neighbours(self, shape: Sequence[int]) -> list[int]:
        """The cells that touch a shape, at a side or a corner."""
        places = [self._places[cell] for cell in shape]
        return [
            cell
            for cell, (row, column) in self._places.items()
            if cell not in shape and any(max(abs(row - r), abs(column - c)) == 1 for r, c in places)
        ]

    def first_shapes(self) -> list[tuple[int, ...]]:
        """Each pair of neighbours, without those that have the same placements as another."""
        rows, columns = len(self.game.grid), len(self.game.grid[0])
        cells = [rows // 2 * columns + columns // 2] if self.slides else self._places
        pairs = [(cell, other) for cell in cells for other in self.neighbours([cell])]
        return list({self.identity(pair): pair for pair in reversed(pairs)}.values())

    def identity(self, shape: Sequence[int]) -> frozenset[frozenset[int]]:
        return frozenset(map(frozenset, self.placements(shape).tolist()))


class _ReadColumns(CellColumns):
    def __init__(self, game: Game) -> None:
        super().__init__(game, len(game.cell_states))
        cell_state = type(game).cell_state
        assert cell_state is not None

        def read_cell(board: Board, side: int, cell: int) -> int:
            return int(cell_state(board, side, cell))

        self._kernel = Kernel(read_cell, cell_state, {Board: game.board_type})

    def read(self, boards: Boards, chosen: Words) -> States:
        cells = itertools.product(range(2), range(len(self.game.cell_names)))
        states = read_columns([(self._kernel, *x) for x in cells], None, boards, chosen)
        signs = np.repeat([[1], [-1]], len(chosen), axis=1)
        return np.concatenate([np.clip(states, 0, self.states - 1), signs]).astype(np.int8)

    def placements(self, shape: Sequence[int]) -> Words:
        cells = len(self.game.cell_names)
        return np.array([[2 * cells + side, *(side * cells + x for x in shape)] for side in (0, 1)])


class _GridColumns(CellColumns):
    """A grid game's tables describe the mover alone, so there is one view and one line of signs."""

    game: GridGame

    def __init__(self, game: GridGame) -> None:
        super().__init__(game, len(game._letters))
        self.slides = max(game.size) > _LONGEST_FIXED_SIDE

    def read(self, boards: Boards, chosen: Words) -> States:
        game, fields = self.game, self.game.board_type.fields
        start, cells = fields["cells"].offset, len(game.cell_names)
        values = boards[chosen, start : start + cells].view(np.int8)
        movers = boards.view(np.int64)[chosen, fields["mover"].offset // 8, None]
        seen = np.where(movers > 0, values, -values[:, list(game._mirror or range(cells))])
        return np.concatenate([seen + self.states // 2, movers], axis=1).T.astype(np.int8, "C")

    def can_be_declared(self, shape: Sequence[int]) -> bool:
        most = len(self.game.cell_names) * len(self.game._group)
        return most <= MOST_PLACEMENTS or len(self.identity(shape)) <= MOST_PLACEMENTS

    def placements(self, shape: Sequence[int]) -> Words:
        game, shapes = self.game, [tuple(shape)]
        if self.slides:
            places = [self._places[cell] for cell in shape]
            shapes = everywhere(game, [(r - places[0][0], c - places[0][1]) for r, c in places])
        images = {tuple(image[x] for x in cells) for cells in shapes for image in game._group}
        return np.array([[len(game.cell_names), *cells] for cells in sorted(images)])
