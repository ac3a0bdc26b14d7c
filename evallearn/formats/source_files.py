"""One C, C++ or Rust file: its declarations, and edits that leave every other byte as it is."""

import codecs
import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evallearn.errors import InputError
from evallearn.formats.declarations import (
    Declaration,
    Element,
    Index,
    Row,
    find_declarations,
    without_comments,
)
from evallearn.inputs import note_input

SOURCE_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".c", ".cc", ".cpp", ".cxx", ".inc", ".inl", ".rs")

_LARGEST_FILE = 64_000_000
_LONGEST_ROW = 1 << 16  # that is written out in full
_WIDE_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le", codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be",
}  # fmt: skip
_ALIAS = re.compile(
    r"\btypedef\s++(?:struct\s*+\w*+\s*+)?(?P<old>\{[^{}]{0,200}\}|[\w: ]{1,80}\s)"
    r"\s*(?P<new>\w++)\s*;"
    r"|\b(?:using|type|struct)\s++(?P<name>\w++)\s*+(?P<meaning>=[^;]{1,80};|[({][^(){}]{0,200}[)}])"
)


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def is_source_file(path: Path) -> bool:
    return path.suffix.lower() in SOURCE_SUFFIXES


class SourceFile:
    """Bytes that are not UTF-8 are carried through unread, so any 8-bit encoding survives."""

    def __init__(self, path: Path) -> None:
        if path.is_file() and path.stat().st_size > _LARGEST_FILE:
            raise InputError(f"{path} is too large for source code: the limit is 64 MB")
        note_input(path)
        try:
            data = path.read_bytes()
            marked = (name for mark, name in _WIDE_MARKS.items() if data.startswith(mark))
            self._encoding = next(marked, json.detect_encoding(data).removesuffix("-sig"))
            self.path = path
            self._parse(data.decode(self._encoding, "surrogateescape"))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except UnicodeError:
            raise InputError(f"{path} is not a text file") from None

    def _parse(self, text: str) -> None:
        self.text, self._code = text, without_comments(text)
        self.declarations = [each for each in find_declarations(self._code) if each.is_constant]

    def type_aliases(self) -> dict[str, str]:
        """The text that each `typedef`, `using`, `type` or small `struct` stands for."""
        found = _ALIAS.finditer(self._code)
        return {x["new"] or x["name"]: x["old"] or x["meaning"] for x in found}

    def where(self, offset: int) -> str:
        return f"{self.path}, line {self.line(offset)}"

    def line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def code(self, start: int, end: int) -> str:
        """A part of the text on one line, without its comments."""
        return " ".join(self._code[start:end].split())

    def edited(self, edits: Iterable[Edit]) -> bytes:
        """The file's bytes with these changes."""
        return self._with(edits).encode(self._encoding, "surrogateescape")

    def _with(self, edits: Iterable[Edit]) -> str:
        parts, done = [], 0
        for start, end, text in sorted(edits):
            before = self.text[done:start]
            stands_in_column = before.endswith("  ") and start < end and text[0] != "["
            if stands_in_column:
                before = before.rstrip(" ")
                text = f" {text}".rjust(end - done - len(before))
            parts += [before, text]
            done = end
        return "".join([*parts, self.text[done:]])

    def spell_out(
        self, wanted: Iterable[tuple[Declaration, Collection[Index]]], length: Callable[[str], int]
    ) -> bool:
        """Write out the elements that these arrays only imply, one level of brackets at a time.

        C fills a short row with zeros, and Rust's `[x; 4]` repeats an element. `length` evaluates
        an array's length, or gives 0. Returns whether the text changed; only this object's does.
        """
        edits: list[Edit] = []
        for table, indices in wanted:
            sizes = [length(size) for size in table.sizes]
            if inner := table.flattened_sizes:
                shape = (sizes[0], *inner)
                inside = [x for x in indices if len(x) == len(shape) and np.less(x, shape).all()]
                flat = [(int(np.ravel_multi_index(x, shape)),) for x in inside]
                edits += self._completed(table, table.value, [math.prod(shape)], flat, length)
            else:
                sizes += table.written_shape[len(sizes) :]
                edits += self._completed(table, table.value, sizes, indices, length)
        if edits:
            self._parse(self._with(edits))
        return bool(edits)

    def _completed(
        self, table: Declaration, row: Row | Element, sizes: list[int], indices: Collection[Index],
        length: Callable[[str], int],
    ) -> Iterator[Edit]:  # fmt: skip
        if isinstance(row, Element) or not (indices := [index for index in indices if index]):
            return
        if row.repeat:
            if not 0 < (copies := length(row.repeat)) <= _LONGEST_ROW:
                raise InputError(
                    f"{self.where(row.start)}: {table.name} repeats an element {row.repeat[:40]} "
                    "times, which is not a usable number here; write the row out"
                )
            item = self.code(row.items[0].start, row.items[0].end)
            yield Edit(row.start, row.end, f"[{', '.join([item] * copies)}]")
            return
        for at, each in enumerate(row.items):
            inside = [index[1:] for index in indices if index[0] == at]
            yield from self._completed(table, each, sizes[1:], inside, length)
        limit = min(sizes[0], _LONGEST_ROW) if sizes and self.path.suffix.lower() != ".rs" else 0
        needed = max((index[0] + 1 for index in indices if index[0] < limit), default=0)
        if needed > len(row.items):
            zeros = [self._zero(table, len(sizes) - 1)] * (needed - len(row.items))
            end = row.items[-1].end if row.items else row.start + 1
            yield Edit(end, end, ", ".join([""] * bool(row.items) + zeros))

    def _zero(self, table: Declaration, axes: int) -> str:
        """An element of 0 as `table` spells its others, inside the braces of so many axes."""
        zero = "0" if table.first_pair is None else self.pair_like(table.first_pair, "0", "0")
        braces = axes * (2 if "array" in table.type and axes else 1)
        return "{" * braces + zero + "}" * braces

    def pair_like(self, pair: Element, opening: str, endgame: str) -> str:
        """Two numbers, packed in the same way as `pair`."""
        first, second = pair.literals
        head, tail = self.code(pair.start, first.start), self.code(second.end, pair.end)
        return f"{head}{opening}, {endgame}{tail}"
