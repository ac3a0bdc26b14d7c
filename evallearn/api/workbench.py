"""Users' features and games, and the tools that test them."""

from evallearn.games import register_game
from evallearn.games.conformance import check_game

__all__ = ["check_game", "register_game"]
