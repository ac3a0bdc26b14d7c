"""The built-in Nim features. Importing this package registers them.

The heaps belong to neither player, so each feature counts for the side to move alone.
"""

from evallearn.features import Terms, feature
from evallearn.games.nim import MAX_HEAPS, NimBoard


@feature("nim", ("zero", "not zero"))
def nim_sum(board: NimBoard, side: int, terms: Terms) -> None:
    """Whether the mover faces a nim-sum of zero, counted the other way in a misère ending."""
    if board.side == side:
        total, largest = 0, 0
        for heap in range(board.heap_count):
            total ^= board.nimber(heap)
            largest = max(largest, board.nimber(heap))
        if board.misere and largest <= 1:
            total ^= 1
        terms.add(min(total, 1))


@feature("nim", MAX_HEAPS + 1)
def heaps_left(board: NimBoard, side: int, terms: Terms) -> None:
    """How many heaps the mover can take from."""
    if board.side == side:
        left = 0
        for heap in range(board.heap_count):
            left += board.heaps[heap] > 0
        terms.add(left)


@feature("nim", ("even", "odd"))
def parity(board: NimBoard, side: int, terms: Terms) -> None:
    """Whether the mover faces an even or an odd number of objects."""
    if board.side == side:
        terms.add(board.objects() & 1)
