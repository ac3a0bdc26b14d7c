"""Files with a position on each line: where the position is, and what is said about it."""

import csv
import functools
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

from evallearn.errors import InputError
from evallearn.formats.columns import (
    USUAL_NAMES,
    column_key,
    column_names,
    missing_column,
    unread_labels,
)
from evallearn.formats.endings import is_forfeit, read_ending
from evallearn.formats.notation import find_notation
from evallearn.formats.spellings import UNLABELLED, Label, Spelling
from evallearn.formats.text import TextFile
from evallearn.formats.values import UNKNOWN, read_number
from evallearn.games import Game
from evallearn.games.hooks import Notation

POSITION_COLUMNS = USUAL_NAMES["position"]

TABLE = Spelling("", "")

_DELIMITERS = ",;\t|"
_SAMPLED_ROWS = 200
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
        for delimiter in _DELIMITERS:
            names = _cells(line, delimiter)
            columns = find_columns(names, roles)
            if needed in columns and (found is None or len(columns) > len(found.columns)):
                found = Header(number, delimiter, names, columns)
    return found


def _unknown_header(head: str, position: str, named: Mapping[str, str]) -> Header | None:
    """A line of names over the first position, with as many cells as that has beside it."""
    lines = head.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    first = next((n for n, line in enumerate(lines) if _POSITION_LIKE.search(line)), 0)
    for delimiter in _DELIMITERS:
        cells = _cells(lines[first], delimiter)
        found = [n for n, cell in enumerate(cells) if re.fullmatch(position, cell.strip())]
        for number in range(first if found else 0, 0, -1):
            names = _cells(lines[number - 1], delimiter)
            if len(names) == len(cells) and sum(bool(name.strip()) for name in names) > 1:
                columns = find_columns(names, column_names(named)) | {"position": found[0]}
                return Header(number, delimiter, names, columns)
    return None


@functools.lru_cache(maxsize=1 << 15)
def cell_label(result: str, score: str, mate: str, ending: str) -> Label:
    """What the cells of one row say. A mate counts where there is no other score, or that is 0."""
    score, mate, moves = score.strip(), mate.strip(), read_number(mate.strip().lstrip("#M"))
    if mate.lower() not in UNKNOWN and (
        score.lower() in UNKNOWN or (moves and not read_number(score))
    ):
        score = mate if moves is None else f"#{moves:.0f}"
    return Label(result.strip(), score, ending=_forfeit(ending))


@functools.lru_cache(maxsize=1 << 8)
def _forfeit(cell: str) -> str:
    ending = read_ending(cell.strip())
    return ending if is_forfeit(ending) else ""


class RowSource:
    """A text file of positions, and what its layout says of their labels."""

    spelling: Spelling | None = None  # None if it must be told from the lines
    description = ""
    unread: Sequence[str] = ()  # the columns that look like labels, and are not read
    is_header_known = True

    def blocks(self, after_line: int = 0) -> Iterator[Rows]:
        raise NotImplementedError

    def use_columns(self, names: list[str], columns: dict[str, int], rows: list[list[str]]) -> None:
        """Describe a table that has these names, whose first rows are these."""
        has_labels = not {"result", "score", "mate"}.isdisjoint(columns)
        self.spelling = TABLE if has_labels else UNLABELLED
        used = ", ".join(names[column].strip() for column in columns.values())
        self.description = f"a table with the columns {used}"
        self.unread = unread_labels(names, columns, rows)


def lines_after(file: TextFile, after_line: int) -> Iterator[tuple[int, str]]:
    """The file's blocks of lines, without the first so many lines."""
    for number, block in file.blocks():
        if (unwanted := after_line + 1 - number) <= 0:
            yield number, block
        elif len(parts := block.split("\n", unwanted)) > unwanted:
            yield after_line + 1, parts[-1]


class RowFile(RowSource):
    """A table with a header, or else lines that each begin with a position."""

    def __init__(self, file: TextFile, game: Game, head: str, named: Mapping[str, str]) -> None:
        position = (find_notation(game) or Notation).position_pattern
        self._file, self.header = file, find_header(head, column_names(named))
        if self.header is None:
            self.header = _unknown_header(head, position, named)
            self.is_header_known = self.header is None
        for name in named.values():
            names = self.header.names if self.header else []
            if column_key(name) not in map(column_key, names):
                raise missing_column(file.path, name, names)
        self._line = re.compile(rf'^[ \t]*+(?:"?({position})"?)?(.*)', re.MULTILINE)
        self._first_line = self.header.line + 1 if self.header else self._after_titles(head)
        if header := self.header:
            lines = head.split("\n")[header.line : header.line + _SAMPLED_ROWS]
            rows = [_cells(line, header.delimiter) for line in lines]
            self.use_columns(header.names, header.columns, rows)

    def _after_titles(self, head: str) -> int:
        for number, line in enumerate(head.split("\n"), 1):
            if _POSITION_LIKE.search(line) or self._line.findall(line)[0][0]:
                return number
        raise InputError(
            f"{self._file.path}: no position, game or header with a `fen` column is at its start"
        )

    def blocks(self, after_line: int = 0) -> Iterator[Rows]:
        for number, block in lines_after(self._file, max(after_line, self._first_line - 1)):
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
    at, *others = (header.columns.get(role, width) for role in USUAL_NAMES)
    label_cells = operator.itemgetter(*others)
    numbers, positions, labels, problems = [], [], [], []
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
        numbers.append(line_number)
        positions.append(cells[at].strip())
        labels.append(cell_label(*label_cells(cells)))
    return Rows(numbers, positions, labels, problems, number + len(lines) - 1)
