"""A position as a set of items, such as pieces on squares. Pair tables are built on them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError
from evallearn.native import Array, Struct, inline, sized
from evallearn.native.bits import bit, shift_left, shift_right

MAX_ITEMS = 1024  # of both sides, over all kinds and places


class FoundItems(Struct):
    """What a game's `Items.find` is handed. It has a bit for each item."""

    mover: int  # the board's `side`; a game with dice sets it to the player on roll
    kind_count: int
    place_count: int
    words: Array[int] = sized(MAX_ITEMS // 64 + 1)

    def _number(self, side: int, kind: int, place: int) -> int:
        if not (0 <= side < 2 and 0 <= kind < self.kind_count and 0 <= place < self.place_count):
            raise IndexError("the game has no such item")
        return (side * self.kind_count + kind) * self.place_count + place

    def add(self, side: int, kind: int, place: int) -> None:
        """Add one of the items of `side`."""
        item = self._number(side, kind, place)
        self.words[item >> 6] |= bit(item & 63)

    def add_all(self, side: int, kind: int, places: int) -> None:
        """Add an item on each of a set of places, which has a bit for each of the first 64."""
        if self.place_count < 64 and shift_right(places, self.place_count):
            raise IndexError("the game has no such place")
        item = self._number(side, kind, 0)
        self.words[item >> 6] |= shift_left(places, item & 63)
        if item & 63:
            self.words[(item >> 6) + 1] |= shift_right(places, 64 - (item & 63))


@dataclass(frozen=True, eq=False)
class Items:
    """What a game's positions are made of. An item is one side's, of some kind, on some place.

    Attributes:
        kinds: The names of one side's kinds of item, such as "pawn".
        places: The names of the places, such as "e4". A place holds at most one item.
        find: `find(board, found)` calls `found.add(side, kind, place)` for each item of a position.
            It is compiled, and reads no scratch field.
        opposite: Each place as the second player sees it. By default both see the board alike.
        symmetries: Each is a list of the places' images, under which a position keeps its value.
            List all of them, but for the identity.
        coordinates: Each place's row and column, if the game has a board.
        absent: Each kind and place where the first player can never have such an item.
        put: `put(board, side, kind, place)` adds an item to a board of zeros. Only a game with
            built-in features in the set "pairwise" needs it.

    Raises:
        InputError: There are over 1,024 items, or a list does not have an entry for each place.
    """

    kinds: Sequence[str]
    places: Sequence[str]
    find: Callable[[Any, FoundItems], None]
    opposite: Sequence[int] = ()
    symmetries: Sequence[Sequence[int]] = ()
    coordinates: Sequence[tuple[int, int]] = ()
    absent: Collection[tuple[int, int]] = ()
    put: Callable[[Any, int, int, int], None] | None = None

    def __post_init__(self) -> None:
        places = list(range(len(self.places)))
        object.__setattr__(self, "opposite", tuple(self.opposite or places))
        if not 0 < self.count <= MAX_ITEMS:
            raise InputError(f"a game has from 2 to {MAX_ITEMS:,} items, not {self.count:,}")
        if any(sorted(images) != places for images in (self.opposite, *self.symmetries)):
            raise InputError("`opposite` and each of `symmetries` must list every place once")
        if [self.opposite[place] for place in self.opposite] != places:
            raise InputError("the opposite of each place's `opposite` must be that place")
        if len(self.coordinates) not in (0, len(places)):
            raise InputError("`coordinates` must have a row and a column for each place")

    @property
    def count(self) -> int:
        """How many items there are. They are numbered by side, then kind, then place."""
        return 2 * len(self.kinds) * len(self.places)

    @property
    def kind_names(self) -> tuple[str, ...]:
        """The kinds as one side sees them: its own, and then the enemy's."""
        return tuple(f"{owner} {kind}" for owner in ("own", "enemy") for kind in self.kinds)


def seen_by_second(items: Items) -> NDArray[np.int64]:
    """Each item's number when the players' roles are swapped."""
    kinds, places = len(items.kinds), len(items.places)
    swapped = (*range(kinds, 2 * kinds), *range(kinds))
    return np.array([kind * places + place for kind in swapped for place in items.opposite])


def possible_items(items: Items) -> list[int]:
    """The numbers of the items that are not `absent`."""
    absent = {kind * len(items.places) + place for kind, place in items.absent}
    swapped = seen_by_second(items)
    return [item for item in range(items.count) if absent.isdisjoint((item, swapped[item]))]


def item_finder(items: Items) -> tuple[Callable[[Any, FoundItems], None], int]:
    """A function that fills a `FoundItems` afresh, and the number of words that it uses."""
    find, kind_count, place_count = inline(items.find), len(items.kinds), len(items.places)
    word_count = -(-items.count // 64)

    @inline
    def find_items(board: Any, found: FoundItems) -> None:
        found.mover, found.kind_count, found.place_count = board.side, kind_count, place_count
        for word in range(word_count + 1):
            found.words[word] = 0
        find(board, found)

    return find_items, word_count
