"""An engine's weights in its own C, C++ or Rust source: read by name, and written back in place."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evallearn.display import one_line
from evallearn.errors import InputError
from evallearn.formats.declarations import Declaration, Element, Literal, find_declarations
from evallearn.formats.tuned import table_of
from evallearn.storage import read_text

SOURCE_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".c", ".cc", ".cpp", ".cxx", ".inc", ".inl", ".rs")

_LARGEST_FILE = 64_000_000
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_HALVES = dict.fromkeys(["mg", "opening", "midgame", "middlegame"], 0)
_HALVES |= dict.fromkeys(["eg", "endgame"], 1)


def is_source_file(path: Path) -> bool:
    return path.suffix.lower() in SOURCE_SUFFIXES


def _words(name: str) -> list[str]:
    """A name whatever its style, and without the prefix that exported headers have."""
    return [word.lower() for word in _WORD.findall(name.removeprefix("EVAL_"))]


@dataclass(frozen=True)
class Place:
    """Where a weight stands: one literal, or its opening and its endgame literal."""

    literals: tuple[Literal, ...]
    pair_style: Element | None = None  # for a bare 0 among packed pairs: one of those

    @property
    def values(self) -> tuple[float, ...]:
        return (0.0, 0.0) if self.pair_style else tuple(each.value for each in self.literals)


class SourceWeights:
    """A source file, in which a weight such as `passer[2]` is looked up by name.

    Its two halves may be a packed pair, the last index of its array, or two arrays whose names
    differ by `mg` and `eg`. Case and underscores do not matter where no name is exact.
    """

    def __init__(self, path: Path) -> None:
        if path.is_file() and path.stat().st_size > _LARGEST_FILE:
            raise InputError(f"{path} is too large for source code: the limit is 64 MB")
        self.path, self._text = path, read_text(path)
        try:
            declarations = find_declarations(self._text)
        except InputError as error:
            raise InputError(f"{path} is not C, C++ or Rust with weights: {error}") from None
        self._named: defaultdict[tuple[str, int | None], list[Declaration]] = defaultdict(list)
        for each in declarations:
            words = _words(each.name)
            self._named["".join(words), None].append(each)
            for at, word in enumerate(words):
                if word in _HALVES:
                    self._named["".join(words[:at] + words[at + 1 :]), _HALVES[word]].append(each)
        self._first_pairs = {each.start: each.first_pair for each in declarations}

    def _line(self, offset: int) -> int:
        return self._text.count("\n", 0, offset) + 1

    def _error(self, offset: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self._line(offset)}: {problem}")

    def _declaration(self, name: str, half: int | None = None) -> Declaration | None:
        found = [x for x in self._named.get(("".join(_words(name)), half), ()) if x.is_constant]
        found = [each for each in found if each.name == name] or found
        if len(found) > 1:
            other = f"{found[0].name} on line {self._line(found[0].start)}"
            raise self._error(found[1].start, f"{name} could be {found[1].name} here, or {other}")
        return found[0] if found else None

    def _element(self, table: Declaration, index: tuple[int, ...]) -> Element | None:
        """None for an index past the end of its row. An unreadable element is refused."""
        for length in range(len(index) + 1):
            element = table.elements.get(index[:length])
            if element is not None and not element.literals:
                text = " ".join(one_line(self._text[element.start : element.end]).split())[:40]
                problem = f"{table.name} has {text!r}, which is not a number or a pair of numbers"
                raise self._error(element.start, problem)
        depth = len(next(iter(table.elements), index))
        if element is None and depth != len(index):
            problem = f"the array {table.name} has {depth} indices, and its weights {len(index)}"
            raise self._error(table.start, problem)
        return element

    def _one_each(self, elements: Sequence[Element | None]) -> Place | None:
        literals = tuple(literal for each in elements if each for literal in each.literals)
        return Place(literals) if all(elements) and len(literals) == len(elements) else None

    def find(self, name: str, tapered: bool) -> Place | None:
        """Where a weight is; None if the file lacks it.

        Raises:
            InputError: It is declared twice, or in another shape, or as an expression.
        """
        table_name, index = table_of(name)
        table = self._declaration(table_name)
        if table is None:
            halves = [self._declaration(table_name, half) if tapered else None for half in (0, 1)]
            return self._one_each([self._element(x, index) if x else None for x in halves])
        if tapered and len(next(iter(table.elements), ())) == len(index) + 1:
            if (*index, 2) in table.elements:
                raise self._error(table.start, f"{name} is a row of {table.name}, not one weight")
            return self._one_each([self._element(table, (*index, half)) for half in (0, 1)])
        element, pair = self._element(table, index), self._first_pairs[table.start]
        if element is None:
            return None
        if pair is not None and not tapered:
            raise self._error(pair.start, f"{table.name} holds pairs, but there are no phases")
        if pair is None or len(element.literals) == 2:
            return Place(element.literals)
        if element.literals[0].value != 0:
            raise self._error(element.start, f"{name} is a lone number among packed pairs")
        return Place((Literal(0, element.start, element.end, True),), pair)

    def rewritten(self, weights: Mapping[Place, Sequence[float]]) -> str:
        """The file's text with new values in these places, and no other change."""
        changes: list[tuple[Literal, str]] = []
        for place, values in weights.items():
            if place.pair_style is None:
                changes += [
                    (x, _spelled(x, y)) for x, y in zip(place.literals, values, strict=True)
                ]
            elif any(map(round, values)):
                changes.append((place.literals[0], self._pair_like(place.pair_style, values)))
        parts, done = [], 0
        for literal, text in sorted(changes, key=lambda change: change[0].start):
            before = self._text[done : literal.start]
            if before.endswith("  "):  # the numbers stand in columns
                stem = before.rstrip(" ")
                text = f" {text}".rjust(literal.end - done - len(stem))
                before = stem
            parts += [before, text]
            done = literal.end
        return "".join([*parts, self._text[done:]])

    def _pair_like(self, pair: Element, values: Sequence[float]) -> str:
        first, second = pair.literals
        opening, endgame = map(_spelled, pair.literals, values)
        head, tail = self._text[pair.start : first.start], self._text[second.end : pair.end]
        return f"{head.rstrip()}{opening}, {endgame}{tail}"


def _spelled(old: Literal, value: float) -> str:
    return str(round(value)) if old.is_whole else repr(round(float(value), 4) + 0.0)
