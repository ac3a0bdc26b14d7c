"""Positions whose fields are named in each record: Stockfish's .plain, and JSON lines."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from evallearn.errors import InputError
from evallearn.formats.binary import PLACEHOLDER_AFTER
from evallearn.formats.columns import column_names, missing_column
from evallearn.formats.position_lines import (
    SAMPLED_ROWS,
    NumberedCells,
    Rows,
    RowSource,
    Table,
    open_lines,
)
from evallearn.formats.spellings import Label, Spelling
from evallearn.formats.tables import find_columns
from evallearn.formats.text import TextFile
from evallearn.formats.values import read_number
from evallearn.formats.views import MOVER
from evallearn.games import Game

_PLAIN_START = re.compile(r"^\s*fen[ \t]+\S+/.*\n\s*(?:move|score|ply|result)\s", re.MULTILINE)
_JSON_START = re.compile(r'^\s*\{\s*"', re.MULTILINE)
_PLAIN_KEYS = ("fen", "move", "score", "ply", "result")
_TELLING = 4096  # characters


def open_rows(file: TextFile, game: Game, head: str, named: Mapping[str, str]) -> RowSource:
    """The positions of a text file, in whichever layout its first lines have."""
    if _PLAIN_START.search(head[:_TELLING]):
        return PlainFile(file)
    if _JSON_START.search(head[:_TELLING]):
        return JsonLines(file, game, head, named)
    return open_lines(file, game, head, named)


class PlainFile(RowSource):
    """Lines of a key and a value, with a line `e` after each position's."""

    spelling = Spelling("", "", MOVER, MOVER, result_range=(-1, 1))
    description = "Stockfish's plain text"

    def __init__(self, file: TextFile) -> None:
        self._file = file

    def blocks(self, after_line: int = 0) -> Iterator[Rows]:
        fields: dict[str, str] = {}
        began = number = after_line
        placeholder_ply = None
        for first, block in self._file.blocks(after_line):
            lines, positions, labels, problems = [], [], [], []
            for number, line in enumerate(block.split("\n"), first):
                key, value, *_ = *line.split(None, 1), "", ""
                if key == "e" and "fen" in fields:
                    lines.append(began)
                    positions.append(fields["fen"])
                    score, ply = fields.get("score", ""), read_number(fields.get("ply", ""))
                    is_placeholder = score == "0" and ply is not None and ply == placeholder_ply
                    is_far = is_placeholder or abs(read_number(score) or 0) > PLACEHOLDER_AFTER
                    placeholder_ply = ply + 1 if is_far and ply is not None else None
                    labels.append(Label(fields.get("result", ""), "" if is_placeholder else score))
                    fields = {}
                elif key == "e":
                    problems.append((number, "the record that ends here has no fen"))
                    fields = {}
                elif key in _PLAIN_KEYS:
                    if key in fields:
                        problems.append((began, "the record has no `e` at its end"))
                        fields = {}
                    began = began if fields else number
                    fields[key] = value.strip()
                elif key and not key.startswith("#"):
                    problems.append((number, f"{line[:80]!r} is no field of a record"))
            yield Rows(lines, positions, labels, problems, began - 1 if fields else number)
        if fields:
            yield Rows([], [], list[Label](), [(began, "the record is cut short")], number)


def _flat_fields(line: str) -> dict[str, Any] | None:
    """An object's fields. Of lichess's evaluations, the deepest one's best line is taken."""
    try:
        fields = json.loads(line)
        if not isinstance(fields, dict):
            return None
        if evaluations := fields.pop("evals", None):
            best = max(evaluations, key=lambda each: each.get("depth", 0))["pvs"][0]
            fields |= {"cp": best.get("cp"), "mate": best.get("mate")}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return fields


class JsonLines(Table):
    """One object on each line, read as a table whose columns are the keys."""

    def __init__(self, file: TextFile, game: Game, head: str, named: Mapping[str, str]) -> None:
        sample = list(filter(None, map(_flat_fields, head.split("\n")[:SAMPLED_ROWS])))
        names = list(dict.fromkeys(key for fields in sample for key in fields))
        if not names:
            raise InputError(f"{file.path} is not JSON lines: each line must be one whole object")
        columns = find_columns(names, column_names(named))
        for role, name in {"position": "fen", **named}.items():
            if role not in columns:
                raise missing_column(file.path, name, names)
        self._file, self._keys = file, [*names, "mate"]
        super().__init__(game, self._keys, columns, [self._cells(x)[:-1] for x in sample])
        self.description = self.description.replace("a table with the columns", "JSON lines with")
        columns.setdefault("mate", len(names))  # one may first be met after the sample

    def _cells(self, fields: dict[str, Any]) -> list[str]:
        return ["" if (value := fields.get(key)) is None else str(value) for key in self._keys]

    def rows(self, after_line: int) -> Iterator[NumberedCells | tuple[int, str]]:
        for number, line in self._file.lines(after_line):
            if (fields := _flat_fields(line)) is not None:
                yield number, self._cells(fields)
            elif line.strip():
                yield number, f"{line[:80]!r} is not a sound JSON record"
