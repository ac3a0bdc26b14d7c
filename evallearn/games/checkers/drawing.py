"""A checkers board as an SVG image, laid out as its text diagram is."""

from evallearn.games.checkers.board import CheckersBoard
from evallearn.games.checkers.geometry import BLACK, column_of, row_of
from evallearn.native.bits import contains

_CELL = 40  # pixels
_LIGHT, _DARK, _CROWN = "#ffce9e", "#d18b47", "#e0a800"
_PIECE_COLOURS = ("#222", "#fff")


def board_svg(board: CheckersBoard) -> str:
    """Each square has its number, and a king has a golden ring."""
    size = 8 * _CELL
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size} {size}" width="{size}" '
        f'height="{size}" font-family="sans-serif" font-size="9">'
        f'<rect width="{size}" height="{size}" fill="{_LIGHT}"/>'
        f"{''.join(_square(board, square) for square in range(32))}</svg>"
    )


def _square(board: CheckersBoard, square: int) -> str:
    drawn = f'<rect width="{_CELL}" height="{_CELL}" fill="{_DARK}"/>'
    drawn += f'<text x="1" y="9">{square + 1}</text>'
    circle = f'<circle cx="{_CELL // 2 + 1}" cy="{_CELL // 2 + 2}"'  # clear of the number
    if contains(board.occupied(), square):
        colour = _PIECE_COLOURS[not contains(board.all_pieces(BLACK), square)]
        drawn += f'{circle} r="14" fill="{colour}" stroke="#222"/>'
    if contains(board.crowned, square):
        drawn += f'{circle} r="7" fill="none" stroke="{_CROWN}" stroke-width="4"/>'
    left, top = _CELL * column_of(square), _CELL * row_of(square)
    return f'<g transform="translate({left} {top})">{drawn}</g>'
