"""Games on a rectangle of cells, and the vocabulary of their rules."""

from evallearn.games.grid.board import DIRECTIONS, EMPTY, OUTSIDE, GridBoard, GridMoves
from evallearn.games.grid.game import GridGame

__all__ = ["DIRECTIONS", "EMPTY", "OUTSIDE", "GridBoard", "GridGame", "GridMoves"]
