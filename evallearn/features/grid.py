"""The features that a grid game has unasked: its cells, and patterns along lines and in blocks."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from evallearn.features.grid_patterns import (
    Axes,
    Cells,
    PatternTable,
    cell_table,
    count_table,
    images,
    plain_function,
    rank_table,
    shape_table,
    tempo_table,
)
from evallearn.games.grid import GridGame

Offsets = Sequence[tuple[int, int]]

_MOST_ARRANGEMENTS = 3**10
_SLIDING_LENGTH = 6  # long enough to tell an open four from a blocked one
_SHORTEST_LINE = 4


def pattern_fields(
    game: GridGame, name: str, about: str, made: tuple[PatternTable, Axes], module: str
) -> dict[str, Any]:
    """The fields of a `Feature` for one table, as if `module` had declared it."""
    table, axes = made
    function = plain_function(table, axes)
    function.__name__, function.__doc__, function.__module__ = name, about, module
    return {"name": name, "game": game, "function": function, "axes": axes, "pattern": table}


def default_fields(game: GridGame) -> Iterator[dict[str, Any]]:
    """The fields of each default feature. A stored model relies on what each name means."""
    made = {
        "cells": ("Each piece on its cell.", cell_table(game)),
        "tempo": ("Having the move.", tempo_table(game)),
        "counts": ("The number of pieces of each kind.", count_table(game)),
    }
    if game._mirror not in (None, *game._group):  # the players have a direction
        made["ranks"] = "Each piece on its row.", rank_table(game)
    longest = max(n for n in range(1, 11) if len(game._letters) ** n <= _MOST_ARRANGEMENTS)
    families = _in_place(game, longest) if max(game.size) <= longest else _sliding(game, longest)
    covered: set[frozenset[int]] = set()
    for name, shapes in families:
        if shapes and frozenset(shapes[0]) not in covered:
            covered |= set(map(frozenset, images(game, shapes)))
            cells = " ".join(game.cell_names[cell] for cell in shapes[0])
            about = f"The pieces on {cells}, and on each set of cells like it."
            made[name] = about, shape_table(game, shapes)
    for name, (about, table) in made.items():
        yield pattern_fields(game, name, about, table, type(game).__module__)


def _placed(game: GridGame, offsets: Offsets, row: int, column: int) -> Cells:
    """The cells at these offsets from one cell, as far as they are on the board."""
    rows, columns = game.size
    cells = ((row + down, column + right) for down, right in offsets)
    return tuple(r * columns + c for r, c in cells if 0 <= r < rows and 0 <= c < columns)


def everywhere(game: GridGame, offsets: Offsets) -> list[Cells]:
    """Each placement of a shape that lies wholly on the board."""
    placed = (_placed(game, offsets, *cell) for cell in itertools.product(*map(range, game.size)))
    return [cells for cells in placed if len(cells) == len(offsets)]


def _line(down: int, right: int, length: int) -> Offsets:
    return [(step * down, step * right) for step in range(length)]


def _block(rows: int, columns: int) -> Offsets:
    return list(itertools.product(range(rows), range(columns)))


def _sliding(game: GridGame, longest: int) -> Iterator[tuple[str, list[Cells]]]:
    """On a large board, a shape has the same weights wherever it lies."""
    steps = {"rows": (0, 1), "columns": (1, 0), "diagonals": (1, 1), "antidiagonals": (1, -1)}
    for name, (down, right) in steps.items():
        room = min(side for side, step in zip(game.size, (down, right), strict=True) if step)
        if room > 1:
            yield name, everywhere(game, _line(down, right, min(_SLIDING_LENGTH, longest, room)))
    yield "blocks", everywhere(game, _block(2, 2))


def _in_place(game: GridGame, longest: int) -> Iterator[tuple[str, list[Cells]]]:
    """On a small board, each whole line and each corner has weights of its own."""
    (rows, columns), names = game.size, game.cell_names
    lines = [("row", 0, 1, row, 0) for row in range(rows)]
    lines += [("column", 1, 0, 0, column) for column in range(columns)]
    for right, edge in ((1, 0), (-1, columns - 1)):
        lines += [("diagonal", 1, right, 0, column) for column in range(columns)]
        lines += [("diagonal", 1, right, row, edge) for row in range(1, rows)]
    for kind, down, right, row, column in lines:
        cells = _placed(game, _line(down, right, longest), row, column)
        if len(cells) >= min(_SHORTEST_LINE, max(rows, columns)):
            yield f"{kind}_{names[cells[0]]}_{names[cells[-1]]}", [cells]
    corners = itertools.product(((0, 1), (rows - 1, -1)), ((0, 1), (columns - 1, -1)))
    for (row, down), (column, right) in corners:
        for height, width in ((3, 3), (2, 5), (5, 2)):
            offsets = [(r * down, c * right) for r, c in _block(height, width)]
            cells = _placed(game, offsets, row, column)
            if len(cells) == len(offsets) <= longest:
                yield f"corner_{names[cells[0]]}_{names[cells[-1]]}", [cells]
    yield "blocks", everywhere(game, _block(2, 2))
