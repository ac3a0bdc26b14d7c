"""The features that any game has unasked: tables over the places of its board.

Nothing is known of the game's symmetries, so each table has weights for each side to move, all in
the first player's points. One cached kernel serves every game.
"""

import hashlib
import itertools
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.features.places import MOST_PLACES, Place, places_of
from evallearn.features.terms import MAX_TERMS, Record, record_term
from evallearn.games import Board, Game
from evallearn.native import Array, Int32, Kernel, Pointer, Struct, kernel, sized
from evallearn.native.bits import shift_left
from evallearn.native.kernels import BoundKernel
from evallearn.native.primitives import address_of, elements_from, local, word_at

Axes = tuple[tuple[str, ...], ...]
Shape = Sequence[tuple[int, int]]

_PATTERNS, _ITEMS, _AMOUNTS, _PAIRS = range(4)
_LARGEST_AMOUNT = 1000
_PAIRED_ITEMS = 64  # the first so many of a position
_MOST_ITEMS_TO_PAIR = 500
_MOST_ARRANGEMENTS, _MOST_PLACED_ENTRIES = 3**9, 60_000
_USERS_TERMS = 256  # are left free in each position


class _Place(Struct):
    word: int
    left_shift: int
    right_shift: int
    mask: int
    low: int
    last: int
    usual: int
    first_item: int

    def number(self, board: Board) -> int:
        shifted = shift_left(word_at(board, self.word), self.left_shift) >> self.right_shift
        return (shifted & self.mask) - self.low

    def value(self, board: Board) -> int:
        return min(max(self.number(board), 0), self.last)


class _Table(Struct):
    kind: int
    side_size: int
    places: Pointer[_Place]
    place_count: int
    item_count: int
    placements: Pointer[Int32]  # each one's first entry, and then its places
    placement_count: int
    length: int
    base: int
    usual_arrangement: int


class _Numbers(Struct):
    of: Array[int] = sized(MOST_PLACES)


def _term(weights: Pointer[int], record: Record, entry: int, value: int) -> int:
    if address_of(record) == 0:
        return weights[entry] * value
    record_term(record, entry, 1.0 * value, 0)
    return 0


def _pattern_terms(board: Board, weights: Pointer[int], record: Record, table: _Table) -> int:
    values, total = local(_Numbers), 0
    for index in range(table.place_count):
        values.of[index] = table.places[index].value(board)
    for index in range(table.placement_count):
        placement, arrangement = elements_from(table.placements, index * (table.length + 1)), 0
        for digit in range(table.length):
            arrangement = arrangement * table.base + values.of[placement[digit + 1]]
        if arrangement != table.usual_arrangement:
            entry = board.side * table.side_size + placement[0] + arrangement
            total += _term(weights, record, entry, 1)
    return total


@kernel
def _add_terms(board: Board, weights: Pointer[int], record: Record, table: _Table) -> int:
    if table.kind == _PATTERNS:
        return _pattern_terms(board, weights, record, table)
    items, count, total, first = local(_Numbers), 0, 0, board.side * table.side_size
    for index in range(table.place_count):
        place = table.places[index]
        value = place.value(board)
        item = place.first_item + value - (value > place.usual)
        if table.kind == _AMOUNTS:
            amount = min(max(place.number(board) - place.usual, -_LARGEST_AMOUNT), _LARGEST_AMOUNT)
            total += _term(weights, record, first + index, amount)
        elif value != place.usual and table.kind == _ITEMS:
            total += _term(weights, record, first + item, 1)
        elif value != place.usual and count < _PAIRED_ITEMS:
            for earlier in range(count):
                total += _term(weights, record, first + items.of[earlier] + item, 1)
            items.of[count], count = item * table.item_count, count + 1
    return total


@dataclass(frozen=True, eq=False)
class PlaceTable:
    kind: int
    axes: Axes  # but for the side to move
    places: Sequence[Place]
    cells: NDArray[np.int32]  # of a pattern: for each placement, its first entry and its places

    @property
    def terms(self) -> int:
        """The most that it adds in one position."""
        paired = min(len(self.places), _PAIRED_ITEMS)
        counts = {_PATTERNS: len(self.cells), _PAIRS: paired * (paired - 1) // 2}
        return counts.get(self.kind, len(self.places))

    @property
    def placements(self) -> int:
        """The most that the sizes of its values come to."""
        return self.terms * (_LARGEST_AMOUNT if self.kind == _AMOUNTS else 1)

    @property
    def digest(self) -> str:
        places = [(x.name, x.low, x.count, x.usual, x.values) for x in self.places]
        return hashlib.sha256(repr((places, self.cells.tolist())).encode()).hexdigest()[:16]

    def bind(self) -> Kernel[int]:
        """Code that is called as any feature's is."""
        firsts = [0, *itertools.accumulate(each.count - 1 for each in self.places)]
        rows = [
            (x.first_bit // 64 * 8, 64 - x.first_bit % 64 - x.width, 64 - x.width,
             -1 if x.is_signed else (1 << x.width) - 1, x.low, x.count - 1, x.usual, first)
            for x, first in zip(self.places, firsts, strict=False)
        ]  # fmt: skip
        length = self.cells.shape[1] - 1
        base, usual = (self.places[0].count, self.places[0].usual) if length else (0, 0)
        table = _Table(
            kind=self.kind, side_size=int(np.prod([len(axis) for axis in self.axes])),
            places=np.array(rows, np.int64), place_count=len(rows), item_count=firsts[-1],
            placements=self.cells, placement_count=len(self.cells), length=length, base=base,
            usual_arrangement=sum(usual * base**digit for digit in range(length)) if length else -1,
        )  # fmt: skip
        return BoundKernel(_add_terms, table)


_NO_CELLS = np.zeros((1, 1), np.int32)


def _tables(places: Sequence[Place]) -> Iterator[tuple[str, str, PlaceTable]]:
    yield "to_move", "Whose turn it is.", PlaceTable(_PATTERNS, (), (), _NO_CELLS)
    if amounts := [each for each in places if not each.values and each.count > 3]:
        table = PlaceTable(_AMOUNTS, (tuple(x.name for x in amounts),), amounts, _NO_CELLS)
        yield "amounts", "Each number of the position, less its usual value.", table
    items = tuple(
        f"{x.name}={x.value_name(n)}" for x in places for n in range(x.count) if n != x.usual
    )
    if items:
        table = PlaceTable(_ITEMS, (items,), places, _NO_CELLS)
        yield "items", "Each place that does not have its usual value.", table
    if grid := [each for each in places if each.spot is not None]:
        yield from _patterns(grid)
    if 1 < len(items) <= _MOST_ITEMS_TO_PAIR:
        yield (
            "item_pairs",
            "Each pair of items.",
            PlaceTable(_PAIRS, (items, items), places, _NO_CELLS),
        )


def _lines(length: int) -> dict[str, Shape]:
    steps = {"row": (0, 1), "column": (1, 0), "diagonal": (1, 1), "antidiagonal": (1, -1)}
    return {x: [(n * down, n * right) for n in range(length)] for x, (down, right) in steps.items()}


def _blocks(rows: int, columns: int) -> dict[str, Shape]:
    sizes = dict.fromkeys([(rows, columns), (columns, rows)])
    return {f"{x}x{y}": list(itertools.product(range(x), range(y))) for x, y in sizes}


def _patterns(grid: Sequence[Place]) -> Iterator[tuple[str, str, PlaceTable]]:
    """Each kind of pattern takes the largest of its shapes that fits the board and the limits."""
    lines, blocks = [_lines(n) for n in (5, 4, 3)], [_blocks(*x) for x in ((3, 3), (2, 3), (2, 2))]
    families = {
        "lines": ("Each arrangement along a line, wherever it lies.", lines, False),
        "blocks": ("Each arrangement in a block, wherever it lies.", blocks, False),
        "placed_lines": ("Each arrangement along a line, by its first cell.", lines[1:], True),
        "placed_blocks": ("Each arrangement in a block, by its first cell.", blocks[1:], True),
    }
    for name, (about, choices, is_placed) in families.items():
        for table in filter(None, (_pattern(grid, shapes, is_placed) for shapes in choices)):
            yield name, about, table
            break


def _pattern(grid: Sequence[Place], shapes: dict[str, Shape], is_placed: bool) -> PlaceTable | None:
    number_at, found = {each.spot: number for number, each in enumerate(grid)}, []
    for (name, shape), first in itertools.product(shapes.items(), grid):
        row, column = first.spot or (0, 0)
        cells = [number_at.get((row + down, column + right), -1) for down, right in shape]
        if -1 not in cells:
            found.append((f"{name} {first.name}" if is_placed else name, cells))
    names, cell = list(dict.fromkeys(name for name, _ in found)), grid[0]
    size = cell.count ** len(found[0][1]) if found else 0
    if not 0 < size <= _MOST_ARRANGEMENTS or size * len(names) > _MOST_PLACED_ENTRIES:
        return None
    letters = [cell.value_name(value).split()[-1] for value in range(cell.count)]
    if len({each[0] for each in letters}) < len(letters):
        letters = list(string.digits + string.ascii_letters)[: cell.count]
    words = itertools.product([each[0] for each in letters], repeat=len(found[0][1]))
    rows = np.array([[size * names.index(name), *cells] for name, cells in found], np.int32)
    return PlaceTable(_PATTERNS, (tuple(names), tuple(map("".join, words))), grid, rows)


def place_fields(game: Game) -> Iterator[dict[str, Any]]:
    """The fields of each feature. A stored model relies on what each name means."""
    movers = (*(f"{name} to move" for name in game.side_names), *("to roll",) * game.has_dice)
    room = MAX_TERMS - _USERS_TERMS
    for name, about, table in _tables(places_of(game)):
        if table.terms <= room:
            room -= table.terms

            def function(board: Board, side: int, terms: Any) -> None:
                raise NotImplementedError("a table over places has no code of its own")

            function.__name__, function.__doc__ = name, about
            function.__module__ = game.module or type(game).__module__
            named = {"name": name, "game": game, "function": function}
            yield named | {"axes": (movers, *table.axes), "pattern": table}
