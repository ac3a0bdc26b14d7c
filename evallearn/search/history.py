"""What earlier nodes taught about moves, and about the evaluation's errors."""

from evallearn.games.board import (
    ENTERS_SAFETY,
    FORCES_REPLY,
    KEY_PARTS,
    LEAVES_ATTACK,
    SLOTS,
    Board,
    key_part,
    move_priority,
)
from evallearn.native import Array, Int16, Int32, Pointer, Struct, inline, sized
from evallearn.native.bits import divide
from evallearn.native.primitives import clear_bytes, elements_from, prefetch
from evallearn.search.frames import Frame
from evallearn.search.margins import Margins

HISTORY_LIMIT = 1 << 14
MOVE_BUCKETS = 1 << 12
MARKS = LEAVES_ATTACK | ENTERS_SAFETY | FORCES_REPLY  # ranking a quiet move keeps them

_STRUCTURE_ROWS = 1 << 8
_JOURNAL_LENGTH = 1 << 15

_STRUCTURE, _LAST_MOVES, _FIRST_PART = range(3)  # what a correction is found by
_CORRECTIONS = _FIRST_PART + KEY_PARTS
_CORRECTION_BUCKETS = 1 << 13
_CORRECTION_UNIT = 64
_DEEPEST_LESSON = 16  # plies: a deeper search moves a correction no further
_SLOT_SPREAD = 2477


def nudge(table: Pointer[Int16], index: int, bonus: int, limit: int) -> None:
    """The nearer an entry is to the limit, the less it grows."""
    table[index] += bonus - divide(table[index] * abs(bonus), limit)


def move_index(side: int, move: int) -> int:
    bucket = (side & 1) * MOVE_BUCKETS + (move & (MOVE_BUCKETS - 1))
    return bucket * (MARKS + 1) + (move_priority(move) & MARKS)


def structure_row(board: Board) -> int:
    """The rows of `continuation` after those of the moves' slots are for structures."""
    return SLOTS + (board.structure_key & (_STRUCTURE_ROWS - 1))


def _correction_index(board: Board, frame: Frame, kind: int) -> int:
    if kind == _STRUCTURE:
        key = board.structure_key
    elif kind == _LAST_MOVES:
        key = frame.slot * _SLOT_SPREAD ^ frame.earlier(1).slot
    else:
        key = key_part(board.part_keys, kind - _FIRST_PART)
    return 2 * (kind * _CORRECTION_BUCKETS + (key & (_CORRECTION_BUCKETS - 1))) + (board.side & 1)


def _correction_share(margins: Margins, kind: int) -> int:
    if kind == _STRUCTURE:
        return margins.structure_correction
    return margins.move_correction if kind == _LAST_MOVES else margins.part_correction


class History(Struct):
    by_move: Array[Int16] = sized(2 * MOVE_BUCKETS * (MARKS + 1))
    noisy: Array[Int16] = sized(8 * SLOTS)
    corrections: Array[Int16] = sized(2 * _CORRECTIONS * _CORRECTION_BUCKETS)
    # The continuations fill megabytes, and a short game writes few: a journal lists those.
    writes: int
    journal: Array[Int32] = sized(_JOURNAL_LENGTH)
    continuation: Array[Int16] = sized((SLOTS + _STRUCTURE_ROWS) * SLOTS)

    def after(self, row: int, slot: int) -> int:
        """How well a move has done after another's slot, or in a structure."""
        return self.continuation[row * SLOTS + slot]

    def reward_after(self, row: int, slot: int, bonus: int) -> None:
        nudge(self.continuation, row * SLOTS + slot, bonus, HISTORY_LIMIT)
        self.journal[min(self.writes, _JOURNAL_LENGTH - 1)] = row * SLOTS + slot
        self.writes += 1

    @inline
    def prefetch_corrections(self, margins: Margins, board: Board, frame: Frame) -> None:
        for kind in range(_CORRECTIONS):
            if _correction_share(margins, kind):
                prefetch(elements_from(self.corrections, _correction_index(board, frame, kind)))

    @inline
    def correction(self, margins: Margins, board: Board, frame: Frame) -> int:
        """By how much the evaluation has lately fallen short in positions like this one."""
        total = 0
        for kind in range(_CORRECTIONS):
            share = _correction_share(margins, kind)
            if share:
                total += share * self.corrections[_correction_index(board, frame, kind)]
        return divide(total, 16 * _CORRECTION_UNIT)

    @inline
    def correct(self, margins: Margins, board: Board, frame: Frame, error: int, depth: int) -> None:
        """Move this position's corrections toward the gap between search and static score."""
        limit = margins.correction_limit * _CORRECTION_UNIT
        share = min(depth + 1, _DEEPEST_LESSON) * margins.correction_rate
        step = min(max(divide(error * _CORRECTION_UNIT * share, 4096), -limit // 4), limit // 4)
        for kind in range(_CORRECTIONS):
            if _correction_share(margins, kind):
                nudge(self.corrections, _correction_index(board, frame, kind), step, limit)

    def clear(self) -> None:
        if self.writes > _JOURNAL_LENGTH:
            clear_bytes(self, _HISTORY_SIZE)
            return
        for write in range(self.writes):
            self.continuation[self.journal[write]] = 0
        clear_bytes(self, _JOURNAL_OFFSET)


_HISTORY_SIZE, _JOURNAL_OFFSET = History.itemsize, History.fields["journal"].offset
