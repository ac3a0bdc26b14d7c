"""`Picture`: how a game looks, and which cells make a move. Every drawing of a board uses it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

UNIT = 100  # the width of a square, and of a piece's symbol
LIGHT, DARK = "#f0d9b5", "#b58863"

_PIXELS = 320  # of a picture's longer side
_RADIUS = UNIT / math.sqrt(3)  # of a hexagon


@dataclass(frozen=True)
class Cell:
    """A place that holds pieces and can be clicked. Its first piece is centred on `x` and `y`."""

    name: str
    x: float
    y: float
    outline: str  # the points of an SVG polygon
    rise: float = 0  # from one piece of a stack to the next

    @staticmethod
    def square(name: str, row: int, column: int) -> "Cell":
        x, y = UNIT * column, UNIT * row
        return Cell(name, x + UNIT / 2, y + UNIT / 2, box(x, y, UNIT, UNIT))


class Piece(NamedTuple):
    cell: str
    symbol: str
    level: float = 0  # in its stack


def box(x: float, y: float, width: float, height: float) -> str:
    return f"{x:g},{y:g} {x + width:g},{y:g} {x + width:g},{y + height:g} {x:g},{y + height:g}"


def polygon(points: str, fill: str, stroke: str = "none") -> str:
    return f'<polygon points="{points}" fill="{fill}" stroke="{stroke}" stroke-width="2"/>'


def label(text: str, x: float, y: float, fill: str, size: int = 19, anchor: str = "middle") -> str:
    font = f'font-family="sans-serif" font-size="{size}" font-weight="600" text-anchor="{anchor}"'
    return f'<text x="{x:g}" y="{y:g}" fill="{fill}" {font}>{escape(text)}</text>'


def disc(is_dark: bool, mark: str = "") -> str:
    """A round piece as a symbol, with a short text on it."""
    fill, ink = ("#2b2b2b", "#f4f4f4") if is_dark else ("#fafafa", "#2b2b2b")
    return (
        f'<circle cx="50" cy="53" r="39" opacity=".25"/>'
        f'<circle cx="50" cy="50" r="39" fill="{fill}" stroke="#1a1a1a" stroke-width="2"/>'
        + (label(mark, 50, 64, ink, 40) if mark else "")
        + (f'<circle cx="50" cy="50" r="27" fill="none" stroke="{ink}" opacity=".2"/>' * (not mark))
    )


class Picture:
    """A game's board as SVG. `flipped` turns it to face the other player.

    Attributes:
        size: The width and the height.
        symbols: By name, the drawing of each kind of piece, `UNIT` wide and high.
        near_side: The player at the bottom when it is not flipped; None if it has no such side.
    """

    size: tuple[float, float]
    symbols: Mapping[str, str]
    near_side: int | None = None

    def cells(self, flipped: bool) -> list[Cell]:
        raise NotImplementedError

    def backdrop(self, flipped: bool) -> str:
        """The empty board."""
        raise NotImplementedError

    def pieces(self, board: Any) -> list[Piece]:
        raise NotImplementedError

    def clicks(self, board: Any, move: int) -> list[list[str]]:
        """Each series of cells that makes this legal move: a target, or origins and targets."""
        raise NotImplementedError

    def without_each_piece(self, board: Any) -> Iterator[tuple[str, int, str]]:
        """For each piece that could be lifted off: its cell, its side and the position left."""
        return iter(())

    def svg(self, board: Any, flipped: bool = False) -> str:
        cells, (width, height) = {each.name: each for each in self.cells(flipped)}, self.size
        placed = (
            f'<g transform="translate({cells[name].x - UNIT / 2:g} '
            f'{cells[name].y - UNIT / 2 + level * cells[name].rise:g})">{self.symbols[symbol]}</g>'
            for name, symbol, level in self.pieces(board)
        )
        scale = _PIXELS / max(self.size)
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:g} {height:g}" '
            f'width="{width * scale:.0f}" height="{height * scale:.0f}">'
            f"{self.backdrop(flipped)}{''.join(placed)}</svg>"
        )


class GridPicture(Picture):
    """Rows of named cells, top row first. A gap has no name. Hexagonal rows shift to the right."""

    def __init__(self, grid: Sequence[Sequence[str]], hexagonal: bool = False) -> None:
        self._grid, self._hexagonal = grid, hexagonal
        rows, columns = len(grid), len(grid[0])
        self.size = UNIT * columns, UNIT * rows
        if hexagonal:
            self.size = UNIT * (columns + (rows - 1) / 2), _RADIUS * (1.5 * rows + 0.5)

    def _places(self, flipped: bool) -> Iterator[tuple[str, int, int]]:
        step = -1 if flipped else 1
        for row, names in enumerate(self._grid[::step]):
            yield from ((name, row, column) for column, name in enumerate(names[::step]))

    def _cell(self, name: str, row: int, column: int) -> Cell:
        if not self._hexagonal:
            return Cell.square(name, row, column)
        x, y = UNIT * (column + (row + 1) / 2), _RADIUS * (1.5 * row + 1)
        angles = (math.radians(60 * corner) for corner in range(6))
        corners = (
            f"{x + _RADIUS * math.sin(a):.1f},{y + _RADIUS * math.cos(a):.1f}" for a in angles
        )
        return Cell(name, x, round(y, 1), " ".join(corners))

    def cells(self, flipped: bool) -> list[Cell]:
        return [self._cell(*place) for place in self._places(flipped) if place[0]]

    def backdrop(self, flipped: bool) -> str:
        return "".join(self.draw_cell(*place) for place in self._places(flipped))

    def draw_cell(self, name: str, row: int, column: int) -> str:
        cell = self._cell(name, row, column)
        is_named = row == 0 or column == 0
        text = label(name, cell.x, cell.y + 8, "#a08c62", 22) if is_named else ""
        return polygon(cell.outline, "#e6d3ab", "#a08c62") + text
