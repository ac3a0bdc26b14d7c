"""Solving checkers endgames by retrograde analysis: backward from the ends, a ply at a time.

Captures are compulsory, so a position either has only captures, which lead to a smaller table
that is already solved, or only steps, which stay in this one. Only steps need to be taken back.
"""

import math

import numpy as np
from numpy.typing import NDArray

from evallearn.games.board import FINISHED, MoveList, Rules
from evallearn.games.checkers.board import CheckersBoard
from evallearn.games.checkers.geometry import (
    BLACK,
    NORTH_WEST,
    WHITE,
    next_square,
    relative_row_mask,
    relative_squares,
)
from evallearn.games.checkers.rules import finish_board
from evallearn.games.registry import get_game
from evallearn.native import Pointer, Struct, Table, UInt8, kernel
from evallearn.native.bits import bit, contains, first, squares
from evallearn.native.primitives import local, shifted

MAX_PIECES = 4
_LONGEST = 255  # that a byte can hold

_BINOMIALS = Table(
    "checkers.binomials", [math.comb(n, k) for k in range(MAX_PIECES + 1) for n in range(32)]
)
# Where the positions with each number of pieces begin: sets of squares, times 4 kinds a square.
_STARTS = Table(
    "checkers.table_starts",
    np.cumsum([0, *(math.comb(32, pieces) * 4**pieces for pieces in range(MAX_PIECES + 1))]),
)


class Solution(Struct):
    pieces: int
    unknown: int  # what a probe returns for a position that the table cannot judge
    # 0 for a draw, or 1 + the plies to the end under best play: so even where the mover wins.
    lengths: Pointer[UInt8]
    # The most plies that the loser can force before a capture, a man's move or the end.
    shuffles: Pointer[UInt8]


class _Work(Solution):
    rules: Rules
    boards: CheckersBoard  # a stack of two
    escapes: Pointer[UInt8]  # the steps that are not yet known to lose
    longest: int


def index_of(board: CheckersBoard) -> int:
    """A position's place in the table. The board is turned so that Black is always to move."""
    occupied = relative_squares(board.side, board.occupied())
    theirs = relative_squares(board.side, board.all_pieces(1 - board.side))
    crowned = relative_squares(board.side, board.crowned)
    rank, kinds, pieces = 0, 0, 0
    for square in squares(occupied):
        kinds |= (contains(theirs, square) | contains(crowned, square) << 1) << 2 * pieces
        pieces += 1
        rank += _BINOMIALS[32 * pieces + square]
    return _STARTS[pieces] + (rank << 2 * pieces) + kinds


def _next_set(occupied: int) -> int:
    """The next larger number with as many bits set, which is the set with the next rank."""
    carried = occupied + (occupied & -occupied)
    return carried | (occupied ^ carried) >> first(occupied) + 2


def _set_up(board: CheckersBoard, occupied: int, kinds: int) -> None:
    theirs, crowned = 0, 0
    for square in squares(occupied):
        theirs |= (kinds & 1) << square
        crowned |= (kinds >> 1 & 1) << square
        kinds >>= 2
    board.by_side[BLACK], board.by_side[WHITE], board.crowned = occupied ^ theirs, theirs, crowned
    board.side, board.reversible = BLACK, 0


def _can_arise(board: CheckersBoard) -> bool:
    stranded = board.men(BLACK) & relative_row_mask(BLACK, 7)
    stranded |= board.men(WHITE) & relative_row_mask(WHITE, 7)
    return stranded == 0 and board.all_pieces(WHITE) != 0


def _length_by_captures(work: _Work, board: CheckersBoard, moves: MoveList) -> int:
    quickest_win, slowest_loss, can_draw = _LONGEST, 0, False
    for index in range(work.rules.generate(board, moves)):
        work.rules.play(board, moves.moves[index])
        length = work.lengths[index_of(shifted(board, work.rules.board_size))]
        if length == 0:
            can_draw = True
        elif length & 1:
            quickest_win = min(quickest_win, length + 1)
        else:
            slowest_loss = max(slowest_loss, length + 1)
    return quickest_win if quickest_win < _LONGEST else 0 if can_draw else slowest_loss


def _settle(work: _Work, index: int, length: int) -> None:
    work.lengths[index], work.escapes[index] = length, 0
    work.longest = max(work.longest, length)


@kernel
def _seed(work: _Work, pieces: int) -> None:
    """Settle the positions that are over or have a capture, and count the others' steps."""
    board, occupied, moves = work.boards, (1 << pieces) - 1, local(MoveList)
    for base in range(_STARTS[pieces], _STARTS[pieces + 1], 1 << 2 * pieces):
        for kinds in range(1 << 2 * pieces):
            _set_up(board, occupied, kinds)
            if _can_arise(board):
                finish_board(board)
                if board.ending == FINISHED:
                    _settle(work, base + kinds, 1)
                elif board.forcing:
                    _settle(work, base + kinds, _length_by_captures(work, board, moves))
                else:
                    work.escapes[base + kinds] = work.rules.generate(board, moves)
        occupied = _next_set(occupied)


def _tell_parent(work: _Work, parent: CheckersBoard, length: int, shuffle: int) -> None:
    """One of the parent's steps leads to a position of this length."""
    if parent.jumpers(WHITE):
        return
    index = index_of(parent)
    if length & 1 and work.escapes[index]:
        _settle(work, index, length + 1)
        work.shuffles[index] = shuffle
    elif length & 1 and work.lengths[index] == length + 1:
        work.shuffles[index] = min(work.shuffles[index], shuffle)
    elif work.escapes[index]:
        work.shuffles[index] = max(work.shuffles[index], shuffle)
        work.escapes[index] -= 1
        if work.escapes[index] == 0:
            _settle(work, index, length + 1)


def _take_back_steps(work: _Work, board: CheckersBoard, length: int, shuffle: int) -> None:
    parent = local(CheckersBoard)
    parent.side, parent.by_side[BLACK] = WHITE, board.all_pieces(BLACK)
    for target in squares(board.all_pieces(WHITE)):
        is_king = contains(board.crowned, target)
        was_man = not is_king or contains(relative_row_mask(WHITE, 7), target) != 0
        for direction in range(4):
            origin = next_square(3 - direction, target)
            if contains(board.empty(), origin):
                parent.by_side[WHITE] = board.all_pieces(WHITE) ^ bit(target) ^ bit(origin)
                parent.crowned = board.crowned & ~bit(target)
                if was_man and direction >= NORTH_WEST:
                    _tell_parent(work, parent, length, 0)
                if is_king:
                    parent.crowned |= bit(origin)
                    _tell_parent(work, parent, length, shuffle + 1 if length > 1 else 0)


@kernel
def _spread(work: _Work, pieces: int, length: int) -> None:
    """Pass the news of every position of this length back to those a step before it."""
    board, occupied, lengths = work.boards, (1 << pieces) - 1, work.lengths
    for base in range(_STARTS[pieces], _STARTS[pieces + 1], 1 << 2 * pieces):
        for index in range(base, base + (1 << 2 * pieces)):
            if lengths[index] == length:
                _set_up(board, occupied, index - base)
                if board.all_pieces(BLACK):
                    _take_back_steps(work, board, length, work.shuffles[index])
        occupied = _next_set(occupied)


def solve(pieces: int) -> NDArray[np.uint8]:
    """The two rows of a `Solution`. Each kernel call is short, so Ctrl-C is heard."""
    lengths, shuffles, escapes = rows = np.zeros((3, _STARTS[pieces + 1]), np.uint8)
    work = _Work(pieces=pieces, lengths=lengths, shuffles=shuffles, escapes=escapes)
    work.rules = get_game("checkers").rules
    work.boards = CheckersBoard.in_row(CheckersBoard.allocate(2), 0)
    for size in range(1, pieces + 1):
        _seed(work, size)
        length = 1
        while length <= work.longest:
            _spread(work, size, length)
            length += 1
    return rows[:2]
