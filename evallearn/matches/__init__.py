"""Matches and tournaments, and their statistics. Start at `match`."""
