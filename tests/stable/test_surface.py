"""Every flag, name, member and parameter of release 1 is still there.

A line of `surface_1.txt` is `$ evallearn COMMAND --flag`, a dotted name, `name(x=)` for a parameter
that may be passed by name, or `name(x at 2)` for one that may be passed by position too.
"""

import inspect
import pkgutil
import re
from pathlib import Path

import pytest
import typer

from evallearn import Dataset
from evallearn.cli.app import app

HERE = Path(__file__).parent
LINES = (HERE / "surface_1.txt").read_text().splitlines()
COMMANDS = typer.main.get_command(app).commands


def has_member(owner, name):
    if owner is Dataset:  # its constructor sets its members
        owner = Dataset(HERE / "version_1" / "chess")
    fields = (inspect.get_annotations(base) for base in getattr(owner, "__mro__", ()))
    return hasattr(owner, name) or any(name in each for each in fields)


def holds(line):
    if line.startswith("$"):
        _, _, command, flag = line.split()
        return any(flag in x.opts + x.secondary_opts for x in COMMANDS[command].params)
    if "(" not in line:
        owner, _, name = line.rpartition(".")
        return has_member(pkgutil.resolve_name(owner), name)
    function, name, place = re.fullmatch(r"(.+)\((\w+)(?:=| at (\d+))\)", line).groups()
    parameters = inspect.signature(pkgutil.resolve_name(function)).parameters
    if name not in parameters:
        return False
    kind = parameters[name].kind
    if place is None:
        return kind in (kind.POSITIONAL_OR_KEYWORD, kind.KEYWORD_ONLY)
    return kind == kind.POSITIONAL_OR_KEYWORD and list(parameters).index(name) == int(place)


def test_every_released_line_holds():
    assert len(LINES) == 1357
    assert [line for line in LINES if not holds(line)] == []


@pytest.mark.parametrize(
    "line",
    [
        "$ evallearn match --colour",
        "evallearn.mtach",
        "evallearn.Limit.plies",
        "evallearn.match(colour=)",
        "evallearn.match(game at 1)",
        "evallearn.match(pairs at 3)",
    ],
)
def test_a_line_that_was_never_true_does_not_hold(line):
    assert not holds(line)
