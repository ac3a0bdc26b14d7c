"""Folding the features of one or two items into the pair sum, where they take no time.

Such a feature is scored on boards that hold nothing else. One item's score goes on the table's
diagonal, and what two items score beyond their own goes at their pair.
"""

import functools
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from evallearn.features.matrix import FeatureCall, calls_of
from evallearn.features.registry import Feature
from evallearn.games import Board, Game
from evallearn.games.items import possible_items
from evallearn.native import Kernel, Pointer, inline
from evallearn.native.primitives import call, clear_bytes, elements_from


def folded_weights(
    game: Game, weights: NDArray[np.int64], offsets: Mapping[Feature, int]
) -> NDArray[np.int64]:
    """The first player's packed weights by item and other item. `offsets` index `weights`."""
    assert game.items is not None
    calls = calls_of(list(offsets), list(offsets.values()))
    table = np.zeros((game.items.count,) * 2, np.int64)
    possible = np.array(possible_items(game.items))
    _table_filler(game)(
        game.board_type.allocate(1), table, possible, len(possible), weights, calls, len(calls)
    )
    return table


@functools.cache
def _table_filler(game: Game) -> Kernel[None]:
    assert game.items is not None and game.items.put is not None
    put, kinds, places = inline(game.items.put), len(game.items.kinds), len(game.items.places)
    item_count, board_size = game.items.count, game.board_type.itemsize

    def put_item(board: Board, item: int) -> None:
        put(board, item // places // kinds, item // places % kinds, item % places)

    def fill_table(
        board: Board, table: Pointer[int], possible: Pointer[int], count: int,
        weights: Pointer[int], calls: Pointer[FeatureCall], call_count: int,
    ) -> None:  # fmt: skip
        for index in range(count):
            for earlier in range(index, -1, -1):
                item, other = possible[index], possible[earlier]
                if item != other and item % places == other % places:
                    continue
                clear_bytes(board, board_size)
                put_item(board, item)
                total = 0
                if item != other:
                    put_item(board, other)
                    total -= table[item * item_count + item] + table[other * item_count + other]
                for number in range(call_count):
                    own = elements_from(weights, calls[number].offset)
                    total += call(calls[number].address, board, own, 0)
                table[item * item_count + other] = table[other * item_count + item] = total

    return Kernel(fill_table, game.items.put, {Board: game.board_type})
