"""The sum of a model's pair features, updated as items come and go.

The table has a packed weight for each pair of items. When an item comes or goes, the sum changes by
that item's row, read at each item, itself included. A quiet move thus costs two rows.
"""

import functools

import numpy as np
from numpy.typing import NDArray

from evallearn.games import Board, Game
from evallearn.games.items import (
    MAX_ITEMS,
    FoundItems,
    item_finder,
)
from evallearn.native import Array, Int16, Kernel, Pointer, Struct, inline, sized
from evallearn.native.bits import squares
from evallearn.native.primitives import address_of, copy_bytes, elements_from, local, shifted

_TALLIES = 64  # a power of two; boards that lie this far apart on a stack share one


class _Tally(Struct):
    """Some position's items and their sum. Whichever it is, any other can be reached from it."""

    key: int
    count: int
    totals: Array[int] = sized(2)  # by the side to move, if the table depends on that
    words: Array[int] = sized(MAX_ITEMS // 64)
    items: Array[Int16] = sized(MAX_ITEMS)


class PairSum(Struct):
    """Each thread needs its own. `address` is that of `total(board, pair_sum, plies)`."""

    address: int
    table: Pointer[int]  # by item, other item and perhaps side to move
    tallies: Pointer[_Tally]


def new_pair_sum(game: Game, table: NDArray[np.int64]) -> PairSum:
    """The running sum of one of the tables of `pair_weights`."""
    address = _total_kernel(game, table.shape[2]).address
    return PairSum(address=address, table=table, tallies=_Tally.allocate(_TALLIES))


@functools.cache
def _total_kernel(game: Game, turns: int) -> Kernel[int]:
    assert game.items is not None
    find_items, word_count = item_finder(game.items)
    row_length, place_count = turns * game.items.count, len(game.items.places)
    board_size = game.board_type.itemsize
    tally_size = _Tally.fields["items"].offset + 2 * place_count

    @inline
    def add_row(tally: _Tally, table: Pointer[int], item: int, sign: int) -> int:
        """Returns where the item is listed."""
        row, first, second, listed_at = elements_from(table, item * row_length), 0, 0, 0
        for index in range(tally.count):
            other = tally.items[index]
            first += row[turns * other]
            second += row[turns * other + turns - 1]
            listed_at = index if other == item else listed_at
        tally.totals[0] += sign * first
        tally.totals[1] += sign * second
        return listed_at

    @inline
    def remove(tally: _Tally, table: Pointer[int], item: int) -> None:
        listed_at = add_row(tally, table, item, -1)
        tally.count -= 1
        tally.items[listed_at] = tally.items[tally.count]

    @inline
    def insert(tally: _Tally, table: Pointer[int], item: int) -> None:
        if tally.count == place_count:
            raise IndexError("a position has more items than places")
        tally.items[tally.count] = item
        tally.count += 1
        add_row(tally, table, item, 1)

    @inline
    def update(tally: _Tally, table: Pointer[int], board: Board) -> int:
        """Make the tally this board's. Returns the side to move."""
        found, emptied, filled = local(FoundItems), 0, 0
        find_items(board, found)
        for word in range(word_count):
            emptied |= (tally.words[word] & ~found.words[word] != 0) << word
            filled |= (found.words[word] & ~tally.words[word] != 0) << word
        for word in squares(emptied):
            for index in squares(tally.words[word] & ~found.words[word]):
                remove(tally, table, 64 * word + index)
        for word in squares(filled):
            for index in squares(found.words[word] & ~tally.words[word]):
                insert(tally, table, 64 * word + index)
        copy_bytes(tally.words, found.words, 8 * word_count)
        tally.key = board.key
        return found.mover

    def total(board: Board, pairs: PairSum, plies: int) -> int:
        """The packed sum. The `plies` boards before this one on its stack are its ancestors."""
        slot, stale = address_of(board) // board_size, 0
        while stale < plies:
            ancestor = shifted(board, -(stale + 1) * board_size)
            if pairs.tallies[slot - stale - 1 & _TALLIES - 1].key == ancestor.key:
                break
            stale += 1
        tally, mover = pairs.tallies[0], 0
        for back in range(stale, -1, -1):
            tally = pairs.tallies[slot - back & _TALLIES - 1]
            if back < plies:
                copy_bytes(tally, pairs.tallies[slot - back - 1 & _TALLIES - 1], tally_size)
            mover = update(tally, pairs.table, shifted(board, -back * board_size))
        if turns == 1:
            return tally.totals[0]
        return tally.totals[mover] if 0 <= mover < 2 else 0

    total.__name__ += f"_{turns}"  # its name in the cache
    return Kernel(total, game.items.find, {Board: game.board_type})
