"""Finding python-chess's constants in a feature. They are plain numbers, but not ours."""

import ast
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType
from typing import Any

# python-chess numbers the pieces from 1 and has True for White. We begin both at 0.
_DIFFERENT = ("PAWN", "KNIGHT", "BISHOP", "ROOK", "QUEEN", "KING", "WHITE", "BLACK")
_LISTS = ("PIECE_TYPES", "COLORS")


def _names_in(code: CodeType) -> set[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return {*code.co_names, *code.co_freevars}.union(*map(_names_in, inner))


def _assignments(function: Callable[..., Any]) -> dict[str, CodeType]:
    """The expression behind each name that the function's file assigns at its top level."""
    with suppress(OSError, SyntaxError):
        tree = ast.parse("".join(inspect.findsource(function)[0]))
        return {
            name.id: compile(ast.Expression(each.value), "", "eval")
            for each in tree.body
            if isinstance(each, ast.Assign)
            for name in ast.walk(each.targets[0])
            if isinstance(name, ast.Name)
        }
    return {}


def python_chess_constants(function: Any) -> Iterator[str]:
    """The names of those that it uses: itself, or through its file's functions and constants."""
    chess = sys.modules.get("chess")
    if chess is None:
        return
    known: dict[str, Any] = function.__globals__
    assigned = _assignments(function)
    waiting, seen = [function.__code__], set[str]()
    while waiting:
        names = _names_in(waiting.pop())
        uses_module = any(known.get(name) is chess for name in names)
        for name in sorted(names.intersection(_DIFFERENT + _LISTS)):
            is_imported = name not in assigned and known.get(name) is getattr(chess, name)
            if is_imported or (uses_module and name not in known):
                yield name
        for name in names - seen:
            if name in known and getattr(known[name], "__globals__", None) is known:
                waiting.append(known[name].__code__)
            elif name in assigned:
                waiting.append(assigned[name])
        seen |= names
