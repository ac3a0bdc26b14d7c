"""The transposition table.

A search mostly waits for memory, so the table has two levels. A small one stays near the processor,
and serves the many shallow nodes by itself. The large one is for deeper nodes. Threads share it
without locks, so an entry is one word, which is read and written whole.
"""

from evallearn.native import Int16, Pointer, Struct, UInt8
from evallearn.native.bits import multiply
from evallearn.native.memory import WORD
from evallearn.native.primitives import clear_bytes, copy_word, local, prefetch
from evallearn.search.scores import DECISIVE

MAX_TABLE_MEGABYTES = 1 << 16
NEAR_BYTES = 1 << 17

LOWER, UPPER = 1, 2  # the stored score is a lower or an upper bound; with both, it is exact
EXACT = LOWER | UPPER
NO_MOVE = -1
SPREAD = 0x2545F4914F6CDD1D  # a user's game may have keys that are distinct but far from random

_AGES = 64
_DEPTH_WORTH_KEEPING = 3


def short_move(move: int) -> int:
    """A move's code folded to 15 bits: enough to find it again among one position's moves."""
    return (move ^ move >> 15 & 0x1FFFF) & 0x7FFF


def _check(key: int) -> int:
    return multiply(key, SPREAD) >> 48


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


class _Level(Struct):
    entries: Pointer[Entry]
    mask: int

    def place(self, key: int) -> Entry:
        return self.entries[multiply(key ^ key >> 32, SPREAD) >> 15 & self.mask]

    def clear(self) -> None:
        clear_bytes(self.entries, (self.mask + 1) * WORD)


class TranspositionTable(Struct):
    near: _Level
    shared: _Level
    shared_depth: int  # the least depth for which the shared level is used; at 0, only it is
    age: int

    def prefetch(self, key: int, depth: int) -> None:
        prefetch((self.shared if depth >= self.shared_depth else self.near).place(key))

    def read(self, key: int, depth: int, copy: Entry) -> Entry:
        """The key's entry, in a `local` copy that no other thread can change."""
        if depth >= self.shared_depth:
            copy_word(copy, self.shared.place(key))
            if self.shared_depth == 0 or copy.bound_for(key):
                return copy
        copy_word(copy, self.near.place(key))
        return copy

    def clear(self) -> None:
        self.near.clear()
        self.shared.clear()
        self.age = 0

    def begin_search(self) -> None:
        self.age = (self.age + 1) % _AGES

    def store(self, key: int, move: int, score: int, depth: int, bound: int, ply: int) -> None:
        entry = local(Entry)
        entry.move = NO_MOVE if move == NO_MOVE else short_move(move)
        entry.check, entry.score = _check(key), _shift_proven(score, ply)
        entry.depth, entry.age_and_bound = depth, self.age << 2 | bound
        if self.shared_depth:
            _replace(self.near.place(key), entry)
        if depth >= self.shared_depth:
            _replace(self.shared.place(key), entry)


def _replace(place: Entry, new: Entry) -> None:
    """Replace an entry, unless it is much deeper and from this same search."""
    old = local(Entry)
    copy_word(old, place)
    is_current = old.age_and_bound >> 2 == new.age_and_bound >> 2
    is_exact = new.age_and_bound & EXACT == EXACT
    if is_current and new.depth + _DEPTH_WORTH_KEEPING < old.depth and not is_exact:
        return
    if new.move == NO_MOVE and old.check == new.check and old.age_and_bound & EXACT:
        new.move = old.move
    copy_word(place, new)


assert Entry.itemsize == WORD, "`copy_word` must take a whole entry"


def _new_level(byte_count: int) -> _Level:
    length = 1 << max((byte_count // WORD).bit_length() - 1, 0)
    allocate = Entry.allocate if byte_count <= NEAR_BYTES else Entry.allocate_for_random_access
    return _Level(entries=allocate(length), mask=length - 1)


def new_table(byte_count: int) -> TranspositionTable:
    """A table whose shared level is the largest that fits."""
    near = _new_level(min(byte_count, NEAR_BYTES))
    return TranspositionTable(near=near, shared=_new_level(byte_count))
