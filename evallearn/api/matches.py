"""Finding out which player is stronger."""

from evallearn.arena import MatchResult, MatchStats, Sprt, match, match_stats
from evallearn.arena.reading import SavedMatch, read_match
from evallearn.arena.tournaments import Rating, TournamentResult, tournament
from evallearn.datasets.frames import PlayedGames

__all__ = [
    "MatchResult",
    "MatchStats",
    "PlayedGames",
    "Rating",
    "SavedMatch",
    "Sprt",
    "TournamentResult",
    "match",
    "match_stats",
    "read_match",
    "tournament",
]  # fmt: skip
