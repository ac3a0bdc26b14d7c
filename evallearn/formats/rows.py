"""Files with a position on each line: where the position is, and what is said about it."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

from evallearn.errors import InputError
from evallearn.formats.columns import USUAL_NAMES, column_key, column_names, missing_column
from evallearn.formats.notation import find_notation
from evallearn.formats.spellings import Label
from evallearn.formats.text import TextFile
from evallearn.games import Game
from evallearn.games.hooks import Notation

POSITION_COLUMNS = USUAL_NAMES["position"]

_HEADER_WITHIN = 100  # lines
_NOTHING = re.compile(r'[\s,;|"]*+(?:$|#|//)')  # a blank line, an empty row or a comment
_POSITION_LIKE = re.compile(r"/\w*+/\w*+/|:[BW]K?[0-9]")


@dataclass(frozen=True)
class Rows:
    """The records of one block of lines."""

    lines: list[int]
    positions: list[str]
    tails: list[str] | list[Label]  # what follows each position; or in a table, its cells
    problems: list[tuple[int, str]]
    last_line: int


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    columns: dict[str, int]  # by role


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def find_columns(names: Sequence[str], roles: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """The column of each role that has one. Case, spaces and punctuation do not matter."""
    exact = [name.strip().lower() for name in names]
    keys = [column_key(name) for name in exact]
    return {
        role: (exact if present[0] in exact else keys).index(present[0])
        for role, known in roles.items()
        if (present := [name for name in known if name in keys])
    }


def find_header(head: str, roles: Mapping[str, Sequence[str]] = USUAL_NAMES) -> Header | None:
    """The line above the data that names the most roles, the first role among them."""
    found, needed = None, next(iter(roles))
    for number, line in enumerate(head.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN], 1):
        if _POSITION_LIKE.search(line) and (found or needed == "position"):
            break
        for delimiter in ",;\t|":
            names = _cells(line, delimiter)
            columns = find_columns(names, roles)
            if needed in columns and (found is None or len(columns) > len(found.columns)):
                found = Header(number, delimiter, names, columns)
    return found


class RowFile:
    """A table with a header, or else lines that each begin with a position."""

    def __init__(
        self, file: TextFile, game: Game, head: str, named: Mapping[str, str] = {}
    ) -> None:
        self._file, self.header = file, find_header(head, column_names(named))
        for role, name in named.items():
            if self.header is None or role not in self.header.columns:
                raise missing_column(file.path, name, self.header.names if self.header else [])
        position = (find_notation(game) or Notation).position_pattern
        self._line = re.compile(rf'^[ \t]*+(?:"?({position})"?)?(.*)', re.MULTILINE)
        self._first_line = self.header.line + 1 if self.header else self._after_titles(head)

    def _after_titles(self, head: str) -> int:
        for number, line in enumerate(head.split("\n"), 1):
            if _POSITION_LIKE.search(line) or self._line.findall(line)[0][0]:
                return number
        raise InputError(
            f"{self._file.path}: no position, game or header with a `fen` column is at its start"
        )

    def blocks(self, after_line: int = 0) -> Iterator[Rows]:
        first = max(after_line + 1, self._first_line)
        for number, block in self._file.blocks():
            if number < first:
                *above, block = block.split("\n", first - number)
                if len(above) < first - number:
                    continue
                number = first
            yield self.split(number, block)

    def split(self, number: int, block: str) -> Rows:
        """The records in a block whose first line has this number."""
        if self.header:
            return _split_table(self.header, number, block.split("\n"))
        pairs = self._line.findall(block)
        lines = list(range(number, number + len(pairs)))
        positions, tails = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        if all(positions):
            return Rows(lines, positions, tails, [], lines[-1])
        problems = [
            (line, f"{tail[:80]!r} does not begin with a position")
            for line, (position, tail) in zip(lines, pairs, strict=True)
            if not position and not _NOTHING.match(tail)
        ]
        numbers, tails = list(compress(lines, positions)), list(compress(tails, positions))
        return Rows(numbers, list(filter(None, positions)), tails, problems, lines[-1])


def _split_table(header: Header, number: int, lines: list[str]) -> Rows:
    width, delimiter = len(header.names), header.delimiter
    at, result_at, score_at = (header.columns.get(role, width) for role in USUAL_NAMES)
    numbers, positions, labels, problems = [], [], [], []
    known: dict[tuple[str, str], Label] = {}
    for line_number, line in enumerate(lines, number):
        cells = _cells(line, delimiter) if '"' in line else line.split(delimiter)
        if len(cells) != width or cells[at] in ("", header.names[at]) or line[0] == "#":
            if _NOTHING.match(line) or cells == header.names:
                continue
            if any(map(str.strip, cells[width:])):
                problems.append((line_number, f"it has {len(cells)} cells, and the header {width}"))
                continue
            cells = (cells + [""] * width)[:width]
        cells.append("")
        said = cells[result_at], cells[score_at]
        if said not in known:
            known[said] = Label(said[0].strip(), said[1].strip())
        numbers.append(line_number)
        positions.append(cells[at].strip())
        labels.append(known[said])
    return Rows(numbers, positions, labels, problems, number + len(lines) - 1)
