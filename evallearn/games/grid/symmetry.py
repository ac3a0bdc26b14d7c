"""The symmetries of a rectangle. Each is a tuple that gives the image of every cell."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from evallearn.errors import InputError, unknown_name

Symmetry = tuple[int, ...]

_OF_ANY_RECTANGLE: dict[str, Callable[[Any], Any]] = {
    "identity": lambda cells: cells,
    "left_right": np.fliplr,
    "top_bottom": np.flipud,
    "half_turn": lambda cells: np.rot90(cells, 2),
}
_OF_A_SQUARE: dict[str, Callable[[Any], Any]] = {
    "quarter_turn": np.rot90,
    "diagonal": np.transpose,
    "antidiagonal": lambda cells: np.rot90(cells, 2).T,
}


def named_symmetry(name: str, rows: int, columns: int) -> Symmetry:
    known = _OF_ANY_RECTANGLE | _OF_A_SQUARE
    if name not in known:
        raise unknown_name("symmetry", str(name), known)
    if name in _OF_A_SQUARE and rows != columns:
        raise InputError(f"the symmetry {name!r} needs a square board")
    return tuple(known[name](np.arange(rows * columns).reshape(rows, columns)).ravel().tolist())


def symmetry_group(names: str | Iterable[str], rows: int, columns: int) -> list[Symmetry]:
    """The named symmetries and all that they combine to. The identity comes first."""
    if names == "all":
        names = [*_OF_ANY_RECTANGLE, *(_OF_A_SQUARE if rows == columns else ())]
    listed = names.replace(",", " ").split() if isinstance(names, str) else names
    steps = [named_symmetry(name, rows, columns) for name in listed]
    group = [named_symmetry("identity", rows, columns)]
    for known in group:  # which grows meanwhile
        for step in steps:
            if (combined := tuple(step[cell] for cell in known)) not in group:
                group.append(combined)
    return sorted(group)
