"""A CSV file of coefficients, read a block at a time."""

import itertools
import math
import re
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from pathlib import Path

import numpy as np

from evallearn.errors import InputError, argument
from evallearn.formats.archives import open_parts
from evallearn.formats.columns import USUAL_NAMES, column_key, missing_column
from evallearn.formats.tables import POSITION_LIKE, Header, find_header, table_rows
from evallearn.formats.text import TextFile
from evallearn.formats.values import game_result
from evallearn.tools.coefficients.matrix import (
    BLOCK_ROWS,
    BLOCK_TERMS,
    LARGEST_VALUE,
    ROLES,
    Coefficients,
    limits,
    outside_limits,
)

_RESULT_NAMES = {"label", "result", "outcome", "wdl"}
_EITHER_WAY = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")  # 1,250 and 1.250
_NUMBERS = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?[0-9])(?:[0-9]{{0,18}}|[1-9][0-9]{{0,2}}"
        rf"(?:[{other} '][0-9]{{3}}){{1,5}})(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]{{1,3}})?"
    )
    for mark, other in (".,", ",.")
}


def _read_number(text: str, decimal_mark: str) -> float | None:
    """The other mark, a space or an apostrophe may part the thousands."""
    if not _NUMBERS[decimal_mark].fullmatch(text):
        return None
    return float(re.sub(f"[^-+0-9eE{decimal_mark}]", "", text).replace(",", "."))


def _find_header(head: str, named: Mapping[str, str]) -> Header | None:
    """The line that names a column of results, or else one of scores."""
    given = {"label" if role == "result" else role: column_key(x) for role, x in named.items()}
    roles = {
        role: (given[role],) if role in given else [x for x in usual if x not in given.values()]
        for role, usual in ROLES.items()
    }
    return find_header(head, roles) or find_header(head, {"score": ()} | roles)


def _position_columns(header: Header, head: str, named: Mapping[str, str]) -> set[int]:
    """Those that are named as positions, or that hold one in the first row."""
    names = {*USUAL_NAMES["position"], column_key(named.get("position", "fen"))}
    lines = itertools.islice(enumerate(head.split("\n"), 1), header.line, None)
    _, cells = next(table_rows(header, lines), (0, []))
    found = {at for at, cell in enumerate(cells) if POSITION_LIKE.search(cell)}
    found -= set(header.columns.values())
    return found | {at for at, name in enumerate(header.names) if column_key(name) in names}


def _files(path: Path) -> Generator[TextFile, None, None]:
    """The file itself, or each one in an archive."""
    with closing(open_parts(TextFile(path), lambda file: file, lambda _: None)) as parts:
        yield from (file for _, file in parts)


def _head(path: Path) -> str:
    with closing(_files(path)) as files:
        return next(files).head()


def _lines(path: Path, after_line: int) -> Iterator[tuple[int, str]]:
    for number, file in enumerate(_files(path)):
        if number:
            raise InputError(f"{path} holds several files; unpack it, and name each table")
        yield from file.lines(after_line)


def holds_coefficients(path: Path, named: Mapping[str, str] = {}) -> bool:
    """Whether it is a matrix, or a table with labels and no positions."""
    if not path.is_file() or path.suffix.lower() == ".npz":
        return path.is_file()
    try:
        header = _find_header(head := _head(path), named)
    except InputError:  # it may be a binary file of positions
        return False
    if header is None or len(header.names) < 2 or "position" in named:
        return False
    return not _position_columns(header, head, named)


class CoefficientTable:
    """A table with a column for each coefficient, and one for each of some `ROLES`."""

    def __init__(self, path: Path, full_phase: float = 1, named: Mapping[str, str] = {}) -> None:
        self._path, self._full_phase, head = path, full_phase, _head(path)
        header = _find_header(head, named)
        for name in named.values():
            if header is None or column_key(name) not in map(column_key, header.names):
                raise missing_column(path, name, header.names if header else [])
        if header is None:
            raise InputError(f"{path} has no header with a column named label")
        self._layout = header
        self._header, self.roles = [name.strip() for name in header.names], header.columns
        taken = {*self.roles.values(), *_position_columns(header, head, named)}
        others = [at for at, name in enumerate(self._header) if name and at not in taken]
        spare = [x for x in others if column_key(self._header[x]) in _RESULT_NAMES]
        if spare and "result" not in named:
            both = f"{self._header[self.roles['label']]} and {self._header[spare[0]]}"
            raise InputError(
                f"{path} has {both}; choose one, as {argument('columns', 'result=NAME')}"
            )
        others = [column for column in others if column not in spare]
        self.names = [self._header[column] for column in others]
        self._entries = {column: entry for entry, column in enumerate(others)}
        self._needed = max([*others, *self.roles.values()]) + 1
        self._numbers: dict[str, float] = {}  # the same few cells come again and again
        self._decimal_mark: str | None = None

    def _find_decimal_mark(self, doubtful: str) -> str:
        """The mark of the first number that can be read only one way."""
        columns = {*self._entries, *(at for role, at in self.roles.items() if role != "game")}
        for _, cells in itertools.islice(self._rows(), BLOCK_ROWS):
            for text in (cell.strip() for at, cell in enumerate(cells) if at in columns):
                if "," in text or "." in text:
                    marks = [mark for mark in ".," if _read_number(text, mark) is not None]
                    if len(marks) == 1:
                        return marks[0]
        if "." in doubtful and self._layout.delimiter != ";":
            return "."
        raise InputError(
            f"{doubtful!r} may have a decimal mark or a thousands separator; "
            "save the file without thousands separators, and with a decimal point"
        )

    def _number(self, cells: list[str], column: int) -> float:
        if cells[column] in self._numbers:
            return self._numbers[cells[column]]
        text, marks = cells[column].strip(), ".,"
        if _EITHER_WAY.fullmatch(text):
            marks = self._decimal_mark = self._decimal_mark or self._find_decimal_mark(text)
        value = next((x for mark in marks if (x := _read_number(text, mark)) is not None), None)
        if value is None or abs(value) > LARGEST_VALUE:
            raise InputError(f"{self._header[column][:60]} is {text[:40]!r}, not a usable number")
        if len(self._numbers) < BLOCK_ROWS:
            self._numbers[cells[column]] = value
        return value

    def _fact(self, cells: list[str], role: str, games: dict[str, int]) -> float:
        text = cells[self.roles[role]].strip()
        if role == "game":
            return games.setdefault(text, len(games))
        if not text and role in ("label", "score") and self.roles.keys() >= {"label", "score"}:
            return math.nan
        value = game_result(text) if role == "label" else None
        value = self._number(cells, self.roles[role]) if value is None else value
        low, high = limits(role, self._full_phase)
        if not low <= value <= high:
            raise InputError(outside_limits(role, value, self._full_phase))
        return value / self._full_phase if role == "phase" else value

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        return table_rows(self._layout, _lines(self._path, self._layout.line))

    def _terms(self, cells: list[str]) -> list[tuple[int, float]]:
        """An empty cell is 0."""
        if len(cells) < self._needed or any(map(str.strip, cells[len(self._header) :])):
            raise InputError(f"it has {len(cells)} cells, and the header has {len(self._header)}")
        entries, known = self._entries, self._numbers
        return [
            (entries[column], known[text] if text in known else self._number(cells, column))
            for column, text in enumerate(cells)
            if text != "0" and column in entries and text.strip()
        ]

    def parts(self) -> Iterator[Coefficients]:
        games: dict[str, int] = {}
        terms: list[tuple[int, float]] = []
        rows: list[list[float]] = []
        for line, cells in self._rows():
            try:
                terms += self._terms(cells)
                rows.append([len(terms), line, *(self._fact(cells, x, games) for x in self.roles)])
            except InputError as error:
                raise InputError(f"{self._path}, line {line}: {error}") from None
            if len(rows) == BLOCK_ROWS or len(terms) >= BLOCK_TERMS:
                yield self._part(terms, rows)
                terms, rows = [], []
        if rows:
            yield self._part(terms, rows)

    def _part(self, terms: list[tuple[int, float]], rows: list[list[float]]) -> Coefficients:
        from scipy import sparse

        indices, values = np.array(terms, np.float64).reshape(-1, 2).T.copy()
        ends, lines, *facts = np.array(rows, np.float64).T
        matrix = sparse.csr_array(
            (values, indices.astype(np.int32), np.append(0, ends).astype(np.int64)),
            (len(rows), max(len(self.names), 1)),
        )
        matrix.eliminate_zeros()
        return Coefficients(
            matrix, dict(zip(self.roles, facts, strict=True)), lines.astype(np.int64)
        )
