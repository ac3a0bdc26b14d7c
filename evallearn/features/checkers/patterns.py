"""Pattern tables: one weight for each arrangement of pieces in a region of the board.

Each side sees the board from its own end, so a table serves a region and its opposite.
"""

from evallearn.features import Terms, feature
from evallearn.features.checkers.basics import COMMON, LARGE, TURNS
from evallearn.games.checkers import CheckersBoard, relative_square, relative_squares, squares
from evallearn.native import Table, inline

_ARRANGEMENTS = 3**8
_TERNARY = Table("checkers.ternary", [int(f"{bits:b}", 3) for bits in range(256)])
_QUINARY = Table("checkers.quinary", [int(f"{bits:b}", 5) for bits in range(256)])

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


@inline
def _add_blocks(board: CheckersBoard, side: int, terms: Terms, start: int) -> None:
    own = relative_squares(side, board.men(side))
    enemy = relative_squares(side, board.men(1 - side))
    for index in range(len(_BLOCK_CORNERS)):
        corner = index + index // 3
        arrangement = _arrangement(_block(own, corner), _block(enemy, corner))
        terms.add(start + index * _ARRANGEMENTS + arrangement)


@feature("checkers", _BLOCK_NAMES, _ARRANGEMENTS)
def block_patterns(board: CheckersBoard, side: int, terms: Terms) -> None:
    """The men in each of nine overlapping blocks of four rows by four columns."""
    _add_blocks(board, side, terms, 0)


@feature("checkers", TURNS, _BLOCK_NAMES, _ARRANGEMENTS, sets=COMMON)
def turn_patterns(board: CheckersBoard, side: int, terms: Terms) -> None:
    """The men in each of the same nine blocks, by whose turn it is."""
    _add_blocks(board, side, terms, (board.side == side) * len(_BLOCK_CORNERS) * _ARRANGEMENTS)


_KING_CORNERS = (0, 2, 8, 10)


@feature("checkers", tuple(f"block {corner + 1}" for corner in _KING_CORNERS), 5**8, sets=LARGE)
def king_patterns(board: CheckersBoard, side: int, terms: Terms) -> None:
    """The men and kings in each of four blocks, if it has a king."""
    if board.crowned == 0:
        return
    own = relative_squares(side, board.all_pieces(side))
    enemy = relative_squares(side, board.all_pieces(1 - side))
    crowned = relative_squares(side, board.crowned)
    for index in range(len(_KING_CORNERS)):
        corner = 2 * (index & 1) + 8 * (index >> 1)
        kings = _block(crowned, corner)
        if kings:
            men = _QUINARY[_block(own, corner)] + 3 * _QUINARY[_block(enemy, corner)]
            terms.add((index, men + _QUINARY[kings]))


@feature("checkers", 3**4, _ARRANGEMENTS, sets=LARGE)
def home_pattern(board: CheckersBoard, side: int, terms: Terms) -> None:
    """The men on a side's third row, together with those on its first two."""
    own = relative_squares(side, board.men(side))
    enemy = relative_squares(side, board.men(1 - side))
    terms.add((_arrangement(own >> 8 & 15, enemy >> 8 & 15), _arrangement(own & 255, enemy & 255)))


@feature("checkers", ("rows 1-2", "rows 2-3", "rows 3-4"), _ARRANGEMENTS, sets=COMMON)
def row_patterns(board: CheckersBoard, side: int, terms: Terms) -> None:
    """The men in each band of two rows, in a side's own half."""
    own = relative_squares(side, board.men(side))
    enemy = relative_squares(side, board.men(1 - side))
    for row in range(3):
        terms.add(row * _ARRANGEMENTS + _arrangement(own >> 4 * row & 255, enemy >> 4 * row & 255))


@feature("checkers", 32, ("own man", "own king", "enemy man", "enemy king"), 32, sets=COMMON)
def king_pairs(board: CheckersBoard, side: int, terms: Terms) -> None:
    """Each king's square, together with that of every other piece."""
    for king in squares(board.kings(side)):
        row = 128 * relative_square(side, king)
        for square in squares(board.occupied()):
            kind = 2 * (board.all_pieces(1 - side) >> square & 1) + (board.crowned >> square & 1)
            terms.add(row + 32 * kind + relative_square(side, square))
