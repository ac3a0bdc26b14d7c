"""Which of a table's columns hold its positions, results and scores."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from evallearn.errors import InputError, argument, unknown_name

Columns = str | Mapping[str, str]

USUAL_NAMES = {
    "position": ("fen", "position", "epd", "fens"),
    "result": ("result", "outcome", "wdl", "gameresult", "results", "winner", "label"),
    "score": ("score", "evaluation", "eval", "cp", "centipawns", "scorecp", "evalcp"),
}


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


def missing_column(path: Path, name: str, present: Sequence[str]) -> InputError:
    others = f"; its columns are {', '.join(present)[:400]}" if present else ""
    return InputError(f"{path} has no column {name!r}{others}")
