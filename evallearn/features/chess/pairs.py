"""Each pair of pieces, by their squares and by their offset."""

from evallearn.features.registry import add_pair_tables
from evallearn.games.chess.game import Chess

add_pair_tables(Chess.name, __name__, to_move=False, sets=("default", "large"))
