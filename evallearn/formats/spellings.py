"""The ways in which people write a label after a position. See docs/files.md."""

import functools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from evallearn.formats.values import RESULT_TEXTS, game_result, read_number
from evallearn.formats.views import FIRST, MOVER

_RESULT = r'"?(?P<result>[-+]?[0-9½][-–0-9/.,½eE]*+|\.[0-9]++|[A-Za-z]++|\*)"?'
_COMMA_FREE_RESULT = _RESULT.replace(".,", ".")
_SCORE = r'"?(?P<score>[-+#M]{0,2}[0-9]++(?:[.,][0-9]++)?)"?'
_COMMA_FREE_SCORE = _SCORE.replace("[.,]", r"\.")
_C_CHESS_CLI = rf'(?P<gap>[,;]) {_COMMA_FREE_SCORE} (?P=gap) "?(?P<result>[012])"?'
_ENOUGH_FOR_A_WIN = 100  # lines. With no 2 among so many, a 1 is a win and not a draw
_OPERATION = re.compile(
    r'(?:([A-Za-z]\w*+)(?:\s*+;(?=\s*+[0-9]))?\s*+("[^"]*+"|[^;\s"]*+)|(?=[^;\s]))'
    r'(?:"[^"]*+"|[^;])*+'
)
_EPD_START = re.compile(r'[\s;,]*+(?:$|[A-Za-z]|(?:#|//|")\s*+[A-Za-z]|[0-9]++:[0-9])')
_EPD_SCORE = re.compile(_SCORE)
_EPD_RESULTS = {*RESULT_TEXTS.values(), "½-½"}
_RESULT_WORDS = re.compile(r"\*|win|won|drawn?|los[est]|white|black", re.IGNORECASE)
_SCORE_OPCODES = {"ce", "cp", "ev", "eval", "score", "value"}
_LABEL_LIKE = re.compile(
    r"(?<![\w.:/-])(?:1-0|0-1|1/2-1/2)(?![\w.-])|[;,|]\s*[-+]?[0-9.]+\s*(?:[;,|]|$)"
    r"|\b(?:ce|cp|ev|eval|score|value|wdl|result)\W{1,3}[0-9]|^\W*(?:[a-h][1-8]){2}\w?\s+[-+]?[0-9]"
)


class Label(NamedTuple):
    """The text of what a line says about its position."""

    result: str = ""
    score: str = ""
    counters: str = ""  # for a FEN of four fields
    ending: str = ""
    has_unread: bool = False  # something else on the line looks like a label


@dataclass(frozen=True)
class Spelling:
    example: str
    pattern: str  # of what follows the position; a space in it stands for any amount
    view: str = FIRST
    score_view: str | None = FIRST  # None where its authors do not say
    result_range: tuple[int, int] | None = None  # a loss and a win, where they are fixed

    @functools.cached_property
    def _regex(self) -> re.Pattern[str]:
        return re.compile(f" {self.pattern}".replace(" ", r"\s*+") + r"[\s;,|]*+")

    def read(self, tail: str) -> Label | None:
        found = self._regex.fullmatch(tail)
        return found and Label(found["result"], found.groupdict().get("score") or "")


class _Unlabelled(Spelling):
    """EPD in which a line need not have a label, as in a test suite."""

    def read(self, tail: str) -> Label | None:
        if not _EPD_START.match(tail):
            return None
        operations = _OPERATION.findall(tail.lstrip(" \t,"))
        found = {code: operand.strip('"') for code, operand in operations}
        result, score = _result(found), found.get("ce", "")
        if not _EPD_SCORE.fullmatch(score):
            score = f"#{found['dm']}" if found.get("dm", "").isdecimal() else ""
        has_unread = not score and not _SCORE_OPCODES.isdisjoint(found)
        if not result and not score and _LABEL_LIKE.search(tail):
            has_unread = True
        return Label(result, score, _counters(found), has_unread=has_unread)


class _Operations(_Unlabelled):
    """EPD. By its standard, `ce` is for the side to move."""

    def read(self, tail: str) -> Label | None:
        label = super().read(tail)
        return label if label and (label.result or label.score) else None


def _result(operations: dict[str, str]) -> str:
    """Test suites put moves and points in the comments where others put results."""
    for code in ("c9", "c2"):
        if text := operations.get(code):
            if game_result(text) is not None or _RESULT_WORDS.fullmatch(text):
                return text
            if (number := read_number(text)) is not None and -1 <= number <= 2:
                return text
    return next((x for code, x in operations.items() if x in _EPD_RESULTS and code != "id"), "")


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
    Spelling("FEN;SCORE;1.0", rf";? {_SCORE}\x20*+(?:;|\t) {_RESULT}"),
)
UNLABELLED = _Unlabelled("FEN", "", score_view=MOVER)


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
    if isinstance(best, _Operations):
        results = sum(counts[x] for x in counts if (label := best.read(x)) and label.result)
        if 2 * results > fits(UNLABELLED):
            return best
    elif 10 * fits(best) > fits(UNLABELLED):
        return best
    return UNLABELLED if fits(UNLABELLED) else None
