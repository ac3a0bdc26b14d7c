"""Files with a position in each record: where the position is, and what is said about it."""

import functools
import itertools
import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

from evallearn.errors import InputError
from evallearn.formats.columns import (
    CHANCES,
    LABEL_ROLES,
    column_key,
    column_names,
    missing_column,
    unread_labels,
)
from evallearn.formats.endings import is_forfeit, read_ending
from evallearn.formats.spellings import UNLABELLED, Label, Spelling
from evallearn.formats.tables import (
    NOTHING,
    POSITION_LIKE,
    Header,
    find_columns,
    find_header,
    header_over_positions,
    table_rows,
)
from evallearn.formats.text import TextFile
from evallearn.formats.values import UNKNOWN, read_number
from evallearn.formats.views import MOVER
from evallearn.games import Game
from evallearn.games.hooks import Notation, find_notation

TABLE = Spelling("", "")
_TABLE_OF_CHANCES = Spelling("", "", MOVER, result_range=(0, 1))

SAMPLED_ROWS = 200
_ROWS_AT_ONCE = 8192

NumberedCells = tuple[int, list[str]]


@dataclass(frozen=True)
class Rows:
    """The records of one block of lines."""

    lines: list[int]
    positions: list[str]
    tails: list[str] | list[Label]  # what follows each position; or in a table, its cells
    problems: list[tuple[int, str]]
    last_line: int
    games: list[str] = field(default_factory=list)  # the name of each one's game, if given


class RowSource:
    """A text file of positions, and what its layout says of their labels."""

    spelling: Spelling | None = None  # None if it must be told from the lines
    description = ""
    unread: Sequence[str] = ()  # the columns that look like labels, and are not read
    is_header_known = True

    def blocks(self, after_line: int = 0) -> Iterator[Rows]:
        raise NotImplementedError


@functools.lru_cache(maxsize=1 << 15)
def _cell_label(result: str, score: str, mate: str, ending: str) -> Label:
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


class Table(RowSource):
    """Records with named fields. A subclass supplies `rows`."""

    def __init__(
        self, game: Game, names: list[str], columns: dict[str, int], sample: list[list[str]]
    ) -> None:
        self._width, self._columns, self._most_points = len(names), columns, game.max_utility
        self._chances = find_columns(names, CHANCES) if game.max_utility > 1 else {}
        if "win" not in self._chances or columns.get("result") not in (None, self._chances["win"]):
            self._chances = {}
        used = columns | self._chances | ({"result": self._chances["win"]} if self._chances else {})
        self.spelling = TABLE if used.keys() & {"result", "score", "mate"} else UNLABELLED
        self.spelling = _TABLE_OF_CHANCES if self._chances else self.spelling
        listed = ", ".join(dict.fromkeys(names[column].strip() for column in used.values()))
        self.description = f"a table with the columns {listed}"
        self.unread = unread_labels(names, used, sample)

    def rows(self, after_line: int) -> Iterator[NumberedCells | tuple[int, str]]:
        """Each record's last line, and its cells or else what is wrong with it."""
        raise NotImplementedError

    def blocks(self, after_line: int = 0) -> Iterator[Rows]:
        """A block never ends between two rows of one position."""
        at, width = self._columns["position"], self._width
        sound: list[NumberedCells] = []
        problems: list[tuple[int, str]] = []
        last_line = after_line
        for line, cells in self.rows(after_line):
            if isinstance(cells, str):
                problems.append((line, cells))
            elif len(cells) > width and any(map(str.strip, cells[width:])):
                problems.append((line, f"it has {len(cells)} cells, and the header {width}"))
            else:
                cells += [""] * (width + 1 - len(cells))  # the last stands for any absent column
                if len(sound) >= _ROWS_AT_ONCE and cells[at] != sound[-1][1][at]:
                    yield self._block(sound, problems, last_line)
                    sound, problems = [], []
                sound.append((line, cells))
            last_line = line
            if len(problems) >= _ROWS_AT_ONCE:
                yield self._block(sound, problems, last_line)
                sound, problems = [], []
        yield self._block(sound, problems, last_line)

    def _block(
        self, rows: list[NumberedCells], problems: list[tuple[int, str]], last_line: int
    ) -> Rows:
        columns = self._columns
        if columns.keys() & {"depth", "line"} and columns.keys().isdisjoint({"result", "game"}):
            rows = list(self._best_lines(rows))
        label_cells = operator.itemgetter(*(columns.get(role, self._width) for role in LABEL_ROLES))
        labels = [_cell_label(*label_cells(cells)) for _, cells in rows]
        if self._chances:
            results = (self._expected_result(cells) for _, cells in rows)
            labels = [x._replace(result=result) for x, result in zip(labels, results, strict=True)]

        def column(role: str) -> list[str]:
            return [cells[columns[role]].strip() for _, cells in rows] if role in columns else []

        lines = [line for line, _ in rows]
        return Rows(lines, column("position"), labels, problems, last_line, column("game"))

    def _best_lines(self, rows: Iterable[NumberedCells]) -> Iterator[NumberedCells]:
        """Of an analysis with a row for each line of play, the first line of the deepest search."""
        at, depth, line = (self._columns.get(x, self._width) for x in ("position", "depth", "line"))

        def merit(row: NumberedCells) -> tuple[float, float]:
            return read_number(row[1][depth].strip()) or 0, -(read_number(row[1][line]) or 0)

        return (max(same, key=merit) for _, same in itertools.groupby(rows, lambda x: x[1][at]))

    def _expected_result(self, cells: list[str]) -> str:
        """From the chances of a win, and of at least a gammon or a backgammon for each side."""
        texts = {role: cells[column].strip() for role, column in self._chances.items()}
        chances = {role: x for role, text in texts.items() if (x := read_number(text)) is not None}
        if len(chances) < len(texts) or not all(0 <= x <= 1 for x in chances.values()):
            return " ".join(texts.values()).strip()  # refused later, as no result
        points = chances["win"] - 1
        points += sum(x if role.startswith("win") else -x for role, x in chances.items())
        return f"{0.5 + points / (2 * self._most_points):.7f}"


class _Delimited(Table):
    def __init__(self, file: TextFile, game: Game, head: str, header: Header) -> None:
        self._file, self._header = file, header
        lines = itertools.islice(enumerate(head.split("\n"), 1), header.line, None)
        sample = itertools.islice(table_rows(header, lines), SAMPLED_ROWS)
        super().__init__(game, header.names, header.columns, [cells for _, cells in sample])

    def rows(self, after_line: int) -> Iterator[NumberedCells]:
        return table_rows(self._header, self._file.lines(max(after_line, self._header.line)))


class _PositionLines(RowSource):
    """Lines that each begin with a position."""

    def __init__(self, file: TextFile, head: str, position: str) -> None:
        self._file = file
        self._line = re.compile(rf'^[ \t]*+(?:"?({position})"?)?(.*)', re.MULTILINE)
        for number, line in enumerate(head.split("\n")):
            if POSITION_LIKE.search(line) or self._line.findall(line)[0][0]:
                self._titles = number
                return
        raise InputError(
            f"{file.path}: no position, game or header with a `fen` column is at its start"
        )

    def blocks(self, after_line: int = 0) -> Iterator[Rows]:
        return itertools.starmap(self._split, self._file.blocks(max(after_line, self._titles)))

    def _split(self, number: int, block: str) -> Rows:
        pairs = self._line.findall(block)
        lines = list(range(number, number + len(pairs)))
        positions, tails = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        if all(positions):
            return Rows(lines, positions, tails, [], lines[-1])
        problems = [
            (line, f"{tail[:80]!r} does not begin with a position")
            for line, (position, tail) in zip(lines, pairs, strict=True)
            if not position and not NOTHING.match(tail)
        ]
        numbers, tails = list(compress(lines, positions)), list(compress(tails, positions))
        return Rows(numbers, list(filter(None, positions)), tails, problems, lines[-1])


def open_lines(file: TextFile, game: Game, head: str, named: Mapping[str, str]) -> RowSource:
    """A table with a header, or else lines that each begin with a position."""
    position = (find_notation(game) or Notation).position_pattern
    known = find_header(head, column_names(named))
    header = known or header_over_positions(head, position, named)
    names = header.names if header else []
    for name in named.values():
        if column_key(name) not in map(column_key, names):
            raise missing_column(file.path, name, names)
    if header is None:
        return _PositionLines(file, head, position)
    table = _Delimited(file, game, head, header)
    table.is_header_known = known is not None
    return table
