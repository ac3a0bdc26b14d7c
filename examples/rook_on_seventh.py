"""evallearn try chess rook_on_seventh --plugin examples/rook_on_seventh.py --minutes 2"""

from evallearn import feature
from evallearn.games.chess import ROOK, count, relative_rank_mask


@feature("chess")
def rook_on_seventh(board, side):
    """Rooks on the rank where the enemy's pawns start."""
    return count(board.pieces(side, ROOK) & relative_rank_mask(side, 6))
