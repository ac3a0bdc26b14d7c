"""Explicit game trees, as exercises give them."""

import math
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from evallearn.errors import InputError, require_range
from evallearn.games import CHANCE
from evallearn.search.limit import MAX_DEPTH
from evallearn.textbook.state import MAX

_TOKEN = re.compile(r"[][():]|[^][():,;\s]+")
_CLOSERS = {"[": "]", "(": ")"}
_LARGEST_VALUE = 1e15
_PROBABILITY_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A node, which the algorithms take as they take a position. Get one from `parse`.

    MAX and MIN take turns down the tree, and a chance node takes no turn. A move is a child's
    index; its text counts from 1.
    """

    side: int
    last_move: int = -1
    value: float | None = None  # of a leaf
    children: "tuple[Tree, ...]" = ()
    probabilities: tuple[float, ...] = ()

    @staticmethod
    def parse(nested: str | Sequence[Any], side: int = MAX) -> "Tree":
        """A tree from nested text or lists, in which `side` decides first.

        `[3 [2 4]]` is a player's choice, `(2 4)` an even chance and `(1/4: 2, 3/4: 4)` any other.
        """
        tokens = deque(_TOKEN.findall(str(nested)))
        tree = _read_node(tokens, side, -1, 0)
        if tokens:
            raise InputError(f"the tree ends before {tokens[0]!r}; put one [...] around it all")
        return tree

    @staticmethod
    def from_leaves(leaves: str | Sequence[float], branching: int = 2, side: int = MAX) -> "Tree":
        """The uniform tree with these leaves, from left to right."""
        require_range("branching", branching, 2)
        listed = (
            leaves.strip().strip("[]") if isinstance(leaves, str) else " ".join(map(str, leaves))
        )
        words = _TOKEN.findall(listed)
        level = [str(_number(word)) for word in words]
        count = len(level)
        while len(level) > 1 and len(level) % branching == 0:
            starts = range(0, len(level), branching)
            level = [f"[{' '.join(level[start : start + branching])}]" for start in starts]
        if len(level) != 1:
            raise InputError(
                f"with branching {branching} the number of leaves must be a power of "
                f"{branching}, not {count}"
            )
        return Tree.parse(level[0], side)

    def legal_moves(self) -> list[int]:
        return list(range(len(self.children)))

    def chances(self) -> list[tuple[int, float]]:
        return list(enumerate(self.probabilities))

    def play(self, move: int) -> "Tree":
        return self.children[move]

    def move_text(self, move: int) -> str:
        return str(move + 1)

    def is_over(self) -> bool:
        return not self.children

    def utility(self) -> float | None:
        return self.value

    def nodes(self) -> "Iterator[Tree]":
        """This node and all below it."""
        yield self
        for child in self.children:
            yield from child.nodes()

    def __str__(self) -> str:
        if self.side == CHANCE:
            rolls = zip(self.probabilities, self.children, strict=True)
            return f"({', '.join(f'{probability}: {child}' for probability, child in rolls)})"
        return f"[{' '.join(map(str, self.children))}]" if self.children else str(self.value)

    def __repr__(self) -> str:
        return f"Tree.parse({str(self)!r})"


def _number(word: str) -> float:
    """An integer, a decimal or a fraction. Text pasted from a book has its own minus sign."""
    plain = word.replace("−", "-")
    try:
        number = float(Fraction(plain) if "/" in plain else plain)
    except (ValueError, ArithmeticError):
        raise InputError(f"the tree has {word[:20]!r} where a number should be") from None
    require_range("a number in a tree", number, -_LARGEST_VALUE, _LARGEST_VALUE)
    return int(number) if number.is_integer() else number


def _read_node(tokens: deque[str], side: int, last_move: int, ply: int) -> Tree:
    if not tokens:
        raise InputError("the tree ends where a number or a closing bracket should be")
    opener = tokens.popleft()
    if opener not in _CLOSERS:
        return Tree(side, last_move, _number(opener))
    if ply >= MAX_DEPTH:
        raise InputError(f"a tree may be at most {MAX_DEPTH} plies deep")
    is_chance = opener == "("
    children: list[Tree] = []
    probabilities = []
    while not tokens or tokens[0] != _CLOSERS[opener]:
        if is_chance and len(tokens) > 1 and tokens[1] == ":":
            probabilities.append(_number(tokens.popleft()))
            tokens.popleft()
        children.append(_read_node(tokens, side if is_chance else 1 - side, len(children), ply + 1))
    tokens.popleft()
    if not children:
        raise InputError("a node of the tree has no children")
    if not is_chance:
        return Tree(side, last_move, None, tuple(children))
    return Tree(CHANCE, last_move, None, tuple(children), _checked(probabilities, len(children)))


def _checked(probabilities: list[float], count: int) -> tuple[float, ...]:
    if not probabilities:
        return (1 / count,) * count
    if len(probabilities) != count:
        raise InputError("give a probability to every branch of a chance node, or to none")
    total = math.fsum(probabilities)
    if min(probabilities) <= 0 or abs(total - 1) > _PROBABILITY_TOLERANCE:
        listed = ", ".join(f"{each:g}" for each in probabilities)
        raise InputError(f"probabilities must be above 0 and add up to 1, unlike {listed}")
    return tuple(each / total for each in probabilities)
