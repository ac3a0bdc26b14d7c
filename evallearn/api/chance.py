"""Monte Carlo tree search."""

from evallearn.players.mcts import MctsPlayer

__all__ = ["MctsPlayer"]
