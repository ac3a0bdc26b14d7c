"""Matches, and what their results mean."""

from evallearn.arena.matches import match
from evallearn.arena.results import MatchResult
from evallearn.arena.sprt import Sprt
from evallearn.arena.stats import MatchStats, match_stats

__all__ = ["MatchResult", "MatchStats", "Sprt", "match", "match_stats"]
