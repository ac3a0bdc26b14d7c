"""Coefficients that someone's engine wrote: a CSV table, or a SciPy sparse matrix."""

import csv
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError, argument
from evallearn.features.registry import MAX_WEIGHTS
from evallearn.fitting.blocks import Block
from evallearn.fitting.rows import FeatureRows
from evallearn.formats.rows import POSITION_COLUMNS, find_columns, find_header
from evallearn.formats.text import TextFile
from evallearn.formats.values import game_result, read_number

_ROLES = {
    "label": ("label", "labels", "result", "outcome", "wdl", "y"),
    "phase": ("phase", "phases"),
    "game": ("game", "games", "gameid", "groups"),
}
_BLOCK_ROWS, _BLOCK_TERMS = 1 << 13, 1 << 19
_LARGEST_VALUE = 1e12
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, EOFError, zlib.error, zipfile.BadZipFile)


@dataclass(frozen=True)
class Coefficients:
    """Rows of a matrix in CSR form, with what is known of each."""

    matrix: Any
    labels: NDArray[np.float64]
    phases: NDArray[np.float64] | None = None  # from 1 in the opening to 0
    games: NDArray[np.int64] | None = None  # numbered from 0

    @staticmethod
    def checked(
        matrix: Any, labels: Any, phases: Any = None, games: Any = None, full_phase: float = 1
    ) -> "Coefficients":
        from scipy import sparse

        try:
            if hasattr(matrix, "check_format"):
                matrix.check_format(full_check=True)
            if np.iscomplexobj(matrix):
                raise ValueError("it holds complex numbers")
            matrix = sparse.csr_array(matrix, dtype=np.float64, copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
            labels = np.asarray(labels, np.float64)
            phases = None if phases is None else np.asarray(phases, np.float64) / full_phase
        except (TypeError, ValueError) as error:
            raise InputError(f"the coefficients cannot be used: {error}") from None
        if matrix.ndim != 2 or not 1 <= matrix.shape[1] <= MAX_WEIGHTS:
            raise InputError(f"the coefficients must be a matrix of 1 to {MAX_WEIGHTS:,} columns")
        if not (np.abs(matrix.data) <= _LARGEST_VALUE).all():
            raise InputError(f"each coefficient must be a number within ±{_LARGEST_VALUE:g}")
        for role, values in {"label": labels, "phase": phases, "game": games}.items():
            if values is None:
                continue
            if np.shape(values) != matrix.shape[:1]:
                raise InputError(
                    f"{matrix.shape[0]:,} rows need one {role} each, not {np.size(values):,}"
                )
            if role != "game" and not (fit := (values >= 0) & (values <= 1)).all():
                row, top = int(fit.argmin()), full_phase if role == "phase" else 1
                raise InputError(f"row {row + 1}: {_outside(role, values[row] * top, top)}")
        numbers = None if games is None else np.unique(games, return_inverse=True)[1]
        return Coefficients(matrix, labels, phases, numbers)

    def blocks(self, first_row: int = 0) -> Iterator[Block]:
        """With no games given, each row is a game of its own."""
        total = len(self.labels)
        games = first_row + np.arange(total) if self.games is None else self.games
        step = int(np.clip(_BLOCK_TERMS * total / max(self.matrix.nnz, 1), 1, _BLOCK_ROWS))
        for low in range(0, total, step):
            span = slice(low, low + step)
            phases = None if self.phases is None else self.phases[span]
            rows = FeatureRows.of(self.matrix[span], phases)
            yield Block(rows, self.labels[span].astype(np.float32), games[span].astype(np.int32))


def _outside(role: str, value: float, top: float) -> str:
    problem = f"a {role} must be from 0 to {top:g}, not {value:g}"
    if role == "phase" and value > top:
        return f"{problem}; give the opening's phase as {argument('full_phase')}"
    return problem


def holds_coefficients(path: Path) -> bool:
    """Whether it is a matrix, or a table with labels and no positions."""
    if not path.is_file() or path.suffix.lower() == ".npz":
        return path.is_file()
    header = find_header(TextFile(path).head(), _ROLES)
    return header is not None and not _is_position(*header.names)


def _is_position(*names: str) -> bool:
    return bool(find_columns(names, {"position": POSITION_COLUMNS}))


class CoefficientTable:
    """A CSV file with a column for each coefficient, read a block at a time."""

    def __init__(self, path: Path, full_phase: float = 1) -> None:
        self._file, self._full_phase = TextFile(path), full_phase
        header = find_header(self._file.head(), _ROLES)
        if header is None:
            raise InputError(f"{path} has no header with a column named label")
        self._header_line, self._delimiter = header.line, header.delimiter
        self._header, self.roles = [name.strip() for name in header.names], header.columns
        others = [
            column
            for column, name in enumerate(self._header)
            if name and not _is_position(name) and column not in self.roles.values()
        ]
        self.names = [self._header[column] for column in others]
        self._entries = {column: entry for entry, column in enumerate(others)}
        self._needed = max([*others, *self.roles.values()]) + 1
        self._numbers: dict[str, float] = {}  # the same few cells come again and again

    def _number(self, cells: list[str], column: int) -> float:
        text = cells[column].strip()
        value = read_number(text)
        if value is None or abs(value) > _LARGEST_VALUE:
            raise InputError(f"{self._header[column][:60]} is {text[:40]!r}, not a usable number")
        if len(self._numbers) < _BLOCK_ROWS:
            self._numbers[cells[column]] = value
        return value

    def _share(self, cells: list[str], role: str, top: float) -> float:
        column = self.roles[role]
        value = game_result(cells[column]) if role == "label" else None
        value = self._number(cells, column) if value is None else value
        if not 0 <= value <= top:
            raise InputError(_outside(role, value, top))
        return value / top

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        lines = (line for number, line in self._file.lines() if number > self._header_line)
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                is_data = any(map(str.strip, cells)) and not cells[0].startswith("#")
                if is_data and cells != self._header:
                    yield self._header_line + reader.line_num, cells
        except csv.Error as error:
            line = self._header_line + reader.line_num
            raise InputError(f"{self._file.path}, line {line}: {error}") from None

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
        facts: list[tuple[int, float, float, int]] = []
        for line, cells in self._rows():
            try:
                terms += self._terms(cells)
                label = self._share(cells, "label", 1)
                phase = self._share(cells, "phase", self._full_phase) if self.tapered else 1
            except InputError as error:
                raise InputError(f"{self._file.path}, line {line}: {error}") from None
            game = cells[self.roles["game"]].strip() if "game" in self.roles else ""
            facts.append((len(terms), label, phase, games.setdefault(game, len(games))))
            if len(facts) == _BLOCK_ROWS or len(terms) >= _BLOCK_TERMS:
                yield self._part(terms, facts)
                terms, facts = [], []
        if facts:
            yield self._part(terms, facts)

    @property
    def tapered(self) -> bool:
        return "phase" in self.roles

    def _part(self, terms: list[tuple[int, float]], facts: list[Any]) -> Coefficients:
        from scipy import sparse

        indices, values = np.array(terms, np.float64).reshape(-1, 2).T.copy()
        ends, labels, phases, games = np.array(facts, np.float64).T
        matrix = sparse.csr_array(
            (values, indices.astype(np.int32), np.append(0, ends).astype(np.int64)),
            (len(facts), max(len(self.names), 1)),
        )
        matrix.eliminate_zeros()
        return Coefficients(
            matrix,
            labels,
            phases if self.tapered else None,
            games.astype(np.int64) if "game" in self.roles else None,
        )


def read_matrix(
    path: Path, labels: Path | None, full_phase: float = 1
) -> tuple[Coefficients, list[str] | None]:
    """What `scipy.sparse.save_npz` wrote, and the columns' names if it has them.

    The labels are further arrays in the same file, or else columns of the CSV file `labels`.
    """
    from scipy import sparse

    try:
        matrix = sparse.load_npz(path)
        with np.load(path, allow_pickle=False) as archive:
            roles = find_columns(archive.files, _ROLES)
            given = {role: archive[archive.files[at]] for role, at in roles.items()}
            names = [archive[key] for key in ("names", "feature_names") if key in archive]
    except _UNREADABLE as error:
        raise InputError(f"{path} is not a SciPy sparse matrix: {error}") from None
    if labels is not None:
        given, full_phase = _label_columns(labels, full_phase), 1
    if "label" not in given:
        raise InputError(
            f"{path} has no array named label; give a CSV file as {argument('labels')}"
        )
    try:
        found = Coefficients.checked(
            matrix, given["label"], given.get("phase"), given.get("game"), full_phase
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return found, [str(name) for name in names[0].ravel()] if names else None


def _label_columns(path: Path, full_phase: float) -> dict[str, Any]:
    table = CoefficientTable(path, full_phase)
    parts = list(table.parts())
    return {
        role: np.concatenate([np.zeros(0), *(getattr(part, f"{role}s") for part in parts)])
        for role in table.roles
    }
