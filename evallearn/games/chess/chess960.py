"""Telling a Chess960 FEN by its castling rights, which the reader of FEN would drop."""

from collections.abc import Sequence

import numpy as np

from evallearn.native import Pointer, UInt8, kernel
from evallearn.native.bits import bit, contains, first

_SPACE, _SLASH, _DASH, _NEWLINE, _ZERO, _NINE = b" /-\n09"
_KING, _QUEEN, _ROOK, _FILE_A, _FILE_H = b"KQRAH"
_LOWER_CASE = ord("a") - ord("A")
_KINGS_FILE = 4
_NO_RIGHTS, _USUAL, _ODD, _CHESS960 = range(4)  # what a FEN's castling rights are like


def _files_of(text: Pointer[UInt8], at: int, letter: int) -> int:
    """The files on which this piece stands, in the rank whose text starts at `at`."""
    files, file = 0, 0
    while text[at] > _SLASH and file < 8:
        files |= bit(file) if text[at] == letter else 0
        file += text[at] - _ZERO if text[at] <= _NINE else 1
        at += 1
    return files


def _field_end(text: Pointer[UInt8], at: int) -> int:
    while text[at] > _SPACE:
        at += 1
    return at


def _field_start(text: Pointer[UInt8], at: int) -> int:
    while text[at] == _SPACE:
        at += 1
    return at


def _kind_of_rights(text: Pointer[UInt8], start: int) -> int:
    """Rights are odd if each has its king and rook, and some have them where chess does not.

    A right with no king or rook for it is a slip in an ordinary FEN.
    """
    eighth_rank = _field_start(text, start)
    first_rank = _field_end(text, eighth_rank)
    rights = _field_start(text, _field_end(text, _field_start(text, first_rank)))
    if text[rights] == _DASH:
        return _NO_RIGHTS
    while first_rank > eighth_rank and text[first_rank - 1] != _SLASH:
        first_rank -= 1
    odd_sides = 0
    for at in range(rights, _field_end(text, rights)):
        case = text[at] & _LOWER_CASE
        rank, right = eighth_rank if case else first_rank, text[at] - case
        kings, rooks = _files_of(text, rank, _KING + case), _files_of(text, rank, _ROOK + case)
        if right == _KING:
            rooks &= -kings
            is_odd = first(kings) != _KINGS_FILE or not contains(rooks, 7)
        elif right == _QUEEN:
            rooks &= kings - 1
            is_odd = first(kings) != _KINGS_FILE or not contains(rooks, 0)
        else:  # Shredder's FEN names the rook's file
            rooks &= bit(right - _FILE_A) if _FILE_A <= right <= _FILE_H else 0
            is_odd, odd_sides = True, 3
        if kings == 0 or rooks == 0:
            return _USUAL
        odd_sides |= int(is_odd) << int(case != 0)
    return _CHESS960 if odd_sides == 3 else _ODD if odd_sides else _USUAL


@kernel
def _mark_lines(
    text: Pointer[UInt8], starts: Pointer[int], total: int, marks: Pointer[UInt8]
) -> None:
    for index in range(total):
        marks[index] = _kind_of_rights(text, starts[index])


def find_chess960(texts: Sequence[str]) -> list[int]:
    """The indices of the FENs that are Chess960's.

    One side's odd rights may only be stale, and are taken so if the other FENs are of plain chess.
    """
    text = np.frombuffer("\n".join(["", *texts, ""]).encode("ascii", "replace"), np.uint8)
    starts = np.flatnonzero(text == _NEWLINE) + 1
    if len(starts) != len(texts) + 1:
        return find_chess960([each.replace("\n", " ") for each in texts])
    marks = np.zeros(len(texts), np.uint8)
    _mark_lines(text, starts, len(texts), marks)
    counts = np.bincount(marks, minlength=_CHESS960 + 1)
    is_plain = not counts[_CHESS960] and counts[_ODD] <= counts[_USUAL]
    return [] if is_plain else [int(index) for index in np.flatnonzero(marks >= _ODD)]
