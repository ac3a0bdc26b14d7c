"""Finding a function's syntax tree, and what its outer names stand for."""

import ast
import builtins
import dis
import functools
import inspect
import linecache
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from evallearn.games.blame import UserCodeError, place_of
from evallearn.native.source import is_built_in

_TELLING_STEPS = ("BINARY_OP", "COMPARE_OP", "LOAD_CONST", "LOAD_GLOBAL", "LOAD_FAST")


@dataclass(frozen=True, eq=False)
class Definition:
    """A function to translate.

    Attributes:
        enclosed: The values of the variables of the function that made it.
        outer: The values of its global and built-in names.
    """

    name: str
    parameters: tuple[str, ...]
    body: tuple[ast.stmt, ...]
    docstring: str
    file: str
    module: str
    is_built_in: bool
    enclosed: Mapping[str, Any]
    outer: Mapping[str, Any]

    def refusal(self, node: ast.AST, cause: str) -> UserCodeError:
        """The error for a line that cannot be translated."""
        line = getattr(node, "lineno", 0)
        text = linecache.getline(self.file, line).strip()
        return UserCodeError(
            f"{self.file}, line {line}: cannot translate `{text}` in {self.name} to C: {cause}"
        )


def definition_of(function: FunctionType) -> Definition:
    """Read a function from its source.

    Raises:
        InputError: The source is missing, or is no longer that of the function.
    """
    code, name = function.__code__, function.__name__
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    node = _node_of(code, source)
    if node is None or not (is_built_in(function) or _compiles_to(code, source)):
        raise UserCodeError(
            f"{place_of(function)}: cannot translate {name} to C, as its source is missing or has "
            "changed; define it in a file, and load that afresh"
        )
    if isinstance(node, ast.Lambda):
        body: list[ast.stmt] = [ast.copy_location(ast.Return(node.body), node.body)]
    else:
        body = node.body[ast.get_docstring(node) is not None :]
    if inspect.ismethod(function) or code.co_varnames[:1] == ("self",):
        name = f"{function.__qualname__.split('.')[-2]}.{name}"
    cells = (each.cell_contents for each in function.__closure__ or ())
    return Definition(
        name, tuple(inspect.signature(function).parameters), tuple(body),
        inspect.getdoc(function) or "", code.co_filename, function.__module__ or "",
        is_built_in(function), dict(zip(code.co_freevars, cells, strict=True)),
        vars(builtins) | function.__globals__,
    )  # fmt: skip


@functools.lru_cache(maxsize=64)
def _functions_in(source: str) -> list[ast.FunctionDef | ast.Lambda]:
    try:
        return [
            x for x in ast.walk(ast.parse(source)) if isinstance(x, ast.FunctionDef | ast.Lambda)
        ]
    except SyntaxError:
        return []


def _node_of(code: CodeType, source: str) -> ast.FunctionDef | ast.Lambda | None:
    spans = set(code.co_positions())
    on_its_line = [
        node
        for node in _functions_in(source)
        if getattr(node, "name", "<lambda>") == code.co_name
        and [*getattr(node, "decorator_list", ()), node][0].lineno == code.co_firstlineno
    ]
    for node in on_its_line:
        if len(on_its_line) == 1 or any(_span(each) in spans for each in ast.walk(node)):
            return node
    return None


def _span(node: ast.AST) -> tuple[Any, ...]:
    return tuple(
        getattr(node, x, 0) for x in ("lineno", "end_lineno", "col_offset", "end_col_offset")
    )


def _compiles_to(code: CodeType, source: str) -> bool:
    """Whether a function with the same operators, constants and names is still in the source."""

    def steps(each: CodeType) -> list[Any]:
        found = (x for x in dis.get_instructions(each) if x.opname in _TELLING_STEPS)
        return [
            x.argrepr.removeprefix("NULL + ") for x in found if not isinstance(x.argval, CodeType)
        ]

    in_its_place = (x for x in _codes_in(source) if x.co_firstlineno == code.co_firstlineno)
    return steps(code) in map(steps, in_its_place)


@functools.lru_cache(maxsize=8)
def _codes_in(source: str) -> list[CodeType]:
    def nested(code: CodeType) -> Iterator[CodeType]:
        for each in code.co_consts:
            if isinstance(each, CodeType):
                yield each
                yield from nested(each)

    return list(nested(compile(source, "<source>", "exec", dont_inherit=True)))
