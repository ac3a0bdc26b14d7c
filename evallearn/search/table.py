"""The transposition table, which holds static scores as well as the results of searches.

A search mostly waits for memory. So all that is known of a position lies in one bucket, within one
cache line, and the table has two levels: a small one that stays near the processor, and can serve
the many shallow nodes by itself, and a large one. Threads share the large one without locks, so an
entry or a static score is one word, which is read and written whole.
"""

from evallearn.features.form import MAX_SCORE
from evallearn.native import Array, Int16, Pointer, Struct, UInt8, sized
from evallearn.native.bits import multiply, shift_right
from evallearn.native.memory import WORD
from evallearn.native.primitives import (
    clear_bytes,
    copy_word,
    elements_from,
    local,
    prefetch,
    word_at,
)
from evallearn.search.scores import DECISIVE

MAX_TABLE_MEGABYTES = 1 << 16
NEAR_BYTES = 1 << 18

LOWER, UPPER = 1, 2  # the stored score is a lower or an upper bound; with both, it is exact
EXACT = LOWER | UPPER
NO_MOVE = -1
NOT_EVALUATED = 1 << 20

_AGE_SHIFT, _AGES = 2, 64
_PLIES_PER_AGE = 4  # that an entry's worth falls with each later search
_DEPTH_WORTH_KEEPING = 3
_SPREAD = 0x2545F4914F6CDD1D
_SCORE_BITS = 16
_SCORE_MASK = (1 << _SCORE_BITS) - 1


def short_move(move: int) -> int:
    """A move's code folded to 15 bits: enough to find it again among one position's moves."""
    return (move ^ move >> 15 & 0x1FFFF) & 0x7FFF


def _mixed(key: int) -> int:
    """A game's keys may be far from random. No likely one gives 0, which empty buckets hold."""
    return multiply(key ^ shift_right(key, 32) ^ _SPREAD, _SPREAD)


def _check(key: int) -> int:
    return _mixed(key) >> 48


def _shift_proven(score: int, plies: int) -> int:
    if abs(score) < DECISIVE:
        return score
    return score + plies if score > 0 else score - plies


def bound_settles(bound: int, score: int, beta: int) -> bool:
    """Whether a stored bound proves on which side of `beta` the true score lies."""
    return bound & (LOWER if score >= beta else UPPER) != 0


class Entry(Struct):
    check: Int16  # bits of the key other than those that chose the bucket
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

    def searches_ago(self, age: int) -> int:
        return age - (self.age_and_bound >> _AGE_SHIFT) & (_AGES - 1)

    def worth(self, age: int) -> int:
        return self.depth - _PLIES_PER_AGE * self.searches_ago(age)


class Bucket(Struct):
    entries: Array[Entry] = sized(2)
    evaluations: Array[int] = sized(2)  # each has 48 bits of a mixed key, above a score

    def read(self, key: int, copy: Entry) -> Entry:
        copy_word(copy, self.entries[int(self.entries[0].check != _check(key))])
        return copy

    def write(self, new: Entry, age: int) -> None:
        """Replace the position's own entry, unless that is much deeper; or else the lesser one."""
        first, second = self.entries[0], self.entries[1]
        is_lesser = second.check == new.check or second.worth(age) < first.worth(age)
        place, old = self.entries[int(first.check != new.check and is_lesser)], local(Entry)
        copy_word(old, place)
        if old.check == new.check and old.age_and_bound & EXACT:
            is_deeper = new.depth + _DEPTH_WORTH_KEEPING < old.depth
            is_exact = new.age_and_bound & EXACT == EXACT
            if is_deeper and old.searches_ago(age) == 0 and not is_exact:
                return
            new.move = old.move if new.move == NO_MOVE else new.move
        copy_word(place, new)

    def _evaluation_word(self, key: int) -> Pointer[int]:
        return elements_from(self.evaluations, _mixed(key) >> _SCORE_BITS & 1)

    def evaluation(self, key: int) -> int:
        """The first player's static score, or NOT_EVALUATED."""
        word = word_at(self._evaluation_word(key), 0) ^ _mixed(key) & ~_SCORE_MASK
        return word - MAX_SCORE if 0 <= word <= _SCORE_MASK else NOT_EVALUATED

    def keep_evaluation(self, key: int, score: int) -> None:
        self._evaluation_word(key)[0] = _mixed(key) & ~_SCORE_MASK | score + MAX_SCORE


class _Level(Struct):
    buckets: Pointer[Bucket]
    mask: int

    def bucket(self, key: int) -> Bucket:
        return self.buckets[_mixed(key) >> _SCORE_BITS + 1 & self.mask]

    def clear(self) -> None:
        clear_bytes(self.buckets, (self.mask + 1) * _BUCKET_SIZE)


class TranspositionTable(Struct):
    near: _Level
    shared: _Level
    shared_depth: int  # the least depth for which the shared level is used; at 0, only it is
    age: int

    def bucket(self, key: int, depth: int) -> Bucket:
        return (self.shared if max(depth, 0) >= self.shared_depth else self.near).bucket(key)

    def prefetch(self, key: int, depth: int) -> None:
        prefetch(self.bucket(key, depth))

    def read(self, key: int, depth: int, copy: Entry) -> Entry:
        """The key's entry, in a `local` copy that no other thread can change."""
        self.bucket(key, depth).read(key, copy)
        if 0 < self.shared_depth <= depth and not copy.bound_for(key):
            self.near.bucket(key).read(key, copy)
        return copy

    def clear(self) -> None:
        if self.shared_depth:
            self.near.clear()
        self.shared.clear()
        self.age = 0

    def begin_search(self) -> None:
        self.age = (self.age + 1) % _AGES

    def store(self, key: int, move: int, score: int, depth: int, bound: int, ply: int) -> None:
        entry = local(Entry)
        entry.move = NO_MOVE if move == NO_MOVE else short_move(move)
        entry.check, entry.score = _check(key), _shift_proven(score, ply)
        entry.depth, entry.age_and_bound = depth, self.age << _AGE_SHIFT | bound
        if 0 < self.shared_depth <= depth:
            self.near.bucket(key).write(entry, self.age)
        self.bucket(key, depth).write(entry, self.age)


_BUCKET_SIZE = Bucket.itemsize
assert Entry.itemsize == WORD, "`copy_word` must take a whole entry"


def _new_level(byte_count: int) -> _Level:
    length = 1 << max((byte_count // _BUCKET_SIZE).bit_length() - 1, 0)
    return _Level(buckets=Bucket.allocate_for_random_access(length), mask=length - 1)


def new_table(byte_count: int) -> TranspositionTable:
    """A table whose shared level is the largest that fits."""
    near = _new_level(min(byte_count, NEAR_BYTES))
    return TranspositionTable(near=near, shared=_new_level(byte_count))
