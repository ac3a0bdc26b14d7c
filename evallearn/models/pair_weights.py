"""Adding up a model's pair features into one packed weight for each pair of items."""

import functools
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError
from evallearn.features.declaration import for_one_side
from evallearn.features.pairs import PairTerms
from evallearn.features.registry import Feature
from evallearn.features.terms import Record, Terms
from evallearn.games.blame import UserCodeError, place_of
from evallearn.games.items import possible_items, seen_by_second
from evallearn.native import Kernel, Pointer, Struct, inline

Words = NDArray[np.int64]


class _Pair(Struct):
    item: int
    other: int


def pair_weights(weights: Words, offsets: Mapping[Feature, int]) -> list[Words]:
    """The first player's weights, by item, other item and turn. `offsets` index `weights`.

    There is a table with two turns for the features of the side to move, and one with one turn for
    the others. A feature whose weights are all zero is left out.
    """
    tables: dict[bool, Words] = {}
    for each, offset in offsets.items():
        if each.pair is not None and weights[offset : offset + each.size].any():
            first = _worth_to_one_side(each, each.pair, weights[offset:])
            swapped = seen_by_second(each.pair.items)
            second = -first[np.ix_(swapped, swapped)]
            table = np.dstack([first, second] if each.pair.to_move else [first + second])
            tables[each.pair.to_move] = np.add(table, tables.get(each.pair.to_move, 0))
    return list(tables.values())


def _worth_to_one_side(feature: Feature, terms: PairTerms, weights: Words) -> Words:
    items, pair = terms.items, _Pair()
    table, possible = np.zeros((items.count,) * 2, np.int64), np.array(possible_items(items))
    try:
        _table_filler(feature, terms)(pair, table, weights, possible, len(possible), None)
    except InputError:
        names = [f"{kind} {place}" for kind in items.kind_names for place in items.places]
        raise UserCodeError(
            f"{place_of(terms.function)}: {feature.name} fails for {names[pair.other]} with "
            f"{names[pair.item]}. It is asked about every pair of items, however rare"
        ) from None
    return table


@functools.cache
def _table_filler(feature: Feature, terms: PairTerms) -> Kernel[None]:
    add_pair, item_count, places = terms.for_pair(), terms.items.count, len(terms.items.places)

    @inline
    def add_terms(pair: _Pair, side: int, terms: Terms) -> None:
        add_pair(pair.item, pair.other, terms)

    worth = for_one_side(add_terms, feature.shape, int(not feature.is_built_in))

    def fill_table(
        pair: _Pair, table: Pointer[int], weights: Pointer[int], possible: Pointer[int],
        count: int, no_record: Record,
    ) -> None:  # fmt: skip
        for index in range(count):
            for earlier in range(index):
                pair.item, pair.other = possible[index], possible[earlier]
                if pair.item % places != pair.other % places:
                    packed = worth(pair, 0, weights, no_record)
                    table[pair.item * item_count + pair.other] = packed
                    table[pair.other * item_count + pair.item] = packed

    return Kernel(fill_table, terms.function)
