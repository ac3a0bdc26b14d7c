"""A named set of squares, or a condition: one of the words from which `discover` makes features."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evallearn.games import Board, Game
from evallearn.native import Kernel
from evallearn.native.source import is_built_in

_PRONOUNS = {"our": "their", "we": "they", "us": "them", "ours": "theirs"}
_OTHER_SIDES = _PRONOUNS | {theirs: ours for ours, theirs in _PRONOUNS.items()}
_PRONOUN = re.compile(rf"\b({'|'.join(_OTHER_SIDES)})\b")


@dataclass(frozen=True, eq=False)
class SquareSet:
    """The arguments of `square_set` or of `condition`. A condition is all the squares, or none."""

    game: Game
    function: Callable[[Any, int], Any]
    table: str | None = None
    uses_scratch: bool = True
    is_condition: bool = False

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def is_built_in(self) -> bool:
        return is_built_in(self.function)

    @property
    def phrase(self) -> str:
        """Its docstring as a part of a sentence, such as "attacked by our pawns"."""
        words = (inspect.getdoc(self.function) or "").split("\n\n")[0].rstrip(".").split()
        text = " ".join(words) or self._phrase_from_name()
        return text[0].lower() + text[1:]

    def _phrase_from_name(self) -> str:
        text = self.name.replace("_", " ").strip()
        if _PRONOUN.search(text):
            return text
        return f"{text} holds for us" if self.is_condition else f"in our {text}"

    @property
    def is_of_pieces(self) -> bool:
        """Whether its phrase names pieces, as "our pawns" does, and can be a sentence's subject."""
        return not self.is_condition and self.phrase.startswith(("our ", "their "))

    @functools.cached_property
    def kernel(self) -> Kernel[int]:
        """It takes a board, a side, and a word that it ignores."""
        function = self.function

        def read_set(board: Board, side: int, unused: int) -> int:
            return int(function(board, side))

        def read_condition(board: Board, side: int, unused: int) -> int:
            return -1 if function(board, side) else 0

        wrapper = read_condition if self.is_condition else read_set
        return Kernel(wrapper, function, {Board: self.game.board_type})


def for_the_enemy(phrase: str) -> str:
    """The same phrase about the other side: "our pawns" becomes "their pawns"."""
    swapped, pronouns = _PRONOUN.subn(lambda found: _OTHER_SIDES[found[0]], phrase)
    return swapped if pronouns else f"{phrase} (as they see it)"
