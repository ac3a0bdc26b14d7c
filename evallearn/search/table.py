"""The transposition table."""

from evallearn.native import Int16, Int32, Pointer, Struct, UInt8, UInt32
from evallearn.native.primitives import clear_bytes
from evallearn.search.scores import DECISIVE

MAX_TABLE_MEGABYTES = 1 << 16

LOWER, UPPER = 1, 2  # the stored score is a lower or an upper bound; with both, it is exact
EXACT = LOWER | UPPER
NO_MOVE = (1 << 32) - 1

_DEPTH_WORTH_KEEPING = 3


class Entry(Struct):
    check: Int32  # the key's upper half; the lower half chose the entry
    move: UInt32
    score: Int16
    static_score: Int16
    depth: UInt8
    bound: UInt8
    age: UInt8

    def holds(self, key: int) -> bool:
        return self.check == key >> 32 and self.bound != 0

    def score_at(self, ply: int) -> int:
        """Proven results are stored as distances from the position, not from the root."""
        return _shift_proven(self.score, -ply)


def _shift_proven(score: int, plies: int) -> int:
    if abs(score) < DECISIVE:
        return score
    return score + plies if score > 0 else score - plies


def bound_settles(bound: int, score: int, beta: int) -> bool:
    """Whether a stored bound proves on which side of `beta` the true score lies."""
    return bound & (LOWER if score >= beta else UPPER) != 0


class TranspositionTable(Struct):
    entries: Pointer[Entry]
    mask: int
    age: int

    def entry(self, key: int) -> Entry:
        return self.entries[key & self.mask]

    def clear(self) -> None:
        clear_bytes(self.entries, (self.mask + 1) * _ENTRY_SIZE)
        self.age = 0

    def store(
        self, key: int, move: int, score: int, static_score: int, depth: int, bound: int, ply: int
    ) -> None:
        """Replace the entry, unless it is much deeper and from this same search."""
        entry = self.entry(key)
        same = entry.holds(key)
        if entry.age == self.age and depth + _DEPTH_WORTH_KEEPING < entry.depth and bound != EXACT:
            return
        if move != NO_MOVE or not same:
            entry.move = move
        entry.check, entry.age, entry.depth, entry.bound = key >> 32, self.age, depth, bound
        entry.score, entry.static_score = _shift_proven(score, ply), static_score


_ENTRY_SIZE = Entry.itemsize


def new_table(byte_count: int) -> TranspositionTable:
    """The largest table that fits."""
    length = 1 << max((byte_count // _ENTRY_SIZE).bit_length() - 1, 0)
    return TranspositionTable(entries=Entry.allocate(length), mask=length - 1)
