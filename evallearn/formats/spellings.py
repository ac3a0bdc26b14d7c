"""The ways in which people write a label after a position. See docs/files.md."""

import functools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from evallearn.formats.views import FIRST, MOVER

_RESULT = r'"?(?P<result>[-+]?[0-9½][-–0-9/.,½eE]*+|\.[0-9]++|[A-Za-z]++|\*)"?'
_COMMA_FREE_RESULT = _RESULT.replace(".,", ".")
_SCORE = r'"?(?P<score>[-+#M]{0,2}[0-9]++(?:[.,][0-9]++)?)"?'
_COMMA_FREE_SCORE = _SCORE.replace("[.,]", r"\.")
_C_CHESS_CLI = rf'(?P<gap>[,;]) {_COMMA_FREE_SCORE} (?P=gap) "?(?P<result>[012])"?'
_ENOUGH_FOR_A_WIN = 100  # lines. With no 2 among so many, a 1 is a win and not a draw
_OPERATION = re.compile(r'([A-Za-z]\w*+)(?:\s*+;(?=\s*+[0-9]))?\s*+("[^"]*+"|[^;\s"]*+)[^;]*+;?\s*')


class Label(NamedTuple):
    """The text of what a line says about its position."""

    result: str = ""
    score: str = ""
    counters: str = ""  # for a FEN of four fields


@dataclass(frozen=True)
class Spelling:
    example: str
    pattern: str  # of what follows the position; a space in it stands for any amount
    view: str = FIRST
    score_view: str | None = FIRST  # None where its authors do not say
    result_range: tuple[int, int] | None = None  # a loss and a win, where they are fixed

    @functools.cached_property
    def _regex(self) -> re.Pattern[str]:
        return re.compile(f" {self.pattern}".replace(" ", r"\s*+") + r"[\s;,]*+")

    def read(self, tail: str) -> Label | None:
        found = self._regex.fullmatch(tail)
        return found and Label(found["result"], found.groupdict().get("score") or "")


class _Operations(Spelling):
    """EPD. By its standard, `ce` is for the side to move."""

    def read(self, tail: str) -> Label | None:
        found = _operations(tail) or {}
        result = found.get("c9") or found.get("c2", "")
        result = result if re.fullmatch(_RESULT, result) or "c9" in found else ""
        if not result and not found.get("ce"):
            return None
        return Label(result, found.get("ce", ""), _counters(found))


class _Unlabelled(Spelling):
    def read(self, tail: str) -> Label | None:
        found = _operations(tail)
        return None if found is None else Label(counters=_counters(found))


def _operations(tail: str) -> dict[str, str] | None:
    found, tail, at = {}, tail.strip(" \t;,"), 0
    while at < len(tail):
        if not (operation := _OPERATION.match(tail, at)):
            return None
        found[operation[1]], at = operation[2].strip('"'), operation.end()
    return found


def _counters(operations: dict[str, str]) -> str:
    if not operations.keys() & {"hmvc", "fmvn"}:
        return ""
    return f" {operations.get('hmvc', 0)} {operations.get('fmvn', 1)}"


# Where two fit a file equally well, the earlier is taken.
SPELLINGS = (
    _Operations('FEN c9 "1-0";', "", score_view=MOVER),
    Spelling("FEN [1.0] SCORE", rf"[;,]? \[ {_RESULT} \] ;? (?:{_SCORE})?", score_view=None),
    Spelling("FEN | SCORE | 1.0", rf"\| (?:{_SCORE} \| )?{_RESULT}"),
    Spelling("FEN : 1 : SCORE : ...", rf": {_RESULT} (?:: {_SCORE} (?::.*)?)?"),
    Spelling("FEN,SCORE,2", _C_CHESS_CLI, MOVER, MOVER, result_range=(0, 2)),
    Spelling("FEN; MOVE - pgn=1.0", rf"; [^=]*?pgn={_RESULT}.*", MOVER),
    Spelling("FEN; 1.0", rf"(?:;|(?!,)) {_RESULT}"),
    Spelling("FEN,1.0", rf", (?:{_COMMA_FREE_SCORE} , )?{_COMMA_FREE_RESULT}"),
    Spelling("FEN;SCORE;1.0", rf";? {_SCORE}(?:;|\t) {_RESULT}"),
)
UNLABELLED = _Unlabelled("FEN", "")


def likeliest_spelling(tails: Iterable[str]) -> Spelling | None:
    """The spelling that fits most of these ends of lines."""
    counts = Counter(tails)

    def fits(spelling: Spelling) -> int:
        labels = {tail: label for tail in counts if (label := spelling.read(tail)) is not None}
        total = sum(counts[tail] for tail in labels)
        if spelling.result_range and total >= _ENOUGH_FOR_A_WIN:
            win = str(spelling.result_range[1])
            return total if any(label.result == win for label in labels.values()) else 0
        return total

    best = max(SPELLINGS, key=fits)
    if 10 * fits(best) > fits(UNLABELLED):
        return best
    return UNLABELLED if fits(UNLABELLED) else None
