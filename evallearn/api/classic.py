"""Solving positions by the textbook algorithms."""

__all__: list[str] = []
