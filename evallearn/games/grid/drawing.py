"""A grid game's cells as an SVG image."""

from collections.abc import Sequence

_CELL = 40  # pixels
_COLOURS = ("#222", "#fff")  # of the first player's pieces, and of the second's


def cells_svg(cells: Sequence[Sequence[int]], letters: Sequence[str]) -> str:
    """Each piece is a disc with its letter. `letters` has each player's, by kind."""
    width, height = _CELL * len(cells[0]), _CELL * len(cells)
    drawn = (
        f'<g transform="translate({_CELL * column} {_CELL * row})">{_cell(piece, letters)}</g>'
        for row, line in enumerate(cells)
        for column, piece in enumerate(line)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'height="{height}" font-family="sans-serif" font-size="16" text-anchor="middle">'
        f"{''.join(drawn)}</svg>"
    )


def _cell(piece: int, letters: Sequence[str]) -> str:
    drawn = f'<rect width="{_CELL}" height="{_CELL}" fill="#e6d3ab" stroke="#a08c62"/>'
    if piece:
        side, middle = int(piece < 0), _CELL // 2
        drawn += (
            f'<circle cx="{middle}" cy="{middle}" r="15" fill="{_COLOURS[side]}" stroke="#222"/>'
        )
        letter = letters[side][abs(piece) - 1]
        drawn += f'<text x="{middle}" y="{middle + 5}" fill="{_COLOURS[1 - side]}">{letter}</text>'
    return drawn
