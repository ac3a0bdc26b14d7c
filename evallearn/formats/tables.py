"""Tables with a header, such as CSV files: finding the header, and splitting the rows."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from evallearn.formats.columns import column_key, column_names

POSITION_LIKE = re.compile(r"/[\w.]*+/[\w.]*+/|:[BW]K?[0-9]")
NOTHING = re.compile(r'[\s,;|"]*+(?:$|#|//)')  # a blank line, an empty row or a comment
_SLASHED_POSITION = re.compile(r'[\s"]*+//\S')  # as some of backgammon's begin

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 100  # lines
_LONGEST_ROW = 1000  # lines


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


def find_header(head: str, roles: Mapping[str, Sequence[str]]) -> Header | None:
    """The line above the data that names the most roles, the first role among them."""
    found, needed = None, next(iter(roles))
    for number, line in enumerate(head.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN], 1):
        if POSITION_LIKE.search(line) and (found or needed == "position"):
            break
        for delimiter in _DELIMITERS:
            names = _cells(line, delimiter)
            columns = find_columns(names, roles)
            if needed in columns and (found is None or len(columns) > len(found.columns)):
                found = Header(number, delimiter, names, columns)
    return found


def header_over_positions(head: str, position: str, named: Mapping[str, str]) -> Header | None:
    """A line of any names over the first position, with as many cells as that has beside it."""
    lines = head.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    first = next((n for n, line in enumerate(lines) if POSITION_LIKE.search(line)), 0)
    for delimiter in _DELIMITERS:
        cells = _cells(lines[first], delimiter)
        found = [n for n, cell in enumerate(cells) if re.fullmatch(position, cell.strip())]
        for number in range(first if found else 0, 0, -1):
            names = _cells(lines[number - 1], delimiter)
            if len(names) == len(cells) and sum(bool(name.strip()) for name in names) > 1:
                columns = find_columns(names, column_names(named)) | {"position": found[0]}
                return Header(number, delimiter, names, columns)
    return None


def table_rows(header: Header, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row among these numbered lines, with the number of its last line.

    Blank rows, comments and repeats of the header are left out. A quoted cell may span lines.
    """
    ahead: deque[tuple[int, str]] = deque()
    while numbered := ahead.popleft() if ahead else next(lines, None):
        number, line = numbered
        is_full = line.count(header.delimiter) + 1 == len(header.names)
        if NOTHING.match(line) and not (is_full and _SLASHED_POSITION.match(line)):
            continue
        quotes = line.count('"')
        cells = _cells(line, header.delimiter) if quotes else line.split(header.delimiter)
        if quotes % 2:
            ahead += itertools.islice(lines, _LONGEST_ROW - len(ahead))
            texts = (f"{text}\n" for _, text in itertools.chain([numbered], ahead))
            reader = csv.reader(
                texts, delimiter=header.delimiter, skipinitialspace=True, strict=True
            )
            with suppress(csv.Error):  # a stray quote must not swallow the rows after it
                if len(whole := next(reader)) == len(header.names):
                    cells = whole
                    for _ in range(reader.line_num - 1):
                        number, _text = ahead.popleft()
        if cells[0] != header.names[0] or list(map(str.lstrip, cells)) != header.names:
            yield number, cells
