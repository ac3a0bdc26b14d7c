"""The transposition table. A search mostly waits for memory, so all of a position is in one place.

That place has two words: what a search found, and the static score. Threads share the table without
locks, so each word is read and written whole, and has its own check of the key.
"""

from evallearn.fitting.form import MAX_SCORE
from evallearn.native import Int16, Pointer, Struct, UInt8
from evallearn.native.bits import multiply, shift_right
from evallearn.native.memory import WORD
from evallearn.native.primitives import clear_bytes, copy_word, local, word_at
from evallearn.search.scores import DECISIVE

MAX_TABLE_MEGABYTES = 1 << 16

LOWER, UPPER = 1, 2  # the stored score is a lower or an upper bound; with both, it is exact
EXACT = LOWER | UPPER
NO_MOVE = -1
NOT_EVALUATED = 1 << 20

_SPREAD = 0x2545F4914F6CDD1D  # a user's game may have keys that are distinct but far from random
_SCORE_MASK = (1 << 16) - 1
_AGES = 64
_DEPTH_WORTH_KEEPING = 3


def short_move(move: int) -> int:
    """A move's code folded to 15 bits: enough to find it again among one position's moves."""
    return (move ^ move >> 15 & 0x1FFFF) & 0x7FFF


def _check(key: int) -> int:
    return multiply(key, _SPREAD) >> 48


def _long_check(key: int) -> int:
    """No likely key gives 0, which an empty place holds."""
    product = multiply(key ^ _SPREAD, _SPREAD)
    return (product ^ shift_right(product, 32)) & ~_SCORE_MASK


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


class _Place(Struct):
    entry: int  # the word of an `Entry`
    evaluation: int  # a long check of the key, above the first player's static score


class TranspositionTable(Struct):
    places: Pointer[_Place]
    mask: int
    age: int

    def place(self, key: int) -> _Place:
        return self.places[multiply(key ^ key >> 32, _SPREAD) >> 15 & self.mask]

    def evaluation(self, key: int) -> int:
        """The first player's static score, or NOT_EVALUATED."""
        word = word_at(self.place(key), WORD) ^ _long_check(key)
        return word - MAX_SCORE if 0 <= word <= _SCORE_MASK else NOT_EVALUATED

    def store_evaluation(self, key: int, score: int) -> None:
        self.place(key).evaluation = _long_check(key) | score + MAX_SCORE

    def read(self, key: int, copy: Entry) -> Entry:
        """The key's entry, in a `local` copy that no other thread can change."""
        copy_word(copy, self.place(key))
        return copy

    def clear(self) -> None:
        clear_bytes(self.places, (self.mask + 1) * _PLACE_SIZE)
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
        copy_word(self.place(key), entry)


_PLACE_SIZE = _Place.itemsize
assert Entry.itemsize == WORD, "`copy_word` must take a whole entry"


def new_table(byte_count: int) -> TranspositionTable:
    """The largest table that fits."""
    length = 1 << max((byte_count // _PLACE_SIZE).bit_length() - 1, 0)
    return TranspositionTable(places=_Place.allocate_for_random_access(length), mask=length - 1)
