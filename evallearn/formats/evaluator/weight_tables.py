"""A feature's weights as a C array, in the search's own packed integers."""

import itertools
from collections.abc import Iterator

import numpy as np

from evallearn.features import Feature
from evallearn.features.form import WEIGHT_UNIT, Floats
from evallearn.formats.c_code.program import Program
from evallearn.formats.c_code.text import INDENT, filled, wrapped
from evallearn.formats.c_code.values import Sink
from evallearn.formats.weights import comment_lines

# Compilers take seconds over a million initialisers, and no time over as much text.
LARGEST_WRITTEN_OUT = 1 << 14

_LONGEST_LISTING = 24  # of an axis's labels
_WEIGHTS_IN_A_LINE = 4
_LINES_IN_A_STRING = 32  # C99 promises only 4,095 characters


class WeightTable:
    """The C definitions of one feature's weights. They are made once, and serve every pass."""

    def __init__(self, feature: Feature, weights: Floats) -> None:
        self._feature = feature
        self._units = np.rint(weights * WEIGHT_UNIT).astype(np.int64)
        self.is_packed = feature.size > LARGEST_WRITTEN_OUT
        self._body = "\n".join(self._strings() if self.is_packed else self._rows())

    def reserve(self, program: Program) -> Sink:
        """Take the names of the array and of its index function."""
        feature = self._feature
        table = program.name(f"{feature.name}_weights".upper())
        entry = program.name(f"{feature.name}_entry")
        return Sink(feature.name, table, feature.shape or (1,), entry, not feature.is_built_in)

    def define(self, program: Program, sink: Sink) -> str | None:
        """Define the array. Return the call that fills it, if it is too large to write out."""
        head = "\n".join([*self._notes(), ""])
        declared = f"int64_t {sink.table}[{self._feature.size}]"
        program.define(sink.entry_function, _entry_function(sink))
        if not self.is_packed:
            program.define(sink.table, f"{head}static const {declared} = {{\n{self._body}\n}};")
            return None
        text = program.name(f"{sink.table}_TEXT")
        program.define(sink.table, f"{head}static {declared};")
        program.define(text, f"static const char *const {text}[] = {{\n{self._body}\n    0,\n}};")
        return f"unpack_weights({text}, {sink.table});"

    def _notes(self) -> Iterator[str]:
        yield from comment_lines(f"The weights of {self._feature.name}.")
        for number, axis in enumerate(self._feature.axes, 1):
            labels = f"0 to {axis - 1}" if isinstance(axis, int) else ", ".join(axis)
            if not isinstance(axis, int) and len(axis) > _LONGEST_LISTING:
                labels = f"{', '.join(axis[:3])}, and so on to {axis[-1]}"
            yield from comment_lines(f"Index {number}: {labels}.")

    def _rows(self) -> Iterator[str]:
        cells = [f"W({x}, {y})" if x or y else "0" for x, y in self._units.tolist()]
        shape = self._feature.shape
        # Rows are whole axes, taken from the last until they are worth a label.
        lengths = itertools.accumulate(shape[:0:-1], lambda x, y: x * y)
        length = next((each for each in lengths if each >= 6), len(cells))
        for start in range(0, len(cells), length):
            if length < len(cells):
                yield from comment_lines(f"from {self._feature.label(start)}"[:80], INDENT)
            yield filled(cells[start : start + length])

    def _strings(self) -> Iterator[str]:
        """Each line has an entry's number and a colon before each run of weights that are not 0."""
        entries = np.flatnonzero(self._units.any(axis=1))
        is_run_start = np.diff(entries, prepend=-2) > 1
        is_run_start[::_WEIGHTS_IN_A_LINE] = True
        numbers = zip(
            is_run_start.tolist(), entries.tolist(), *self._units[entries].T.tolist(), strict=True
        )
        cells = [f"{at}: {x},{y} " if starts else f"{x},{y} " for starts, at, x, y in numbers]
        for number, start in enumerate(range(0, len(cells), _WEIGHTS_IN_A_LINE), 1):
            end = start + _WEIGHTS_IN_A_LINE
            is_last = number % _LINES_IN_A_STRING == 0 or end >= len(cells)
            yield f'{INDENT}"{"".join(cells[start:end])}"{"," * is_last}'


def _entry_function(sink: Sink) -> str:
    names = [f"index{axis + 1}" for axis in range(len(sink.shape))]
    entry = names[0]
    for name, length in zip(names[1:], sink.shape[1:], strict=True):
        entry = f"{f'({entry})' if ' ' in entry else entry} * {length} + {name}"
    parameters = ", ".join(f"int64_t {name}" for name in names)
    lines = [
        f"static inline int64_t {sink.entry_function}({parameters}) {{",
        f"    return {entry};",
        "}",
    ]
    return "\n".join(part for line in lines for part in wrapped(line))
