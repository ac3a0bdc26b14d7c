"""Who chooses a move."""

from evallearn.players.built_in import RandomPlayer, RolloutPlayer, SearchPlayer
from evallearn.players.player import Choice, Player
from evallearn.players.specs import PlayerLike, as_player

__all__ = [
    "Choice", "Player", "PlayerLike", "RandomPlayer", "RolloutPlayer", "SearchPlayer", "as_player",
]  # fmt: skip
