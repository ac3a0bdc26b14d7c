"""Features that add terms for each pair of a position's items.

Such a feature is an ordinary one, which loops over the pairs. But its sum can also be updated as
items come and go, and `models.pair_sum` does that for the search.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evallearn.features.terms import Terms
from evallearn.games.items import MAX_ITEMS, FoundItems, Items, item_finder, seen_by_second
from evallearn.native import Array, Int16, Struct, inline, sized
from evallearn.native.bits import squares
from evallearn.native.primitives import local


class ItemList(Struct):
    count: int
    items: Array[Int16] = sized(MAX_ITEMS)


@dataclass(frozen=True, eq=False)
class PairTerms:
    """`function(kind, place, other_kind, other_place, terms)` describes one pair, for one side.

    With `to_move`, it is asked about every pair, for the side to move alone. Otherwise it is asked,
    for each side, about the pairs in which that side has an item.
    """

    items: Items
    function: Callable[..., None]
    to_move: bool

    def for_pair(self) -> Callable[[int, int, Terms], None]:
        """A function that adds the terms of two items, numbered as the side sees them."""
        describe, places = inline(self.function), len(self.items.places)
        first_end = self.items.count if self.to_move else self.items.count // 2

        @inline
        def add_pair(item: int, other: int, terms: Terms) -> None:
            first, second = min(item, other), max(item, other)
            if first < first_end:
                describe(first // places, first % places, second // places, second % places, terms)

        return add_pair

    def for_board(self) -> Callable[[Any, int, Terms], None]:
        """The feature in the usual form, `(board, side, terms)`."""
        find_items, word_count = item_finder(self.items)
        add_pair, swapped, to_move = self.for_pair(), seen_by_second(self.items), self.to_move

        def add_pairs(board: Any, side: int, terms: Terms) -> None:
            found, listed = local(FoundItems), local(ItemList)
            find_items(board, found)
            if to_move and found.mover != side:
                return
            listed.count = 0
            for word in range(word_count):
                for index in squares(found.words[word]):
                    item = swapped[64 * word + index] if side else 64 * word + index
                    for earlier in range(listed.count):
                        add_pair(item, listed.items[earlier], terms)
                    listed.items[listed.count] = item
                    listed.count += 1

        for attribute in ("__name__", "__module__", "__doc__"):
            setattr(add_pairs, attribute, getattr(self.function, attribute))
        return add_pairs
