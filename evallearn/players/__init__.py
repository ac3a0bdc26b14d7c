"""Who chooses a move."""

from evallearn.players.books import BookPlayer
from evallearn.players.built_in import MctsPlayer, RandomPlayer, RolloutPlayer, SearchPlayer
from evallearn.players.endgames import TablePlayer
from evallearn.players.player import Choice, Player
from evallearn.players.specs import PlayerLike, as_player
from evallearn.players.uci.client import UciPlayer

__all__ = [
    "BookPlayer", "Choice", "MctsPlayer", "Player", "PlayerLike", "RandomPlayer", "RolloutPlayer",
    "SearchPlayer", "TablePlayer", "UciPlayer", "as_player",
]  # fmt: skip
