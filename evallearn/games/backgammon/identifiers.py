"""GNU Backgammon's position IDs and match IDs, and eXtreme Gammon's XGIDs."""

import base64
import re
from collections.abc import Sequence

from evallearn.errors import InputError
from evallearn.games.backgammon.board import BAR, CHECKERS

Counts = Sequence[int]  # one side's checkers on each of its points, from OFF to BAR

_POSITION_BYTES, _MATCH_BYTES = 10, 9
_XGID = re.compile(r"(?:XGID=)?([-A-Oa-o]{26}):\d+:-?[01]:(-?1):([1-6]{2}|00|[DBR])(?::\d+)*")
_ON_ROLL_BIT, _FIRST_DIE_BIT, _SECOND_DIE_BIT = 6, 15, 18


def _decode(text: str, size: int, kind: str) -> int:
    length = -(-8 * size // 6)
    if not re.fullmatch(f"[A-Za-z0-9+/]{{{length}}}", text):
        raise InputError(f"a {kind} ID is {length} characters from A-Z, a-z, 0-9, + and /")
    return int.from_bytes(base64.b64decode(text + "=="), "little")


def position_id(on_roll: Counts, waiting: Counts) -> str:
    """Each point is a 1 for each checker and then a 0, with the waiting side's points first."""
    bits = "".join("1" * number + "0" for number in (*waiting[1:], *on_roll[1:]))
    packed = int(bits[::-1], 2).to_bytes(_POSITION_BYTES, "little")
    return base64.b64encode(packed).decode().rstrip("=")


def read_position_id(text: str) -> tuple[Counts, Counts]:
    """The checkers of the side on roll, and of the waiting side."""
    bits = f"{_decode(text, _POSITION_BYTES, 'position'):0160b}"[::-1]
    runs = [len(run) for run in bits.split("0")]
    waiting, on_roll = runs[:BAR], runs[BAR : 2 * BAR]
    if max(sum(waiting), sum(on_roll)) > CHECKERS or any(runs[2 * BAR :]):
        raise InputError(f"a side has more than {CHECKERS} checkers")
    return [CHECKERS - sum(on_roll), *on_roll], [CHECKERS - sum(waiting), *waiting]


def read_match_id(text: str) -> tuple[int, int, int]:
    """The side on roll and its dice, 0 if not yet rolled. The cube and the score are ignored."""
    bits = _decode(text, _MATCH_BYTES, "match")
    first_die, second_die = bits >> _FIRST_DIE_BIT & 7, bits >> _SECOND_DIE_BIT & 7
    if max(first_die, second_die) > 6 or (first_die == 0) != (second_die == 0):
        raise InputError(f"the match ID has dice of {first_die} and {second_die}")
    # GNU Backgammon's player 1 sits at the bottom of the board, as White does here.
    return 1 - (bits >> _ON_ROLL_BIT & 1), first_die, second_die


def read_xgid(text: str) -> tuple[Counts, Counts, int, int, int] | None:
    """What `read_position_id` and `read_match_id` give together; None if it is no XGID.

    The board runs from Black's bar to White's, with capitals for White's checkers.
    """
    found = _XGID.fullmatch(text.strip())
    if found is None:
        return None
    sides = []
    for letters, points in (("-ABCDEFGHIJKLMNO", found[1]), ("-abcdefghijklmno", found[1][::-1])):
        counts = [max(letters.find(letter), 0) for letter in points]
        if counts[0] or sum(counts) > CHECKERS:
            raise InputError(f"a side has more than {CHECKERS} checkers, or some on the wrong bar")
        sides.append([CHECKERS - sum(counts), *counts[1:]])
    turn, dice = int(found[2] == "-1"), found[3] if found[3].isdigit() else "00"
    return sides[turn], sides[1 - turn], turn, int(dice[0]), int(dice[1])
