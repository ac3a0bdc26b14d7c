"""The notation of checkers: numbered squares, with captures in full or by their ends alone."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar

from evallearn.games.checkers.rules import move_path
from evallearn.games.checkers.three_move import three_move_openings
from evallearn.games.hooks import MoveError, Notation, with_numbers
from evallearn.games.position import Position

_ENGLISH = "21"  # its GameType
_MOVE = r"[0-9]{1,2}(?: ?[-–xX×:] ?[0-9]{1,2})++(?![0-9])\*?"  # a star marks the only good move
_WHOLE_MOVE = re.compile(_MOVE)
_MAX_READINGS = 64  # of one game, while its short captures are unsettled


@functools.lru_cache(maxsize=1 << 14)
def _numbered_path(move: int) -> tuple[int, ...]:
    return tuple(square + 1 for square in move_path(move))


@functools.lru_cache(maxsize=1 << 12)
def _written_path(word: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall("[0-9]+", word))) if _WHOLE_MOVE.fullmatch(word) else ()


def _meanings(position: Position, written: tuple[int, ...]) -> Iterator[tuple[int, bool]]:
    """Each move that passes these squares, and whether some of its squares were left out."""
    for move in position.legal_moves():
        path = _numbered_path(move)
        if path[0] == written[0] and path[-1] == written[-1]:
            remaining = iter(path)
            if all(square in remaining for square in written):
                yield move, path != written


class Pdn(Notation):
    name = "pdn"
    move_pattern = _MOVE
    result_pattern = "[12][-–]0|0[-–][012]|1-1|1/2[-–]1/2|½[-–]½|1/2"
    position_pattern = (
        r"[BW](?::[BW](?:K?[0-9]++(?:-K?[0-9]++)?" r"(?:,(?=K?[0-9]++(?![./0-9])))?)*+){2}\.?"
    )
    telltale = r"[0-9]\.\s*[0-9]{1,2}[-x][1-9][0-9]?\b(?!/)|\b[BW]:[BW][K0-9:]"
    variants = ("english", "american", "checkers")
    ends_with_result = False  # PDN 3.0, since a result such as 1-1 can pass for a move
    fixed_tags: ClassVar[dict[str, str]] = {"GameType": _ENGLISH}
    opening_sets: ClassVar[dict[str, Callable[[Position], list[list[int]]]]] = {
        "three-move": functools.partial(three_move_openings, with_barred=False),
        "three-move-all": functools.partial(three_move_openings, with_barred=True),
    }
    board_notes = (
        "Black is the first player, and starts on the squares numbered 1 to 12.",
        "A square's index is its number less one: square 1 = 0, square 32 = 31.",
        "Tables are from Black's view. For a white piece, turn the board round: use 31 - index.",
        "phase = min(24, pieces), counting the men and kings of both sides.",
    )

    def other_variant(self, tag: Callable[[str], str]) -> str | None:
        if tag("GameType").split(",")[0].strip() not in ("", _ENGLISH):
            return f"GameType {tag('GameType')}"
        return super().other_variant(tag)

    def read_moves(self, start: Position, words: Sequence[str]) -> list[int]:
        """Every reading of an ambiguous capture is followed, until later moves leave one."""
        readings, forked = [(0, start)], 0  # each with its count of shortened captures
        for ply, word in enumerate(words):
            if not (written := _written_path(word)):
                raise MoveError(ply, "is not a move")
            following = [
                (shortened + is_short, position.play(move))
                for shortened, position in readings
                for move, is_short in _meanings(position, written)
            ]
            if not following:
                raise MoveError(ply, f"is illegal in {readings[0][1]}")
            forked = ply if len(readings) == 1 else forked
            readings = following if len(following) == 1 else _distinct(following)
            if len(readings) > _MAX_READINGS:
                break
        if len(readings) > _MAX_READINGS or [x for x, _ in readings].count(readings[0][0]) > 1:
            raise MoveError(forked, "could be several captures, and no later move says which")
        return readings[0][1].history()[1]

    def write_moves(self, start: Position, moves: Sequence[int]) -> list[str]:
        return with_numbers([start.game.move_text(start.board, move) for move in moves])


def _distinct(readings: list[tuple[int, Position]]) -> list[tuple[int, Position]]:
    """One reading for each position reached, the most literal first."""
    kept: dict[int, tuple[int, Position]] = {}
    for reading in sorted(readings, key=lambda each: each[0]):
        kept.setdefault(reading[1].key, reading)
    return list(kept.values())
