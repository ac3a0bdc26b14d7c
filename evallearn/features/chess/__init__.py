"""The built-in chess features. Importing this package registers them."""

from evallearn.features.chess import basics, endgames, kings, pawns, pieces

__all__ = ["basics", "endgames", "kings", "pawns", "pieces"]
