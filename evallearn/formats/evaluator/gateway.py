"""What a game supplies to its exported evaluators: the way from a caller's position to a board."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

from evallearn.native import Struct

UInt64 = Annotated[int, np.uint64]


@dataclass(frozen=True)
class Gateway:
    """Its functions are translated to C, as features are.

    Attributes:
        position: The struct that the caller fills.
        notes: What each of that struct's fields holds.
        squares: A sentence on how squares are numbered.
        set_up: `set_up(position, board)` fills a zeroed board, but for its scratch fields.
        read_text: `read_text(text, length, position)` fills a zeroed position, or returns False.
        cache_keys: For each of the game's `cache_keys`, a function that hashes a board.
        missing_fields: The board's fields that a position does not decide, beside the header's.
        attack_functions: The functions of a square and a set that a caller may replace.
    """

    position: type[Struct]
    notes: Mapping[str, str]
    squares: str
    set_up: Callable[[Any, Any], None]
    read_text: Callable[[Any, int, Any], bool]
    cache_keys: Mapping[str, Callable[[Any], int]] = field(default_factory=dict)
    missing_fields: tuple[str, ...] = ()
    attack_functions: tuple[Callable[[int, int], int], ...] = ()
