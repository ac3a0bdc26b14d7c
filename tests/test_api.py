"""The public API as its users, their editors and their readers see it."""

import ast
import importlib
import re
import runpy
import subprocess
import sys
import typing
from types import SimpleNamespace

import chess
import pytest

import evallearn
from evallearn import games, native
from evallearn.games import grid
from tests.conftest import ROOT

script = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts" / "make_reference")))
PUBLIC = {k: v for module in script.MODULES for k, v in script.public_names(module).items()}
DEFINED = {name: node for name, value in PUBLIC.items() if (node := script.definition(value))}


def test_the_reference_is_current():
    is_current = script.PAGE.read_text(encoding="utf-8") == script.reference()
    assert is_current, "run scripts/make_reference"


def test_every_public_name_has_a_docstring():
    assert [name for name, node in DEFINED.items() if not ast.get_docstring(node)] == []


def test_the_package_offers_just_the_names_of_the_areas():
    areas = [importlib.import_module(f"evallearn.api.{area}") for area in evallearn._AREAS]
    listed = {name: getattr(area, name) for area in areas for name in area.__all__}
    assert {name: getattr(evallearn, name) for name in evallearn.__all__} == listed
    assert set(listed) < set(dir(evallearn))
    with pytest.raises(AttributeError, match="mtach"):
        evallearn.mtach  # noqa: B018


def test_each_area_has_a_module_of_calls_and_one_of_commands_and_is_seen_by_type_checkers():
    package, areas = ROOT / "evallearn", set(evallearn._AREAS)
    calls, commands = ({x.stem for x in (package / y).glob("[a-z]*.py")} for y in ("api", "cli"))
    assert calls == commands - {"app", "options", "output", "running"} == areas
    assert set(re.findall(r"api\.(\w+) import \*", (package / "__init__.py").read_text())) == areas


def test_a_name_works_at_the_first_try_and_imports_only_what_it_needs():
    program = """
import sys
from evallearn import feature
print([x for x in ("evallearn.search", "evallearn.training", "sklearn") if x in sys.modules])
import evallearn
print(evallearn.textbook.minimax.__name__)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == [
        "[]",
        "minimax",
    ]


def annotations(node):
    if isinstance(node, ast.ClassDef):
        return [each for member in script.members(node) for each in annotations(member)]
    if isinstance(node, ast.AnnAssign):
        return [node.annotation]
    parameters = [x.annotation for x in ast.walk(node.args) if isinstance(x, ast.arg)]
    return [each for each in (*parameters, node.returns) if each]


def classes_in(hint):
    yield typing.get_origin(hint) or hint
    for part in hint if isinstance(hint, list) else typing.get_args(hint):
        yield from classes_in(part)


def test_the_types_in_public_signatures_are_exported():
    for_plugins = [getattr(x, name) for x in (games, grid, native) for name in x.__all__]
    exported = [*PUBLIC.values(), *for_plugins]
    hidden = set()
    for name, node in DEFINED.items():
        if name == "Terms":  # its fields are the compiled code's own
            continue
        scope = {"chess": chess} | PUBLIC | vars(sys.modules[PUBLIC[name].__module__])
        hints = {str(n): ast.unparse(each) for n, each in enumerate(annotations(node))}
        holder = type(name, (), {"__annotations__": hints})
        for each in classes_in(list(typing.get_type_hints(holder, scope, scope).values())):
            is_ours = isinstance(each, type) and each.__module__.startswith("evallearn.")
            if is_ours and each not in exported:
                hidden.add(f"{each.__module__}.{each.__name__}, in {name}")
    assert hidden == set()
