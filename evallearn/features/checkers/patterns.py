"""Pattern tables: one weight for each arrangement of pieces in a region of the board.

Each side sees the board from its own end, so a table serves a region and its opposite.
"""

from evallearn.features import Terms, feature
from evallearn.games.checkers import CheckersBoard, relative_square, relative_squares, squares
from evallearn.native import Table

_ARRANGEMENTS = 3**8
_TERNARY = Table("checkers.ternary", [int(f"{bits:b}", 3) for bits in range(256)])

# A block is four rows of two playing squares, named by its lowest square's number.
_BLOCK_CORNERS = (0, 1, 2, 4, 5, 6, 8, 9, 10)
_BLOCK_NAMES = tuple(f"block {corner + 1}" for corner in _BLOCK_CORNERS)


def _block(pieces: int, corner: int) -> int:
    """The eight squares of a block, gathered into a byte."""
    rows = pieces >> corner & 0x3333
    pairs = (rows | rows >> 2) & 0x0F0F
    return (pairs | pairs >> 4) & 0xFF


def _arrangement(own: int, enemy: int) -> int:
    return _TERNARY[own] + 2 * _TERNARY[enemy]


@feature("checkers", _BLOCK_NAMES, _ARRANGEMENTS, sets="default")
def block_patterns(board: CheckersBoard, side: int, terms: Terms) -> None:
    """The men in each of nine overlapping blocks of four rows by four columns."""
    own = relative_squares(side, board.men(side))
    enemy = relative_squares(side, board.men(1 - side))
    for index in range(9):
        corner = index + index // 3
        terms.add(index * _ARRANGEMENTS + _arrangement(_block(own, corner), _block(enemy, corner)))


@feature("checkers", ("rows 1-2", "rows 2-3", "rows 3-4"), _ARRANGEMENTS, sets="default")
def row_patterns(board: CheckersBoard, side: int, terms: Terms) -> None:
    """The men in each band of two rows, in a side's own half."""
    own = relative_squares(side, board.men(side))
    enemy = relative_squares(side, board.men(1 - side))
    for row in range(3):
        terms.add(row * _ARRANGEMENTS + _arrangement(own >> 4 * row & 255, enemy >> 4 * row & 255))


@feature("checkers", 32, ("own man", "own king", "enemy man", "enemy king"), 32, sets="default")
def king_pairs(board: CheckersBoard, side: int, terms: Terms) -> None:
    """Each king's square, together with that of every other piece."""
    for king in squares(board.kings(side)):
        row = 128 * relative_square(side, king)
        for square in squares(board.occupied()):
            kind = 2 * (board.all_pieces(1 - side) >> square & 1) + (board.crowned >> square & 1)
            terms.add(row + 32 * kind + relative_square(side, square))
