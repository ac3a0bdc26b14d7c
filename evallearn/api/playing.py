"""Players, and asking them for moves."""

from evallearn.players import (
    BookPlayer,
    Choice,
    MctsPlayer,
    Player,
    PlayerLike,
    RandomPlayer,
    RolloutPlayer,
    SearchPlayer,
    TablePlayer,
)
from evallearn.players.analysis import Analysis, analyse
from evallearn.players.bots.client import FilePlayer
from evallearn.players.functions import FunctionPlayer
from evallearn.players.objects import Chooser
from evallearn.players.terminal import play
from evallearn.search.limit import Limit
from evallearn.search.rollouts import RolloutPolicy

__all__ = [
    "Analysis", "BookPlayer", "Choice", "Chooser", "FilePlayer", "FunctionPlayer",
    "Limit", "MctsPlayer", "Player", "PlayerLike",
    "RandomPlayer", "RolloutPlayer", "RolloutPolicy", "SearchPlayer", "TablePlayer", "analyse",
    "play",
]  # fmt: skip
