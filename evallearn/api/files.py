"""Importing and exporting."""

__all__: list[str] = []
