"""The transposition table. Entries are eight bytes, since the search mostly waits for memory.

Threads share it without locks, so an entry is read and written whole.
"""

from evallearn.native import Int16, Pointer, Struct, UInt8
from evallearn.native.bits import multiply
from evallearn.native.memory import WORD
from evallearn.native.primitives import clear_bytes, copy_word, local
from evallearn.search.scores import DECISIVE

MAX_TABLE_MEGABYTES = 1 << 16

LOWER, UPPER = 1, 2  # the stored score is a lower or an upper bound; with both, it is exact
EXACT = LOWER | UPPER
NO_MOVE = -1

_SPREAD = 0x2545F4914F6CDD1D  # a user's game may have keys that are distinct but far from random
_AGES = 64
_DEPTH_WORTH_KEEPING = 3


def short_move(move: int) -> int:
    """A move's code folded to 15 bits: enough to find it again among one position's moves."""
    return (move ^ move >> 15 & 0x1FFFF) & 0x7FFF


def _check(key: int) -> int:
    return multiply(key, _SPREAD) >> 48


def _shift_proven(score: int, plies: int) -> int:
    if abs(score) < DECISIVE:
        return score
    return score + plies if score > 0 else score - plies


def bound_settles(bound: int, score: int, beta: int) -> bool:
    """Whether a stored bound proves on which side of `beta` the true score lies."""
    return bound & (LOWER if score >= beta else UPPER) != 0


class Entry(Struct):
    check: Int16  # bits of the key other than those that chose the entry
    move: Int16  # a `short_move`, or NO_MOVE
    score: Int16
    depth: UInt8
    age_and_bound: UInt8

    def bound_for(self, key: int) -> int:
        """0 unless the entry is about this position."""
        return self.age_and_bound & EXACT if self.check == _check(key) else 0

    def score_at(self, ply: int) -> int:
        """Proven results are stored as distances from the position, not from the root."""
        return _shift_proven(self.score, -ply)


class TranspositionTable(Struct):
    entries: Pointer[Entry]
    mask: int
    age: int

    def entry(self, key: int) -> Entry:
        return self.entries[multiply(key ^ key >> 32, _SPREAD) >> 15 & self.mask]

    def read(self, key: int, copy: Entry) -> Entry:
        """The key's entry, in a `local` copy that no other thread can change."""
        copy_word(copy, self.entry(key))
        return copy

    def clear(self) -> None:
        clear_bytes(self.entries, (self.mask + 1) * _ENTRY_SIZE)
        self.age = 0

    def begin_search(self) -> None:
        self.age = (self.age + 1) % _AGES

    def store(self, key: int, move: int, score: int, depth: int, bound: int, ply: int) -> None:
        """Replace the entry, unless it is much deeper and from this same search."""
        entry = self.read(key, local(Entry))
        is_current = entry.age_and_bound >> 2 == self.age
        if is_current and depth + _DEPTH_WORTH_KEEPING < entry.depth and bound != EXACT:
            return
        if move != NO_MOVE:
            entry.move = short_move(move)
        elif entry.bound_for(key) == 0:
            entry.move = NO_MOVE
        entry.check, entry.score = _check(key), _shift_proven(score, ply)
        entry.depth, entry.age_and_bound = depth, self.age << 2 | bound
        copy_word(self.entry(key), entry)


_ENTRY_SIZE = Entry.itemsize
assert _ENTRY_SIZE == WORD, "`copy_word` must take a whole entry"


def new_table(byte_count: int) -> TranspositionTable:
    """The largest table that fits."""
    length = 1 << max((byte_count // _ENTRY_SIZE).bit_length() - 1, 0)
    return TranspositionTable(entries=Entry.allocate_for_random_access(length), mask=length - 1)
