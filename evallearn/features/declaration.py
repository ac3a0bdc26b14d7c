"""A feature as it was declared: one function that serves both the search and training."""

import functools
import inspect
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from evallearn.features.grid_patterns import PatternTable
from evallearn.features.pairs import PairTerms
from evallearn.features.place_tables import PlaceTable
from evallearn.features.terms import MAX_AXES, Record, Terms
from evallearn.features.uncompiled import Uncompiled
from evallearn.games import Board, Game
from evallearn.games.blame import place_of
from evallearn.native import Kernel, Pointer, inline
from evallearn.native.faults import OVERFLOW, note_reason
from evallearn.native.primitives import address_of, local
from evallearn.native.source import is_built_in

Axis = int | tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Declaration:
    """The arguments of the `feature` decorator. Nothing is vetted yet: see `Feature`."""

    name: str
    game: Game
    function: Callable[..., Any]
    axes: tuple[Axis, ...] = ()
    depends_on: str | None = None
    uses_scratch: bool = True
    sets: tuple[str, ...] = ()
    textbook: tuple[float, ...] | None = None
    needs_forcing_rows: bool = False
    examples: tuple[str, ...] = ()
    pattern: PatternTable | PlaceTable | None = None  # if it is a table with no code of its own
    scales: bool = False
    pair: PairTerms | None = None  # if `function` only loops over the pairs of items
    uncompiled: Uncompiled | None = None  # if `function` runs as plain Python

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis if isinstance(axis, int) else len(axis) for axis in self.axes)

    @property
    def size(self) -> int:
        """How many entries it has, each with an opening and an endgame weight."""
        return math.prod(self.shape)

    @property
    def description(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").split("\n\n")[0].split())

    def labels(self) -> list[str]:
        """The name of each entry, such as "knight f3". A single number has the feature's name."""
        if not self.axes:
            return [self.name]
        names = [map(str, range(axis)) if isinstance(axis, int) else axis for axis in self.axes]
        return [" ".join(parts) for parts in itertools.product(*names)]

    def label(self, entry: int) -> str:
        """One of `labels`, without making the others."""
        parts = []
        for axis, length in zip(self.axes[::-1], self.shape[::-1], strict=True):
            entry, place = divmod(entry, length)
            parts.append(str(place) if isinstance(axis, int) else axis[place])
        return " ".join(parts[::-1]) if parts else self.name

    @property
    def place(self) -> str:
        """The file and the line where it is declared."""
        return place_of(self.function if self.pair is None else self.pair.function)

    @property
    def is_built_in(self) -> bool:
        return is_built_in(self.function)

    @property
    def kernel(self) -> Kernel[int]:
        """The first player's packed score minus the second's; or, given a record, their terms.

        One that scales the score takes a side as well, and gives that side's alone.
        A user's feature finds, just before its weights, the most that one side's values may total.
        """
        return self._bare_kernel

    @functools.cached_property
    def _bare_kernel(self) -> Kernel[int]:
        if shared_code := self.pattern or self.uncompiled:
            return shared_code.bind()
        function = inline(self.function)
        add_terms = function if self.axes else _as_table(function)
        one_side = for_one_side(add_terms, self.shape or (1,), int(not self.is_built_in))
        wrapper = _for_given_side(one_side) if self.scales else _for_both_sides(one_side)
        return Kernel(wrapper, function, {Board: self.game.board_type})

    def __repr__(self) -> str:
        return f"<{self.game.name} feature {self.name}>"


def feature_offsets(features: Sequence[Declaration]) -> list[int]:
    """Where each feature's entries start, and then their total."""
    return [0, *itertools.accumulate(each.size for each in features)]


def _as_table(function: Callable[..., float]) -> Callable[..., None]:
    def add_number(board: Board, side: int, terms: Terms) -> None:
        terms.add(0, function(board, side))

    return add_number


def for_one_side(
    add_terms: Callable[..., None], shape: tuple[int, ...], checked: int
) -> Callable[..., int]:
    """A function that runs `add_terms` for one side, and returns the packed sum or records it."""
    size, lengths = math.prod(shape), shape[:MAX_AXES]
    axis_count = len(shape) if lengths == shape else 0

    @inline
    def one_side(board: Board, side: int, weights: Pointer[int], record: Record) -> int:
        terms = local(Terms)
        terms.weights, terms.record, terms.total = weights, record, 0
        terms.side, terms.size, terms.checked = side, size, checked
        terms.magnitude, terms.axis_count = 0, axis_count
        for axis in range(axis_count):
            terms.lengths[axis] = lengths[axis]
        add_terms(board, side, terms)
        if checked and address_of(record) == 0 and terms.magnitude > weights[-1]:
            note_reason(OVERFLOW)
            raise OverflowError("these terms could overflow the score")
        return terms.total

    return one_side


def _for_given_side(one_side: Callable[..., int]) -> Callable[..., int]:
    def given_side(board: Board, weights: Pointer[int], record: Record, side: int) -> int:
        return one_side(board, side, weights, record)

    return given_side


def _for_both_sides(one_side: Callable[..., int]) -> Callable[..., int]:
    def both_sides(board: Board, weights: Pointer[int], record: Record) -> int:
        # Each side's copy below is specialised by the compiler, with no trace of recording.
        if address_of(record) == 0:
            return one_side(board, 0, weights, record) - one_side(board, 1, weights, record)
        for side in range(2):
            one_side(board, side, weights, record)
        return 0

    return both_sides
