"""Named tables of weights as C, Rust or CSV, in rounded integers. No game is needed."""

import csv
import io
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evallearn.display import one_line
from evallearn.errors import InputError, require_range, unknown_name
from evallearn.features.form import Form
from evallearn.formats.text import output_stream
from evallearn.formats.values import read_number
from evallearn.storage import PathLike

WEIGHT_FORMATS = ("c", "rust", "csv")
MAX_UNIT = 10_000

_PER_LINE = 8
_LONGEST_LISTING = 64  # an axis's labels are spelled out up to this many


@dataclass(frozen=True)
class WeightTable:
    """`values` has a row for each entry, in row-major order of `axes`.

    Its columns are the opening and the endgame weight; a single column is untapered. An axis is
    a length, or a label for each index. With no axes, the entries form one plain list.
    """

    name: str
    values: NDArray[np.float64]
    axes: tuple[int | tuple[str, ...], ...] = ()
    description: str = ""

    @property
    def shape(self) -> tuple[int, ...]:
        shape = tuple(axis if isinstance(axis, int) else len(axis) for axis in self.axes)
        return shape or ((len(self.values),) if len(self.values) != 1 else ())

    def label(self, index: Sequence[int]) -> str:
        """The name of an entry, or of a row of them, such as "knight f3"."""
        axes = self.axes or self.shape
        return " ".join(
            str(at) if isinstance(axis, int) else axis[at]
            for axis, at in zip(axes, index, strict=False)
        )

    def rounded(self, unit: int) -> dict[str, NDArray[np.int64]]:
        """Each column by its name, shaped as the table is."""
        values = np.rint(np.reshape(self.values, (math.prod(self.shape), -1)) * unit)
        if not (np.abs(values) < 2**31).all():
            raise InputError(f"a weight of {self.name} does not fit a 32-bit integer")
        names, columns = Form.of(values).columns, values.astype(np.int64).T
        return {name: x.reshape(self.shape) for name, x in zip(names, columns, strict=True)}


@dataclass(frozen=True)
class _Language:
    opening: tuple[str, ...]
    constant: str
    array: str
    brackets: str

    def declare(self, name: str, shape: tuple[int, ...]) -> str:
        nested = "[" * len(shape) + "i32" + "".join(f"; {size}]" for size in reversed(shape))
        sizes = "".join(f"[{size}]" for size in shape)
        return self.array.format(name=name, sizes=sizes, nested=nested)


_LANGUAGES = {
    "c": _Language(
        ("#ifndef EVAL_WEIGHTS_H", "#define EVAL_WEIGHTS_H"),
        "#define EVAL_{name} {value}",
        "static const int EVAL_{name}{sizes} = ",
        "{}",
    ),
    "rust": _Language(
        (),
        "#[allow(dead_code)]\npub const {name}: i32 = {value};",
        "#[allow(dead_code)]\n#[rustfmt::skip]\npub static {name}: {nested} = ",
        "[]",
    ),
}


def comment_lines(text: str, indent: str = "") -> list[str]:
    """In C, a backslash or the trigraph for one would pull the next line into the comment."""
    safe = one_line(text).replace("\\", "/").replace("??", "? ?")
    lines = textwrap.wrap(safe, 96 - len(indent), subsequent_indent="  ") or [""]
    return [f"{indent}// {line}".rstrip() for line in lines]


def _identifier(text: str, taken: set[str]) -> str:
    stem = re.sub("[^A-Z0-9]+", "_", text.upper()).strip("_")
    name = stem = stem if stem[:1].isalpha() else f"W_{stem}"
    copies = 1
    while name in taken:
        copies += 1
        name = f"{stem}_{copies}"
    taken.add(name)
    return name


def _body(
    table: WeightTable, values: NDArray[np.int64], brackets: str, index: tuple[int, ...] = ()
) -> Iterator[str]:
    """The lines between an array's brackets."""
    indent = "    " * (len(index) + 1)
    if values.ndim > 1:
        for at, row in enumerate(values):
            yield f"{indent}{brackets[0]} {' '.join(comment_lines(table.label((*index, at))[:60]))}"
            yield from _body(table, row, brackets, (*index, at))
            yield f"{indent}{brackets[1]},"
        return
    for first in range(0, len(values), _PER_LINE):
        cells = values[first : first + _PER_LINE].tolist()
        ends = dict.fromkeys(
            table.label((*index, at))[:40] for at in (first, first + len(cells) - 1)
        )
        numbers = " ".join(f"{cell:5}," for cell in cells)
        yield f"{indent}{numbers} {' '.join(comment_lines(' to '.join(ends)))}"


def _index_notes(table: WeightTable) -> Iterator[str]:
    for number, axis in enumerate(table.axes, 1):
        if not isinstance(axis, int) and len(axis) <= _LONGEST_LISTING:
            yield f"Index {number}, from 0: {', '.join(axis)}."


def _source(
    language: _Language, tables: Sequence[WeightTable], notes: Sequence[str],
    constants: dict[str, int],
) -> Iterator[str]:  # fmt: skip
    taken = {*constants, "WEIGHTS_H"}
    yield from (line for note in notes for line in comment_lines(note))
    yield from ("", *language.opening)
    yield from (language.constant.format(name=name, value=x) for name, x in constants.items())
    for table in tables:
        yield ""
        for note in (f"{table.name}: {table.description}".rstrip(": "), *_index_notes(table)):
            yield from comment_lines(note)
        for column, values in table.rounded(constants["UNIT"]).items():
            name = _identifier(table.name + ("" if column == "weight" else f"_{column}"), taken)
            if not table.shape:
                yield f"{language.declare(name, ())}{values};"
                continue
            yield language.declare(name, table.shape) + language.brackets[0]
            yield from _body(table, values, language.brackets)
            yield f"{language.brackets[1]};"
    yield from ("", "#endif") if language.opening else ()


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = one_line(text)
    is_formula = text.lstrip().startswith(tuple("=+-@")) and read_number(text) is None
    return f"'{text}" if is_formula else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Rows as CSV, with no cell that a spreadsheet would run."""
    text = io.StringIO()
    safe = ([spreadsheet_text(x) if isinstance(x, str) else x for x in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(safe)
    return text.getvalue()


def _rows(tables: Sequence[WeightTable], notes: Sequence[str], unit: int) -> Iterator[list[object]]:
    """The notes have a column of their own, so that any CSV reader takes the file as it is."""
    columns = max((list(table.rounded(unit)) for table in tables), key=len, default=["weight"])
    yield ["feature", "index", "entry", *columns, "note"]
    pending = list(notes)
    for table in tables:
        rounded = list(table.rounded(unit).values())
        pending.append(table.description)
        for flat, index in enumerate(np.ndindex(table.shape)):
            weights = [int(values[index]) for values in rounded] * (len(columns) // len(rounded))
            yield [table.name, flat, table.label(index), *weights, " ".join(filter(None, pending))]
            pending = []


def write_weights(
    tables: Sequence[WeightTable],
    path: PathLike,
    format: str,
    *,
    notes: Sequence[str] = (),
    unit: int = 1,
    constants: dict[str, int] | None = None,
) -> None:
    """Write the tables as "c", "rust" or "csv", all or nothing, replacing any file of that name.

    Each weight is multiplied by `unit`, and rounded. `notes` are sentences for the top of the
    file, and `constants` are declared beside UNIT.
    """
    if format not in WEIGHT_FORMATS:
        raise unknown_name("format for weights", format, WEIGHT_FORMATS)
    require_range("the unit", unit, 1, MAX_UNIT)
    constants = {"UNIT": unit} | (constants or {})
    if format == "csv":
        stated = [f"{name} = {value}." for name, value in constants.items()]
        text = csv_text(_rows(tables, [*notes, *stated], unit))
    else:
        text = "\n".join(_source(_LANGUAGES[format], tables, notes, constants)) + "\n"
    with output_stream(Path(path)) as stream:
        stream.write(text.encode())
