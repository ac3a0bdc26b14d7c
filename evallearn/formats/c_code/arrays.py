"""Constant lists and tables as the initialisers of C arrays."""

import functools
from numbers import Real
from typing import Any

import numpy as np

from evallearn.formats.c_code.text import filled, number_text
from evallearn.formats.c_code.values import (
    Elements,
    Number,
    UntranslatableError,
    literal,
    number_of,
)
from evallearn.native import Table

SEQUENCES = (list, tuple, range, set, frozenset, np.ndarray)


@functools.cache
def table_in_c(table: Table) -> tuple[Elements, str]:
    """A table's kind, and the lines between its braces."""
    values, cells = table.values, table.values.tolist()
    kind = Elements(values.dtype, number_of(cells), values.shape, is_constant=True, is_masked=True)
    return kind, filled(map(number_text, cells))


def list_in_c(known: Any) -> tuple[Elements, str]:
    """Likewise for a list, which may be nested."""
    cells, is_ragged = _rectangular(_as_lists(known))
    number = number_of(cells.ravel().tolist())
    if is_ragged and number is Number.REAL:
        raise UntranslatableError("a list's rows hold floats, and differ in length")
    dtype = np.dtype(np.float64 if number is Number.REAL else np.int64)
    kind = Elements(dtype, number, cells.shape, is_constant=True, is_ragged=is_ragged)
    return kind, filled(map(_braced, cells.tolist()))


def _as_lists(known: Any) -> Any:
    if isinstance(known, SEQUENCES):
        return [_as_lists(each) for each in known]
    if not isinstance(known, Real | np.bool_):
        raise UntranslatableError(f"a list holds {type(known).__name__}, and not only numbers")
    return literal(known).known


def _rectangular(lists: list[Any]) -> tuple[Any, bool]:
    """Nested lists as an array of Python numbers, and whether its rows had to be padded."""
    cells = np.array(lists, object)
    rows = cells.ravel().tolist()
    if not cells.size:
        raise UntranslatableError("a list is empty")
    if not any(isinstance(row, list) for row in rows):
        return cells, False
    if not all(isinstance(x, list) and not any(isinstance(y, list) for y in x) for x in rows):
        raise UntranslatableError("only a list's innermost rows, of numbers, may differ in length")
    longest = max(map(len, rows))
    padded = [[len(row), *row, *[0] * (longest - len(row))] for row in rows]
    return np.array(padded, object).reshape(*cells.shape, -1), True


def _braced(cells: list[Any] | float) -> str:
    if isinstance(cells, list):
        return f"{{{', '.join(map(_braced, cells))}}}"
    return number_text(cells)
