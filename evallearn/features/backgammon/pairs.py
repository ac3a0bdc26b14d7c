"""Each pair of points that hold checkers, as the side on roll sees them."""

from evallearn.features.registry import add_pair_tables
from evallearn.games.backgammon.game import Backgammon

add_pair_tables(Backgammon.name, __name__, to_move=True, sets=("default", "large"))
