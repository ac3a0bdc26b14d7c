"""Games and positions, and adding a game."""

from evallearn.features.patterns import pattern
from evallearn.games import Game, Position, get_game, register_game
from evallearn.games.chess.conversion import from_python_chess, to_python_chess
from evallearn.games.conformance import check_game
from evallearn.games.grid import GridGame
from evallearn.games.perft import perft

__all__ = [
    "Game",
    "GridGame",
    "Position",
    "check_game",
    "from_python_chess",
    "get_game",
    "pattern",
    "perft",
    "register_game",
    "to_python_chess",
]
