"""The built-in chess features. Importing this package registers them."""

from evallearn.features.chess import (
    basics,
    endgames,
    kings,
    pairs,
    passers,
    pawns,
    pieces,
    placement,
    tactics,
)

__all__ = [
    "basics",
    "endgames",
    "kings",
    "pairs",
    "passers",
    "pawns",
    "pieces",
    "placement",
    "tactics",
]
