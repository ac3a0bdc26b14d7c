"""Outside engines, books, endgame tables, tournaments, and play against a person."""

from evallearn.arena.tournaments import Rating, TournamentResult, tournament
from evallearn.players import BookPlayer, Choice, TablePlayer, UciPlayer
from evallearn.players.endgames import endgame_table
from evallearn.players.terminal import play
from evallearn.players.uci.server import run_engine
from evallearn.workflows.labelling.label import LabelResult, label

__all__ = [
    "BookPlayer",
    "Choice",
    "LabelResult",
    "Rating",
    "TablePlayer",
    "TournamentResult",
    "UciPlayer",
    "endgame_table",
    "label",
    "play",
    "run_engine",
    "tournament",
]
