"""A grid game's pattern tables: a weight for each arrangement of some cells, as the mover sees it.

One cached kernel serves every table with as many cells, so a new pattern costs no compiling.
"""

import functools
import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.features.terms import Record, record_term
from evallearn.games.grid import GridBoard, GridGame
from evallearn.native import Array, Int8, Int32, Kernel, Pointer, Struct, inline, sized
from evallearn.native.kernels import BoundKernel
from evallearn.native.primitives import address_of, elements_from

Cells = tuple[int, ...]
Axes = tuple[tuple[str, ...], ...]

NO_ENTRY = -1  # the word before a pattern's weights is 0, so scoring needs no branch


@dataclass(frozen=True, eq=False)
class PatternTable:
    """Where a pattern lies on the board, and the entry for each arrangement there.

    An arrangement is the cells' values read as the digits of a number, whose base is `states`.
    The values are negated for the second player, and so is that number.
    """

    states: int
    cells: NDArray[np.int32]  # by the side to move, the placement and the digit
    origins: NDArray[np.int32]  # by side and placement: where `entries` has the empty arrangement
    entries: NDArray[np.int32]

    @property
    def placements(self) -> int:
        return int(self.cells.shape[1])

    @property
    def digest(self) -> str:
        arrays = (each.astype("<i4").tobytes() for each in (self.cells, self.origins, self.entries))
        return hashlib.sha256(b"".join(arrays)).hexdigest()[:16]

    def _entry_of_each_placement(self, board: GridBoard) -> NDArray[np.int32]:
        digits = board.cells.to_numpy().ravel()[self.cells[board.side]].astype(int)
        numbers = digits @ self.states ** np.arange(digits.shape[1])[::-1]
        return np.asarray(self.entries[self.origins[board.side] + board.mover * numbers])

    def entries_in(self, board: GridBoard) -> list[int]:
        """The entries that the mover collects, by plain Python."""
        found = self._entry_of_each_placement(board)
        return list(found[found != NO_ENTRY].tolist())

    def heaviest_placement(self, board: GridBoard, sizes: NDArray[np.float64]) -> list[int]:
        """The cells of the placement whose entry has the largest of `sizes`."""
        found = self._entry_of_each_placement(board)
        heaviest = np.where(found == NO_ENTRY, 0, sizes[found]).argmax()
        return list(self.cells[board.side, heaviest].tolist())

    def bind(self) -> Kernel[int]:
        """Code that is called as any feature's is."""
        places = np.concatenate([self.origins[:, :, None], self.cells], axis=2, dtype=np.int32)
        table = _Table(places=places, entries=self.entries, count=self.placements)
        return BoundKernel(_kernel(self.cells.shape[2], self.states), table)


class _Table(Struct):
    places: Pointer[Int32]  # each placement's origin, and then its cells
    entries: Pointer[Int32]
    count: int


class _AnyBoard(GridBoard):
    cells: Array[Int8] = sized(1)  # built-in code does not check indices


@functools.cache
def _kernel(length: int, states: int) -> Kernel[int]:
    @inline
    def entry_at(board: _AnyBoard, table: _Table, placement: int) -> int:
        place = elements_from(table.places, (board.side * table.count + placement) * (length + 1))
        number = 0
        for digit in range(length):
            number = number * states + board.cells[place[digit + 1]]
        return table.entries[place[0] + board.mover * number]

    def add_patterns(board: _AnyBoard, weights: Pointer[int], record: Record, table: _Table) -> int:
        total = 0
        if address_of(record) == 0:
            for placement in range(table.count):
                total += weights[entry_at(board, table, placement)]
            return board.mover * total
        for placement in range(table.count):
            entry = entry_at(board, table, placement)
            if entry != NO_ENTRY:
                record_term(record, entry, 1.0, board.side)
        return 0

    add_patterns.__name__ += f"_{length}_{states}"  # its name in the cache
    return Kernel(add_patterns)


def images(game: GridGame, shapes: Iterable[Cells]) -> list[Cells]:
    """The shapes and their images under the game's symmetries, with each set of cells once."""
    found: dict[frozenset[int], Cells] = {}
    for shape in shapes:
        for symmetry in game._group:
            image = tuple(symmetry[cell] for cell in shape)
            found.setdefault(frozenset(image), image)
    return list(found.values())


def _reorderings(game: GridGame, shapes: Sequence[Cells]) -> set[Cells]:
    """The orders in which the symmetries make one placement be read as another, or as itself."""
    placements = {frozenset(cells): cells for cells in images(game, shapes)}
    orders = {tuple(range(len(shapes[0])))}
    for cells in shapes:
        for symmetry in game._group:
            image = [symmetry[cell] for cell in cells]
            orders.add(tuple(map(image.index, placements[frozenset(image)])))
    while new := {tuple(one[x] for x in other) for one in orders for other in orders} - orders:
        orders |= new
    return orders


def _table(
    game: GridGame, placements: Sequence[Cells], origins: Any, entries: Any, axes: Axes
) -> tuple[PatternTable, Axes]:
    """Add the second player's view: through the colour mirror, or else with entries of its own."""
    cells = np.array(placements, np.int32).reshape(len(placements), -1)
    origins = np.broadcast_to(origins, len(cells))
    if game._mirror is not None:
        views, starts = [cells, np.array(game._mirror)[cells]], [origins, origins]
    else:
        views, starts = [cells, cells], [origins, origins + len(entries)]
        size = np.prod([len(axis) for axis in axes], dtype=int)
        entries = np.concatenate([entries, np.where(entries == NO_ENTRY, NO_ENTRY, entries + size)])
        axes = (tuple(f"{name} to move" for name in game.side_names), *axes)
    arrays = (np.array(each, np.int32) for each in (views, starts, entries))
    return PatternTable(len(game._letters), *arrays), axes


def shape_table(game: GridGame, shapes: Sequence[Cells]) -> tuple[PatternTable, Axes]:
    """One table for these shapes and their images. Mirror images of an arrangement share an entry.

    An entry's name has the first player's letters for the mover's pieces. Cells that are all empty
    have no entry.
    """
    states, length = len(game._letters), len(shapes[0])
    numbers = np.arange(states**length).reshape((states,) * length)
    shared = np.max([numbers.transpose(order) for order in _reorderings(game, shapes)], axis=0)
    empty = numbers.size // 2
    kept = np.setdiff1d(shared, [empty])
    entries = np.where(shared == empty, NO_ENTRY, np.searchsorted(kept, shared)).ravel()
    digits = np.stack(np.unravel_index(kept, numbers.shape), axis=1)
    names = np.array(list(game._letters))[digits].view(f"U{length}").ravel().tolist()
    return _table(game, images(game, shapes), empty, entries, (tuple(names),))


def cell_table(game: GridGame) -> tuple[PatternTable, Axes]:
    """An entry for each piece on each cell; cells that are images of each other share it."""
    firsts, orbits = np.unique(np.min(game._group, axis=0), return_inverse=True)
    return _grouped_table(game, orbits, (tuple(game.cell_names[cell] for cell in firsts),))


def rank_table(game: GridGame) -> tuple[PatternTable, Axes]:
    """An entry for each piece on each row, as the first player sees the board."""
    rows, columns = game.size
    names = tuple(f"row {row + 1}" for row in range(rows))
    return _grouped_table(game, np.arange(rows * columns) // columns, (names,))


def count_table(game: GridGame) -> tuple[PatternTable, Axes]:
    """An entry for each piece, wherever it stands."""
    return _grouped_table(game, np.zeros(len(game.cell_names), int), ())


def _grouped_table(game: GridGame, groups: Any, named: Axes) -> tuple[PatternTable, Axes]:
    """An entry for each piece in each group of cells. `groups` has each cell's, by number."""
    kinds, count = len(game.pieces[0]), groups.max() + 1
    rows = np.array([*range(2 * kinds - 1, kinds - 1, -1), 0, *range(kinds)])
    entries = rows * count + np.arange(count)[:, None]
    entries[:, kinds] = NO_ENTRY
    letters = [f" {letter}" if kinds > 1 else "" for letter in game.pieces[0]]
    owners = tuple(f"{owner}{letter}" for owner in ("mover", "opponent") for letter in letters)
    placements = [(cell,) for cell in range(len(groups))]
    return _table(game, placements, groups * len(rows) + kinds, entries.ravel(), (owners, *named))


def tempo_table(game: GridGame) -> tuple[PatternTable, Axes]:
    """The pattern of no cells, whose one entry the mover always collects."""
    return _table(game, [()], 0, np.zeros(1, int), ())


def plain_function(table: PatternTable, axes: Axes) -> Callable[..., Any]:
    """The feature as plain Python."""

    def add_entries(board: GridBoard, side: int, terms: Any) -> None:
        if board.side == side:
            for entry in table.entries_in(board):
                terms.add(entry)

    def has_move(board: GridBoard, side: int) -> bool:
        return board.side == side

    return add_entries if axes else has_move
