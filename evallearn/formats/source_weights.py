"""An engine's weights in its own C, C++ or Rust source: read by name, and written back in place."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evallearn.display import one_line
from evallearn.errors import InputError
from evallearn.features.form import Floats
from evallearn.formats.declarations import Declaration, Element, Index, Literal, Row
from evallearn.formats.source_files import Edit, SourceFile
from evallearn.formats.tuned import table_of

HALVES = dict.fromkeys(["mg", "opening", "midgame", "middlegame"], 0)
HALVES |= dict.fromkeys(["eg", "endgame"], 1)

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_PHASE_AXIS = re.compile("phase|stage", re.IGNORECASE)
_LARGEST_TABLE = 1 << 20  # whose values are read as a whole
_INTEGER_TYPES = {
    r"u_?int8_t|[uU]8|unsigned\s+char": (0, 255),
    r"int8_t|[iIsS]8|(?:signed\s+)?char": (-128, 127),
    r"u_?int16_t|[uU]16|unsigned\s+short": (0, 65535),
    r"int16_t|[iIsS]16|short": (-32768, 32767),
    r"u_?int(?:32|64)_t|[uU](?:32|64)|usize|size_t|unsigned": (0, 2**32 - 1),
}


def words_of(name: str) -> list[str]:
    """A name whatever its style, and without the prefix that exported headers have."""
    return [word.lower() for word in _WORD.findall(name.removeprefix("EVAL_"))]


class Table(NamedTuple):
    """A constant or an array, and the file that declares it."""

    file: SourceFile
    declaration: Declaration

    @property
    def name(self) -> str:
        return self.declaration.name

    def error(self, problem: str, offset: int | None = None) -> InputError:
        offset = self.declaration.start if offset is None else offset
        return InputError(f"{self.file.where(offset)}: {problem}")


_Address = tuple[Table, Index]


@dataclass(frozen=True)
class Place:
    """Where a weight stands: one literal, or its opening and its endgame literal."""

    literals: tuple[tuple[Table, Literal], ...]
    is_bare_zero: bool = False  # a lone 0 among packed pairs

    @property
    def values(self) -> tuple[float, ...]:
        return (0.0, 0.0) if self.is_bare_zero else tuple(x.value for _, x in self.literals)


class SourceWeights:
    """Source files, in which a weight such as `passer[2]` is looked up by name.

    Its two halves may be a packed pair, the last or the first index of its array, or two arrays
    whose names differ by `mg` and `eg`. Case and underscores do not matter where no name is exact.
    """

    def __init__(self, *paths: Path) -> None:
        self.files = [SourceFile(path) for path in {x.resolve(): x for x in paths}.values()]
        self.title = " + ".join(str(file.path) for file in self.files)
        self._aliases = {k: v for file in self.files for k, v in file.type_aliases().items()}
        self._index()
        if not any(x.literals for t in self.tables() for x in t.declaration.elements.values()):
            raise InputError(
                f"{self.title} is not C, C++ or Rust with weights: "
                "it declares no number and no array of numbers"
            )

    def tables(self) -> Iterator[Table]:
        return (Table(file, each) for file in self.files for each in file.declarations)

    def _index(self) -> None:
        self._named: defaultdict[tuple[str, int | None], list[Table]] = defaultdict(list)
        for table in self.tables():
            words = words_of(table.name)
            self._named["".join(words), None].append(table)
            for at, word in enumerate(words):
                if word in HALVES:
                    self._named["".join(words[:at] + words[at + 1 :]), HALVES[word]].append(table)

    def table(self, name: str, half: int | None = None) -> Table | None:
        """The declaration of this name; or, given a `half`, of its `mg` or its `eg` array."""
        found = self._named.get(("".join(words_of(name)), half), [])
        found = [each for each in found if each.name == name] or found
        if len(found) > 1:
            first, second = found[:2]
            other = f"{first.name} on line {first.file.line(first.declaration.start)}"
            other += "" if first.file is second.file else f" of {first.file.path}"
            raise second.error(f"{name} could be {second.name} here, or {other}")
        return found[0] if found else None

    def declares(self, name: str) -> bool:
        """Whether there is a constant or an array of this name, or two for its halves."""
        return any(self.table(name, half) for half in (None, 0, 1))

    def _length(self, text: str) -> int:
        """An array's length, as a product of numbers and named constants; 0 if it is unknown."""
        factors = []
        for factor in map(str.strip, text.split("*")):
            named = [x for x in self.tables() if x.name == factor] if factor.isidentifier() else []
            value = named[0].declaration.value if len(named) == 1 else None
            if isinstance(value, Element) and len(value.literals) == 1:
                factors.append(max(int(value.literals[0].value), 0))
            else:
                factors.append(int(factor) if factor.isdecimal() else 0)
        return math.prod(factors)

    def shape(self, table: Table) -> Index:
        """Its length along each axis, counting the elements that are only implied."""
        declared = [self._length(size) for size in table.declaration.sizes]
        row = table.declaration.value
        while isinstance(row, Row) and not table.declaration.sizes:
            declared.append(self._length(row.repeat) if row.repeat else 0)
            row = row.items[0] if row.items else Element((), 0, 0)
        written = table.declaration.written_shape
        depth = max(len(declared), len(written))
        padded = ([*lengths, *[0] * depth][:depth] for lengths in (declared, written))
        return tuple(map(max, *padded))

    def values(self, table: Table) -> Floats | None:
        """Its numbers, with a last axis of 2 if they are packed pairs. None if one is no number."""
        shape, pair = self.shape(table), table.declaration.first_pair
        elements = table.declaration.elements
        if math.prod(shape) > _LARGEST_TABLE or not all(x.literals for x in elements.values()):
            return None
        values = np.zeros((*shape, 2 if pair else 1))

        def fill(part: Floats, value: Row | Element) -> None:
            if isinstance(value, Element):
                part[...] = [each.value for each in value.literals]
                return
            for at in range(len(part) if value.repeat else len(value.items)):
                fill(part[at], value.items[0 if value.repeat else at])

        is_flat = table.declaration.flattened_sizes
        fill(values.reshape(-1, values.shape[-1]) if is_flat else values, table.declaration.value)
        return values if pair else values[..., 0]

    def phase_axis(self, table: Table) -> int | None:
        """Which of its axes is the phase, if one must be: the last or the first, of length 2."""
        shape, sizes = self.shape(table), table.declaration.sizes
        if sizes and _PHASE_AXIS.search(sizes[0]) and shape[0] == 2:
            return 0
        return len(shape) - 1 if shape[-1] == 2 else 0 if shape[0] == 2 else None

    def _addresses(self, name: str, tapered: bool, shapes: dict[Table, Index]) -> list[_Address]:
        """The one or two elements that would hold a weight."""
        table_name, index = table_of(name)
        table = self.table(table_name)
        if table is None:
            halves = [self.table(table_name, half) if tapered else None for half in (0, 1)]
            return [(each, index) for each in halves if each] if all(halves) else []
        if table not in shapes:
            shapes[table] = self.shape(table)
        if not tapered or len(shapes[table]) != len(index) + 1 or table.declaration.first_pair:
            return [(table, index)]
        if (axis := self.phase_axis(table)) is None:
            raise table.error(f"{name} is a row of {table.name}, not one weight")
        return [(table, (*index[:axis], half, *index[axis:])) for half in (0, 1)]

    def find(self, tapered_by_name: Mapping[str, bool]) -> dict[str, Place]:
        """Where each of these weights is, but for those that the files lack.

        Elements that an array only implies are written out first, which moves other places: ask
        for all the names at once.

        Raises:
            InputError: A weight is declared twice, or in another shape, or as an expression.
        """
        while True:
            shapes: dict[Table, Index] = {}
            found = {x: self._addresses(x, both, shapes) for x, both in tapered_by_name.items()}
            wanted: defaultdict[Table, set[Index]] = defaultdict(set)
            for table, index in (each for addresses in found.values() for each in addresses):
                wanted[table].add(index)
            changed = [
                file.spell_out(
                    ((x.declaration, indices) for x, indices in wanted.items() if x.file is file),
                    self._length,
                )
                for file in self.files
            ]
            if not any(changed):
                places = {x: _place(x, found[x], both) for x, both in tapered_by_name.items()}
                return {name: place for name, place in places.items() if place}
            self._index()

    def rewritten(self, weights: Mapping[Place, Sequence[float]]) -> dict[Path, bytes]:
        """Each file with new values in these places, and no other change.

        Raises:
            InputError: A value does not fit the type that it is declared with.
        """
        edits: defaultdict[SourceFile, list[Edit]] = defaultdict(list)
        numbers: defaultdict[Table, list[float]] = defaultdict(list)
        for place, values in weights.items():
            table, literal = place.literals[0]
            if not place.is_bare_zero:
                for (table, literal), value in zip(place.literals, values, strict=True):
                    numbers[table].append(value)
                    edits[table.file].append(
                        Edit(literal.start, literal.end, _spelled(literal, value))
                    )
            elif (pair := table.declaration.first_pair) and any(map(round, values)):
                numbers[table] += values
                text = table.file.pair_like(pair, *map(_spelled, pair.literals, values))
                edits[table.file].append(Edit(literal.start, literal.end, text))
        for table, values in numbers.items():
            self._require_fit(table, round(min(values)), round(max(values)))
        return {file.path: file.edited(edits[file]) for file in self.files}

    def _require_fit(self, table: Table, lowest: int, highest: int) -> None:
        text = table.declaration.type
        for _ in range(3):  # an alias may stand for another
            text = re.sub(r"\w+", lambda word: self._aliases.get(word[0], word[0]), text)
        text = re.sub(r"as\s+usize", "", text)  # in the length of a Rust array
        for pattern, (low, high) in _INTEGER_TYPES.items():
            if found := re.search(rf"\b(?:{pattern})\b", text):
                if lowest < low or highest > high:
                    raise table.error(
                        f"{lowest if lowest < low else highest} does not fit {table.name}, whose "
                        f"type {found[0]} holds {low:,} to {high:,}; give it a wider type"
                    )
                return


def _element(table: Table, index: Index) -> Element | None:
    """None for an index past the end of its row. An unreadable element is refused."""
    elements = table.declaration.elements
    for length in range(len(index) + 1):
        element = elements.get(index[:length])
        if element is not None and not element.literals:
            text = one_line(table.file.code(element.start, element.end))[:40]
            problem = f"{table.name} has {text!r}, which is not a number or a pair of numbers"
            raise table.error(problem, element.start)
    depth = len(next(iter(elements), index))
    if element is None and depth != len(index):
        raise table.error(
            f"the array {table.name} has {depth} indices, and its weights {len(index)}"
        )
    return element


def _place(name: str, addresses: list[_Address], tapered: bool) -> Place | None:
    found = [(table, element) for table, index in addresses if (element := _element(table, index))]
    literals = tuple((table, x) for table, element in found for x in element.literals)
    if len(addresses) != 1 or not found:
        return Place(literals) if len(found) == len(literals) == 2 else None
    [(table, element)], pair = found, found[0][0].declaration.first_pair
    if pair is not None and not tapered:
        raise table.error(f"{table.name} holds pairs, but there are no phases", pair.start)
    if pair is None or len(literals) == 2:
        return Place(literals)
    if element.literals[0].value != 0:
        raise table.error(f"{name} is a lone number among packed pairs", element.start)
    return Place(((table, Literal(0, element.start, element.end, True)),), is_bare_zero=True)


def _spelled(old: Literal, value: float) -> str:
    return str(round(value)) if old.is_whole else repr(round(float(value), 4) + 0.0)
