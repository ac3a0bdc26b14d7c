"""A cache of static scores: each depth meets many of the last one's positions again."""

from evallearn.fitting.form import MAX_SCORE
from evallearn.games.board import Board
from evallearn.models.evaluator import Evaluator
from evallearn.native import Array, Pointer, Struct, sized
from evallearn.native.bits import multiply, shift_right
from evallearn.native.primitives import elements_from, word_at

_ENTRIES = 1 << 16
_SCORE_MASK = (1 << 16) - 1
_SPREAD = 0x2545F4914F6CDD1D


def _mixed(key: int) -> int:
    """Distinct keys stay distinct, and no likely one becomes 0, which an empty entry holds."""
    product = multiply(key ^ _SPREAD, _SPREAD)
    return product ^ shift_right(product, 32)


class EvaluationCache(Struct):
    """An entry holds a key's high bits above a score, and the low bits choose the entry."""

    entries: Array[int] = sized(_ENTRIES)
    salt: int  # is part of every check, so that changing it empties the cache at no cost

    def clear(self) -> None:
        self.salt = _mixed(self.salt)

    def entry(self, board: Board) -> Pointer[int]:
        return elements_from(self.entries, _mixed(board.key) & (_ENTRIES - 1))

    def score(self, evaluator: Evaluator, board: Board) -> int:
        """The same as `evaluator.score(board)`."""
        entry, check = self.entry(board), (_mixed(board.key) ^ self.salt) & ~_SCORE_MASK
        word = word_at(entry, 0)  # read once, since another thread may replace it
        if word & ~_SCORE_MASK != check:
            word = check | evaluator.score(board) + MAX_SCORE
            entry[0] = word
        return (word & _SCORE_MASK) - MAX_SCORE
