"""Outside engines, books, endgame tables and tournaments."""

__all__: list[str] = []
