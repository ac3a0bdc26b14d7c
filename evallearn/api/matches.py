"""Finding out which player is stronger."""

from evallearn.arena import MatchResult, MatchStats, Sprt, match, match_stats
from evallearn.arena.tournaments import Rating, TournamentResult, tournament

__all__ = [
    "MatchResult", "MatchStats", "Rating", "Sprt", "TournamentResult", "match", "match_stats",
    "tournament",
]  # fmt: skip
