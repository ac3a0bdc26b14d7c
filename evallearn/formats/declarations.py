"""The named numbers and arrays of a C, C++ or Rust file, and where each number stands in it.

Nothing is evaluated. An element is a number, or a pair such as `S(12, -3)` under any name.
"""

import math
import re
from dataclasses import dataclass

import numpy as np

from evallearn.errors import InputError

_DEEPEST = 12
_NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"|(?<!\w)'(?:\\.|[^'\\\n])'|\\\r?\n""", re.S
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
    r"|\b(?:const|static(?:\s++mut)?)\s++(?P<typed>\w++)\s*+:(?!:)[^=]{1,300}+=\s*+&?"
    r"|\b(?P<name>[A-Za-z_]\w*+)\s*+(?P<sizes>(?:\[[^][]{0,80}+\]\s*+)*+)"
    r"(?:=(?!=)\s*+|(?=\{\s*+(?:[-+{0-9]|\w++\(\s*+[-+0-9])))"
    r"|(?P<brace>[{}])",
    re.MULTILINE,
)
_PUNCTUATION = re.compile(r"[][(){},;]")
_CONSTANT = re.compile(r"\b(?:const|constexpr|static|enum)\b[^;}]*+$")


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
class Declaration:
    """A constant has one element, whose index is empty."""

    name: str
    start: int
    elements: dict[tuple[int, ...], Element]
    is_constant: bool  # or global; and so not a function's variable

    @property
    def first_pair(self) -> Element | None:
        return next((x for x in self.elements.values() if len(x.literals) == 2), None)


_Tree = Element | list["_Tree"]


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


def _tree(code: str, start: int, limit: int, depth: int = 0) -> tuple[_Tree, int]:
    """The initialiser that begins at `start`, and where it ends."""
    closer = {"{": "}", "[": "]"}.get(code[start : start + 1])
    if closer and depth < _DEEPEST:
        items, at = [], _skip_space(code, start + 1)
        while at < limit and code[at] != closer:
            if code[at] == "#" or (code[at] == "[" and closer == "}"):
                break  # a condition or a designator, after which no index is certain
            item, at = _tree(code, at, limit, depth + 1)
            items.append(item)
            at = _skip_space(code, at)
            if code[at : at + 1] != ",":
                break
            at = _skip_space(code, at + 1)
        if code[at : at + 1] == closer:
            return items, at + 1
        return Element((), start, min(at + 1, limit)), limit  # such as `[0; 64]`, or cut short
    end = _expression_end(code, start, limit)
    return _element(code, start, end), end


def _flatten(tree: _Tree, doubled_braces: bool) -> dict[tuple[int, ...], Element]:
    if isinstance(tree, Element):
        return {(): tree}
    if doubled_braces and len(tree) == 1 and isinstance(tree[0], list):  # as std::array has
        tree = tree[0]
    return {
        (at, *index): element
        for at, item in enumerate(tree)
        for index, element in _flatten(item, doubled_braces).items()
    }


def _elements(tree: _Tree, sizes: list[str], is_braced: bool) -> dict[tuple[int, ...], Element]:
    elements = _flatten(tree, is_braced and not sizes)
    is_flat = isinstance(tree, list) and all(isinstance(item, Element) for item in tree)
    if (
        len(sizes) > 1
        and is_flat
        and all(x.isdecimal() and 0 < int(x) < 1 << 16 for x in sizes[1:])
    ):
        inner = list(map(int, sizes[1:]))  # C lets the inner braces be left out
        shape = len(elements) // math.prod(inner) + 1, *inner
        return {tuple(map(int, np.unravel_index(at, shape))): x for (at,), x in elements.items()}
    return elements


def find_declarations(text: str) -> list[Declaration]:
    """Every name that is given a value, with that value's elements."""
    code = _NOT_CODE.sub(lambda found: " " * len(found[0]), text)
    declarations, at, depth = [], 0, 0
    while found := _DECLARATION.search(code, at):
        at = found.end()
        if found["brace"]:
            depth = max(depth + (1 if found["brace"] == "{" else -1), 0)
            continue
        if found["macro"]:
            limit = line_end if (line_end := code.find("\n", at)) >= 0 else len(code)
        else:
            limit = _expression_end(code, at, len(code))
        tree = _tree(code, at, limit)[0]
        sizes = [size.strip() for size in re.findall(r"\[(.*?)\]", found["sizes"] or "", re.S)]
        before = code[max(found.start() - 2000, 0) : found.start()]
        is_constant = not found["name"] or depth == 0 or bool(_CONSTANT.search(before))
        name = found["macro"] or found["typed"] or found["name"]
        elements = _elements(tree, sizes, code[at : at + 1] == "{")
        declarations.append(Declaration(name, found.start(), elements, is_constant))
        at = limit
    if not any(x.literals for each in declarations for x in each.elements.values()):
        raise InputError("it declares no number and no array of numbers")
    return declarations
