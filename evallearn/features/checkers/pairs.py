"""Each pair of pieces, by their squares and by their offset, as the side to move sees them."""

from evallearn.features.registry import add_pair_tables
from evallearn.games.checkers.game import Checkers

add_pair_tables(Checkers.name, __name__, to_move=True)
