"""Tuning a search's parameters by games."""
