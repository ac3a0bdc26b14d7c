"""Games and positions, and adding a game."""

from evallearn.games import Game, Position, get_game, register_game
from evallearn.games.conformance import check_game
from evallearn.games.perft import perft

__all__ = ["Game", "Position", "check_game", "get_game", "perft", "register_game"]
