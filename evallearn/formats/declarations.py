"""The named numbers and arrays of a C, C++ or Rust file, and where each number stands in it.

Nothing is evaluated. An element is a number, or a pair such as `S(12, -3)` under any name.
"""

import functools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

Index = tuple[int, ...]

_DEEPEST = 12
_NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"|(?<!\w)'(?:\\.|[^'\\\n])'|\\\r?\n|\ufeff""",
    re.S,
)
_NUMBER = (
    r"(?:[-+]\s*+)?(?:0[xX][0-9a-fA-F]{1,8}|(?:[1-9][0-9_']{0,17}|0)(?:\.[0-9]{0,18})?"
    r"|\.[0-9]{1,18})(?:(?<!0x)[eE][-+]?[0-9]{1,2})?"
)
_TYPED = rf"({_NUMBER})(?:_?[iuf](?:8|16|32|64|size)|[uUlLfF]{{0,3}})"
_CALLED = r"[A-Za-z_][\w:]*+!?\s*+"
_SINGLE = re.compile(rf"{_TYPED}|(?:{_CALLED})?\(\s*+{_TYPED}\s*+\)")
_PAIR = re.compile(rf"(?:{_CALLED})?[({{]\s*+{_TYPED}\s*+,\s*+{_TYPED}\s*+,?\s*+[)}}]")
_DECLARATION = re.compile(
    r"^[ \t]*+#[ \t]*+define[ \t]++(?P<macro>\w++)[ \t]++"
    r"|\b(?:const|static(?:\s++mut)?)\s++(?P<typed>\w++)\s*+:(?!:)(?P<type>[^=]{1,300}+)=\s*+&?"
    r"|\b(?P<name>[A-Za-z_]\w*+)\s*+(?P<sizes>(?:\[[^][]{0,80}+\]\s*+)*+)"
    r"(?:=(?!=)\s*+|(?=\{\s*+(?:[-+{0-9]|\w++\(\s*+[-+0-9])))"
    r"|(?P<brace>[{}])",
    re.MULTILINE,
)
_PUNCTUATION = re.compile(r"[][(){},;]")
_CONSTANT = re.compile(r"\b(?:const|constexpr|static|enum)\b[^;}]*+$")
_STATEMENT_END = re.compile(r"[;{}(]|^[ \t]*+#.*+", re.MULTILINE)
_TEMPLATE_SIZE = re.compile(r",\s*+([\w:]++)\s*+>")


@dataclass(frozen=True)
class Literal:
    """One number, and its place in the file's text."""

    value: float
    start: int
    end: int
    is_whole: bool


@dataclass(frozen=True)
class Element:
    """It has one literal, or two if it is a packed pair, or none if it is any other expression."""

    literals: tuple[Literal, ...]
    start: int
    end: int


@dataclass(frozen=True)
class Row:
    """A list in brackets. Rust's `[x; 4]` has one item, and the text of its length as `repeat`."""

    items: tuple["Row | Element", ...]
    start: int
    end: int
    repeat: str = ""


@dataclass(frozen=True, eq=False)
class Declaration:
    """A name with its initial value.

    Attributes:
        type: The text of its type.
        sizes: The text of each array length that it declares.
        is_constant: It is a constant or a global, and so not a function's variable.
    """

    name: str
    start: int
    value: Row | Element
    type: str
    sizes: tuple[str, ...]
    is_constant: bool

    @functools.cached_property
    def elements(self) -> dict[Index, Element]:
        """Those that are written out, by their indices. A constant has one, with no index."""
        elements = dict(_flatten(self.value))
        if inner := self.flattened_sizes:
            shape = len(elements) // math.prod(inner) + 1, *inner
            return {tuple(map(int, np.unravel_index(i, shape))): x for (i,), x in elements.items()}
        return elements

    @functools.cached_property
    def flattened_sizes(self) -> Index:
        """The lengths of its inner axes, if it leaves out their braces, as C allows."""
        inner = self.sizes[1:]
        is_flat = isinstance(self.value, Row) and all(
            isinstance(item, Element) for item in self.value.items
        )
        are_known = all(size.isdecimal() and 0 < int(size) < 1 << 16 for size in inner)
        return tuple(map(int, inner)) if is_flat and are_known else ()

    @functools.cached_property
    def first_pair(self) -> Element | None:
        return next((x for x in self.elements.values() if len(x.literals) == 2), None)

    @functools.cached_property
    def written_shape(self) -> Index:
        """The longest row along each axis, as far as it is written out."""
        depth = max(map(len, self.elements), default=1)
        indices = [(*index, *[0] * depth)[:depth] for index in self.elements]
        return tuple(max(axis) + 1 for axis in zip(*indices, strict=True)) or (0,) * depth


def without_comments(text: str) -> str:
    """The text with spaces in place of its comments and strings, so that offsets stay the same."""
    return _NOT_CODE.sub(lambda found: " " * len(found[0]), text)


def _literal(found: re.Match[str], group: int) -> Literal:
    text = re.sub(r"[\s_']", "", found[group])
    is_hex = "x" in text.lower()
    value = int(text, 16) if is_hex else float(text)
    return Literal(value, *found.span(group), is_hex or text.lstrip("+-").isdecimal())


def _element(code: str, start: int, end: int) -> Element:
    end = start + len(code[start:end].rstrip())
    found = _SINGLE.fullmatch(code, start, end) or _PAIR.fullmatch(code, start, end)
    groups = [group for group in (1, 2) if found and found[group]]
    return Element(tuple(_literal(found, group) for group in groups if found), start, end)


def _skip_space(code: str, at: int) -> int:
    while code[at : at + 1].isspace():
        at += 1
    return at


def _expression_end(code: str, start: int, limit: int) -> int:
    depth = 0
    for found in _PUNCTUATION.finditer(code, start, limit):
        if depth == 0 and found[0] not in "([{":
            return found.start()
        depth += (found[0] in "([{") - (found[0] in ")]}")
    return limit


def _value(code: str, start: int, limit: int, depth: int = 0) -> tuple[Row | Element, int]:
    """The initialiser that begins at `start`, and where it ends."""
    closer = {"{": "}", "[": "]"}.get(code[start : start + 1])
    if closer and depth < _DEEPEST:
        items, at, repeat = [], _skip_space(code, start + 1), ""
        while at < limit and code[at] != closer:
            if code[at] == "#" or (code[at] == "[" and closer == "}"):
                break  # a condition or a designator, after which no index is certain
            item, at = _value(code, at, limit, depth + 1)
            items.append(item)
            at = _skip_space(code, at)
            if code[at : at + 1] == ";" and closer == "]" and len(items) == 1:
                end = _expression_end(code, at + 1, limit)
                repeat, at = code[at + 1 : end].strip(), end
            if code[at : at + 1] != ",":
                break
            at = _skip_space(code, at + 1)
        if code[at : at + 1] == closer:
            return Row(tuple(items), start, at + 1, repeat), at + 1
        return Element((), start, min(at + 1, limit)), limit
    end = _expression_end(code, start, limit)
    return _element(code, start, end), end


def _flatten(value: Row | Element, index: Index = ()) -> Iterator[tuple[Index, Element]]:
    if isinstance(value, Element):
        yield index, value
        return
    for at, item in enumerate(value.items):
        yield from _flatten(item, (*index, at))


def _without_doubled_braces(value: Row | Element) -> Row | Element:
    """A `std::array` has two pairs of braces for each axis."""
    if isinstance(value, Element):
        return value
    row = value.items[0] if len(value.items) == 1 and isinstance(value.items[0], Row) else value
    return Row(tuple(map(_without_doubled_braces, row.items)), row.start, row.end)


def find_declarations(code: str) -> list[Declaration]:
    """Every name that is given a value, in text that has been through `without_comments`."""
    declarations: list[Declaration] = []
    at = depth = last_end = 0
    while found := _DECLARATION.search(code, at):
        at = found.end()
        if found["brace"]:
            depth = max(depth + (1 if found["brace"] == "{" else -1), 0)
            continue
        if found["macro"]:
            limit = line_end if (line_end := code.find("\n", at)) >= 0 else len(code)
        else:
            limit = _expression_end(code, at, len(code))
        value = _value(code, at, limit)[0]
        before = code[max(found.start() - 2000, 0) : found.start()]
        type_text = found["type"] or ("" if found["macro"] else _STATEMENT_END.split(before)[-1])
        is_constant = not found["name"] or depth == 0 or bool(_CONSTANT.search(before))
        if declarations and code[last_end : found.start()].strip() == ",":  # `int a = 1, b = 2`
            type_text, is_constant = declarations[-1].type, declarations[-1].is_constant
        sizes = [size.strip() for size in re.findall(r"\[(.*?)\]", found["sizes"] or "", re.S)]
        if not sizes and code[at : at + 1] == "{":
            value, sizes = _without_doubled_braces(value), _TEMPLATE_SIZE.findall(type_text)[::-1]
        name = found["macro"] or found["typed"] or found["name"]
        declarations.append(
            Declaration(name, found.start(), value, type_text, tuple(sizes), is_constant)
        )
        at = last_end = limit
    return declarations
