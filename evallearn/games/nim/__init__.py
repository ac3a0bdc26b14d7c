"""Nim, and the vocabulary of its features.

A position is the heaps, then any of three words: `take=N` limits a move to N objects, `misere`
makes taking the last object lose, and `second` gives the second player the move. The move `b3`
takes three objects from the second heap; its code is `heap + 8 * objects`, with heaps from 0.
"""

from evallearn.games.nim.board import MAX_HEAPS, MAX_OBJECTS, NimBoard
from evallearn.games.nim.game import Nim

__all__ = ["MAX_HEAPS", "MAX_OBJECTS", "Nim", "NimBoard"]
