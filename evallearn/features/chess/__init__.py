"""The built-in chess features. Importing this package registers them."""

from evallearn.features.chess import (
    basics,
    checks,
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
    "checks",
    "endgames",
    "kings",
    "pairs",
    "passers",
    "pawns",
    "pieces",
    "placement",
    "tactics",
]
