"""The sets of cells that every grid game of up to 64 cells has. Bit 0 is the top left cell."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from evallearn.features.square_sets import SquareSet
from evallearn.games.grid import EMPTY, GridBoard, GridGame
from evallearn.native import inline
from evallearn.native.bits import shift_left, shift_right, signed

Reader = Callable[[GridBoard, int], Any]

_MOST_CELLS = 64
_FEWEST_FOR_RINGS = 3  # rows and columns


def grid_sets(game: GridGame) -> Iterator[SquareSet]:
    """A stored model relies on what each name means."""
    if len(game.cell_names) > _MOST_CELLS:
        return
    for name, phrase, reader, table in (*_piece_sets(game), *_fixed_sets(game)):
        yield SquareSet(game, _named(game, reader, name, phrase), table)

    def to_move(board: GridBoard, side: int) -> bool:
        return board.side == side

    yield SquareSet(game, _named(game, to_move, "to_move", "We have the move."), is_condition=True)


def _named(game: GridGame, reader: Reader, name: str, phrase: str) -> Reader:
    """The function as if the game's author had written it: it depends on the game's size."""
    reader.__name__, reader.__doc__, reader.__module__ = name, phrase, type(game).__module__
    return reader


def _bits(cells: Iterable[int]) -> int:
    return signed(sum(1 << cell for cell in cells))


def _piece_sets(game: GridGame) -> Iterator[tuple[str, str, Reader, str | None]]:
    (rows, columns), cells = game.size, range(len(game.cell_names))
    every_cell = _bits(cells)
    not_first, not_last = (_bits(x for x in cells if x % columns != y) for y in (0, columns - 1))

    @inline
    def holding(board: GridBoard, sign: int, least: int, most: int) -> int:
        found = 0
        for row in range(rows):
            for column in range(columns):
                holds = least <= sign * board.cells[row, column] <= most
                found |= shift_left(int(holds), row * columns + column)
        return found

    def around(found: int) -> int:
        beside = shift_left(found & not_last, 1) | shift_right(found & not_first, 1)
        wide = found | beside
        return (beside | shift_left(wide, columns) | shift_right(wide, columns)) & every_cell

    def kinds(least: int, most: int) -> Reader:
        return lambda board, side: holding(board, 1 - 2 * side, least, most)

    def next_to(reader: Reader) -> Reader:
        return lambda board, side: around(reader(board, side))

    letters = game.pieces[0]
    pieces, empty = kinds(1, len(letters)), kinds(EMPTY, EMPTY)
    yield "pieces", "Our pieces.", pieces, None
    for kind, letter in enumerate(letters if len(letters) > 1 else "", 1):
        yield (
            f"pieces_{letter}",
            f"Our {letter} pieces.",
            kinds(kind, kind),
            "the kind of our piece",
        )
    yield "empty", "Vacant.", empty, None
    yield "next_to_pieces", "Next to our pieces.", next_to(pieces), None
    yield "next_to_empty", "Next to an empty cell.", next_to(empty), None


def _fixed_sets(game: GridGame) -> Iterator[tuple[str, str, Reader, str | None]]:
    (rows, columns), cells = game.size, range(len(game.cell_names))
    mirror = game._mirror or cells

    def fixed(wanted: Iterable[int]) -> Reader:
        listed = list(wanted)
        first, second = _bits(listed), _bits(mirror[cell] for cell in listed)
        return lambda board, side: second if side else first

    inward = [
        (min(row, rows - 1 - row), min(column, columns - 1 - column))
        for row, column in (divmod(cell, columns) for cell in cells)
    ]
    if min(game.size) >= _FEWEST_FOR_RINGS:
        yield "corners", "In a corner.", fixed(x for x in cells if max(inward[x]) == 0), None
        for ring in range((min(game.size) + 1) // 2):
            phrase = f"{ring} in from the edge." if ring else "On the edge."
            found = fixed(x for x in cells if min(inward[x]) == ring)
            yield f"ring_{ring}", phrase, found, "distance from the edge"
    if any(mirror[cell] // columns != cell // columns for cell in cells):  # the sides face
        for row in range(rows):
            found = fixed(x for x in cells if x // columns == row)
            yield f"row_{row + 1}", f"On our row {row + 1}.", found, "our row"
