"""Numba's pages of output about code that it refuses, as a line, a variable and a way round."""

import linecache
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

_LOCATION = re.compile(r'File "([^"]+)", line (\d+)|During: .* at (.+) \((\d+)\)$', re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_WHAT_COMPILES = (
    "Compiled code may use numbers, tuples, lists, NumPy arrays, loops, `math`, the board's "
    "methods and functions like itself"
)

# What Numba says, and what to say instead. The first that matches is used.
_ADVICE = (
    (
        r"Untyped global name '(\w+)'.*<class '[\w.]*(?:[Dd]ict|Counter)'>",
        r"\1 is a dict. Use a list that is indexed by number",
    ),
    (
        r"'(\w+)'(?:.*<class '(?:list|tuple|set)'>|.*reflect| in globals)",
        r"\1 mixes kinds of item. A constant list holds numbers alone, or lists or tuples of them",
    ),
    (
        r"Untyped global name '(sum|any|all|min|max|sorted|reversed|list|tuple|dict|set)'",
        r"\1 cannot be used in this way. Write a loop",
    ),
    (
        r"Untyped global name '(\w+)'",
        r"\1 is an object that compiled code cannot use. Work out what you need from it outside "
        "the function, and keep that as numbers or lists",
    ),
    (r"NameError: name '(\w+)' is not defined", r"\1 is not defined. Define or import it"),
    (
        r"Cannot unify (.+?) and (.+?) for '(?:\w*_v\d+_)?([A-Za-z_]\w*)",
        r"the variable \3 holds both \1 and \2. Give each kind of value a variable of its own",
    ),
    (r"Cannot unify (.+?) and (.+?) for", r"one expression gives both \1 and \2. Give one kind"),
    (
        r"Can't unify return type",
        "it returns values of different kinds. Return one kind throughout",
    ),
    (
        r"Cannot infer the type of variable '(?:\w*_v\d+_)?(\w+)",
        r"nothing shows what \1 holds. Give it a first item, or use np.zeros",
    ),
    (
        r"Unknown attribute '(bit_count|bit_length)'",
        r"an integer has no \1 here. Use count or last, from evallearn.native.bits",
    ),
    (
        r"Unknown attribute '(append|extend|insert|pop|remove|sort|reverse)' of type list\[|"
        r"(setitem)\(list\[",
        "a global list or a slice cannot be changed. Copy it first, as in [x for x in LIST]",
    ),
    (r"Unknown attribute '(\w+)'", rf"the attribute \1 is not available. {_WHAT_COMPILES}"),
    (
        r"yield in a closure",
        "a generator compiles only directly inside sum, any, all, min or max, with no keyword. "
        "Use a list comprehension, or a loop",
    ),
    (
        r"getitem\(Tuple\(|getiter.*Tuple\(",
        "the tuple mixes kinds of item, so it cannot be looped over or indexed by a variable. "
        "Make it a global list, or give its numbers one kind",
    ),
    (
        r"re-entrant|RecursionError",
        "a function calls itself. Write a loop, with a list of the work that is left",
    ),
    (
        r"found for signature:\s+>>> (\w+)\((.*)\)",
        rf"\1 does not take (\2). {_WHAT_COMPILES}",
    ),
)


def explain_refusal(
    output: str, origin: Callable[..., Any], libraries: tuple[str, ...]
) -> tuple[str | None, str]:
    """The user's "FILE, line N" that is at fault, if the output names one; and the problem."""
    text, own = _COLOUR.sub("", output), Path(origin.__code__.co_filename)
    found = (re.search(pattern, text) for pattern, _ in _ADVICE)
    advice = (x.expand(words) for x, (_, words) in zip(found, _ADVICE, strict=True) if x)
    problem = next(advice, f"this is not supported. {_WHAT_COMPILES}")
    for match in _LOCATION.finditer(text):
        file, line = filter(None, match.groups())
        if Path(file).name == own.name:
            file = str(own)
        elif str(Path(file).resolve()).startswith(libraries):
            continue
        source = linecache.getline(file, int(line)).strip()
        return f"{file}, line {line}", f"in `{source}`, {problem}" if source else problem
    return None, problem
