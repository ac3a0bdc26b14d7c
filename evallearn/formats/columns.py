"""Which of a table's columns hold its positions, results and scores."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from evallearn.errors import InputError, argument, unknown_name
from evallearn.formats.values import RESULT_TEXTS, read_number

Columns = str | Mapping[str, str]

USUAL_NAMES = {
    "position": ("fen", "position", "epd", "fens", "positionid", "gnubgid", "xgid"),
    "result": ("result", "outcome", "wdl", "gameresult", "results", "winner", "label"),
    "score": ("score", "evaluation", "eval", "cp", "centipawns", "scorecp", "evalcp", "cpscore"),
    "mate": ("mate", "matein", "scoremate", "evalmate"),  # in moves, where there is no score
    "ending": ("ending", "termination"),
    "game": ("game", "gameid", "gameindex", "gamenumber", "gameno", "gameurl"),
    "depth": ("depth",),
    "line": ("multipv", "pv", "line"),  # of play: its rank, or its moves
}
LABEL_ROLES = ("result", "score", "mate", "ending")
# In a game whose wins differ in size, as backgammon programs give them: for the side on roll.
CHANCES = {
    "win": ("win", "wins", "pwin", "winprob", "winprobability"),
    "win gammon": ("wing", "wingammon", "wg"),
    "win backgammon": ("winbg", "winbackgammon", "wbg"),
    "lose gammon": ("loseg", "losegammon", "lossg", "lg"),
    "lose backgammon": ("losebg", "losebackgammon", "lossbg", "lbg"),
}

_LABEL_NAME = re.compile(
    r"eval|score|centipawn|result|outcome|winner|wdl|label|target|(?<![a-z])(?:cp|mate|value)(?![a-z])"
)
_OTHER_NAME = re.compile(
    r"(?:.*id|i|n|no|nr|index|idx|unnamed.*|row|.*number|game|ply|side|turn|.*moves?|.*depth"
    r"|.*nodes|.*time|.*clock|.*count|.*elo|.*rating.*|year|phase|)"
)


def column_key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def parse_columns(columns: Columns | None) -> dict[str, str]:
    """The name given for each role, from "ROLE=NAME,..." or a mapping."""
    if columns and isinstance(columns, str):
        pairs = [part.partition("=")[::2] for part in re.split(r",(?=\s*\w+\s*=)", columns)]
    else:
        pairs = list(dict(columns or {}).items())
    named = {role.strip().lower(): str(name).strip() for role, name in pairs}
    if len(named) < len(pairs) or not all(named.values()):
        raise InputError(f"{argument('columns')} takes each role once: score=NAME,result=NAME")
    for role in named:
        if role not in USUAL_NAMES:
            raise unknown_name("column role", role, USUAL_NAMES)
    return named


def column_names(named: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    """The names to look for in each role. A column that the user has named has no other role."""
    taken = set(map(column_key, named.values()))
    return {
        role: (column_key(named[role]),)
        if role in named
        else tuple(name for name in usual if name not in taken)
        for role, usual in USUAL_NAMES.items()
    }


def unread_labels(
    names: Sequence[str], columns: Mapping[str, int], rows: Sequence[Sequence[str]]
) -> list[str]:
    """The names of the unused columns that look like labels, by their names or by their cells."""
    has_labels, found = not {"result", "score", "mate"}.isdisjoint(columns), []
    for index, name in enumerate(names):
        cells = [row[index].strip() for row in rows if index < len(row) and row[index].strip()]
        if index in columns.values() or not cells:
            continue
        are_results = all(cell in RESULT_TEXTS.values() for cell in cells)
        are_numbers = 2 * sum(read_number(cell) is not None for cell in cells) > len(cells)
        may_be_labels = are_numbers and not has_labels
        if _OTHER_NAME.fullmatch(column_key(name)) and not are_results:
            continue
        if are_results or may_be_labels or _LABEL_NAME.search(name.lower()):
            found.append(name.strip())
    return found


def advice_on_unread(names: Sequence[str]) -> str:
    ways = " or ".join(argument("columns", f"{role}={names[0]}") for role in ("score", "result"))
    listed = ", ".join(names)[:400]
    return f"these columns look like labels, and were not read: {listed}. Name one with {ways}"


def missing_column(path: Path, name: str, present: Sequence[str]) -> InputError:
    others = f"; its columns are {', '.join(present)[:400]}" if present else ""
    return InputError(f"{path} has no column {name!r}{others}")
