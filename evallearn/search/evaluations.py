"""A small cache of static scores, which stays near the processor. Each thread has its own."""

from evallearn.features.form import MAX_SCORE
from evallearn.native import Array, Struct, sized
from evallearn.native.bits import multiply, shift_right
from evallearn.native.primitives import elements_from, prefetch
from evallearn.search.table import SPREAD

NOT_EVALUATED = 1 << 20

_INDEX_BITS = 14
_SCORE_MASK = (1 << 16) - 1


def _mixed(key: int) -> int:
    """No likely key gives 0, which an empty entry holds."""
    return multiply(key ^ shift_right(key, 32) ^ SPREAD, SPREAD)


def _index(key: int) -> int:
    return shift_right(_mixed(key), 64 - _INDEX_BITS)


def _check(key: int) -> int:
    """The bits that the index leaves out, above the room for a score."""
    return multiply(_mixed(key), 1 << 16)


class EvaluationCache(Struct):
    words: Array[int] = sized(1 << _INDEX_BITS)

    def prefetch(self, key: int) -> None:
        prefetch(elements_from(self.words, _index(key)))

    def score(self, key: int) -> int:
        """The first player's static score, or NOT_EVALUATED."""
        word = self.words[_index(key)] ^ _check(key)
        return word - MAX_SCORE if 0 <= word <= _SCORE_MASK else NOT_EVALUATED

    def store(self, key: int, score: int) -> None:
        self.words[_index(key)] = _check(key) | score + MAX_SCORE
