"""The learning loop: games, models, self-play, training and matches."""

from evallearn.arena import MatchResult, MatchStats, Sprt, match, match_stats
from evallearn.datasets import Dataset, GameRecord
from evallearn.errors import DataWarning, InputError
from evallearn.features import Feature, Terms, feature, list_features
from evallearn.features.plugins import load_plugin
from evallearn.games import Game, Position, get_game
from evallearn.games.perft import perft
from evallearn.models import Model
from evallearn.models.piece_values import piece_values
from evallearn.players import RandomPlayer, RolloutPlayer, SearchPlayer
from evallearn.players.analysis import Analysis, analyse
from evallearn.runs.run import Run
from evallearn.search.limit import Limit
from evallearn.search.rollouts import RolloutPolicy
from evallearn.selfplay import SelfPlayResult, self_play
from evallearn.training import TrainResult, train
from evallearn.workflows.files.info import info
from evallearn.workflows.learning.learn import LearnResult, learn

__all__ = [
    "Analysis",
    "DataWarning",
    "Dataset",
    "Feature",
    "Game",
    "GameRecord",
    "InputError",
    "LearnResult",
    "Limit",
    "MatchResult",
    "MatchStats",
    "Model",
    "Position",
    "RandomPlayer",
    "RolloutPlayer",
    "RolloutPolicy",
    "Run",
    "SearchPlayer",
    "SelfPlayResult",
    "Sprt",
    "Terms",
    "TrainResult",
    "analyse",
    "feature",
    "get_game",
    "info",
    "learn",
    "list_features",
    "load_plugin",
    "match",
    "match_stats",
    "perft",
    "piece_values",
    "self_play",
    "train",
]
