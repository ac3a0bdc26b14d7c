"""Opening coefficients: a matrix, a CSV file, an .npz file, or several files as one."""

import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from evallearn.errors import InputError, argument
from evallearn.formats.columns import column_key
from evallearn.formats.tables import find_columns
from evallearn.tools.coefficients.matrix import OFFSET, ROLES, Coefficients
from evallearn.tools.coefficients.table import CoefficientTable
from evallearn.tools.coefficients.unnamed_games import UnnamedGames

_UNREADABLE = (OSError, ValueError, KeyError, TypeError, EOFError, zlib.error, zipfile.BadZipFile)


@dataclass
class CoefficientSource:
    """One file or matrix. Its parts may be read once."""

    title: str
    names: list[str]
    roles: Collection[str]
    parts: Iterable[Coefficients]
    row_word: str = "row"

    def __post_init__(self) -> None:
        self.names = [OFFSET if column_key(name) == OFFSET else name for name in self.names]
        if not set(self.names) - {OFFSET}:
            raise InputError(f"{self.title} has no columns of coefficients")
        [(name, copies)] = Counter(self.names).most_common(1)
        if copies > 1:
            raise InputError(f"{self.title} has {copies} columns named {name[:60]!r}")
        if "endgame_scale" in self.roles and "phase" not in self.roles:
            raise InputError(f"{self.title} has an endgame_scale, which needs a phase beside it")


def open_matrix(title: str, found: Coefficients, names: Sequence[str] | None) -> CoefficientSource:
    width = found.matrix.shape[1]
    names = [f"weights[{column}]" for column in range(width)] if names is None else names
    if len(names) != width:
        raise InputError(f"{title} has {width:,} columns, and {len(names):,} names")
    return CoefficientSource(title, [str(name) for name in names], found.facts.keys(), [found])


def open_file(
    path: Path, labels: Any, names: Sequence[str] | None, full_phase: float,
    named: Mapping[str, str],
) -> CoefficientSource:  # fmt: skip
    if path.suffix.lower() == ".npz":
        beside = None if labels is None else CoefficientTable(Path(labels), full_phase, named)
        found, stored = _read_matrix(path, beside, full_phase)
        return open_matrix(path.name, found, stored if names is None else names)
    if labels is not None or names is not None:
        raise InputError(f"{path} is a table, whose header gives the labels and the names")
    table = CoefficientTable(path, full_phase, named)
    return CoefficientSource(path.name, table.names, table.roles.keys(), table.parts(), "line")


def _read_matrix(
    path: Path, labels: CoefficientTable | None, full_phase: float
) -> tuple[Coefficients, list[str] | None]:
    """What `scipy.sparse.save_npz` wrote, and the columns' names if it has them.

    The labels are further arrays in the same file, or else the columns of a table.
    """
    from scipy import sparse

    try:
        matrix = sparse.load_npz(path)
        with np.load(path, allow_pickle=False) as archive:
            roles = find_columns(archive.files, ROLES)
            given = {role: archive[archive.files[at]] for role, at in roles.items()}
            names = [archive[key] for key in ("names", "feature_names") if key in archive]
    except _UNREADABLE as error:
        raise InputError(f"{path} is not a SciPy sparse matrix: {error}") from None
    if labels is not None:
        parts, full_phase = list(labels.parts()), 1
        given = {x: np.concatenate([[], *(part.facts[x] for part in parts)]) for x in labels.roles}
    if given.keys().isdisjoint(["label", "score"]):
        raise InputError(
            f"{path} has no array named label; give a CSV file as {argument('labels')}"
        )
    try:
        found = Coefficients.checked(matrix, given, full_phase)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return found, [str(name) for name in names[0].ravel()] if names else None


def require_alike(sources: Sequence[CoefficientSource]) -> None:
    """Refuse files that differ in their coefficients, or in what makes a score of them."""
    first = sources[0]
    for other in sources[1:]:
        odd = {*first.names} ^ {*other.names}
        odd |= ({*first.roles} ^ {*other.roles}) & {"phase", "endgame_scale"}
        if odd:
            titles = f"{first.title} and {other.title}"
            raise InputError(f"only one of {titles} has the column {min(odd)[:60]!r}")


def joined_sections(
    sources: Sequence[CoefficientSource],
) -> Iterator[tuple[CoefficientSource, Coefficients]]:
    """All the rows, with the first source's order of columns, and no game's number used twice.

    Where no games are given, they are told from the rows' order.
    """
    names, games_so_far = sources[0].names, 0
    for source in sources:
        columns = {name: at for at, name in enumerate(source.names)}
        order = None if source.names == names else [columns[name] for name in names]
        games_before, unnamed = games_so_far, UnnamedGames()
        for section in (each for part in source.parts for each in part.sections()):
            is_named = "game" in section.facts
            games = games_before + (section.facts["game"] if is_named else unnamed.number(section))
            games_so_far = max(games_so_far, int(games.max()) + 1)
            matrix = section.matrix if order is None else section.matrix[:, order]
            yield source, replace(section, matrix=matrix, facts={**section.facts, "game": games})
