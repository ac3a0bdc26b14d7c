"""The public API as its users, their editors and their readers see it."""

import ast
import functools
import inspect
import re
import subprocess
import sys
import typing

import chess
import pytest
import yaml

import evallearn
from evallearn import games, native, textbook
from evallearn.games import grid
from tests.conftest import ROOT

PUBLIC = {
    name: value
    for module in (evallearn, textbook)
    for name in module.__all__
    if not inspect.ismodule(value := getattr(module, name))
}
SITE = yaml.safe_load((ROOT / "mkdocs.yml").read_text(encoding="utf-8"))
OPTIONS = SITE["plugins"][-1]["mkdocstrings"]["handlers"]["python"]["options"]
HIDDEN = set(OPTIONS["extensions"][0]["scripts/mkdocs_hooks.py:HideMembers"]["members"])


@functools.cache
def definitions_in(module):
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {x.name: x for x in tree.body if isinstance(x, ast.FunctionDef | ast.ClassDef)}


# The source of each function and class. A constant or a type alias has none.
DEFINED = {
    name: definitions_in(value.__module__)[value.__name__]
    for name, value in PUBLIC.items()
    if inspect.isfunction(value) or inspect.isclass(value)
}


def test_the_reference_lists_every_public_name_once():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    entries = re.findall(r"^::: evallearn\.(?:textbook\.)?(\w+)$", page, re.MULTILINE)
    constants = re.findall(r"`([A-Z]+)`", page)  # they have no docstring, so the text explains them
    assert sorted(entries + constants) == sorted(PUBLIC)


def test_every_public_name_has_a_docstring():
    assert [name for name, node in DEFINED.items() if not ast.get_docstring(node)] == []


def test_the_package_lists_its_names_and_refuses_others():
    assert {"self_play", "train", "match"} < set(evallearn.__all__) <= set(dir(evallearn))
    with pytest.raises(AttributeError, match="mtach"):
        evallearn.mtach  # noqa: B018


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


def documented_members(node):
    for each in node.body:
        if isinstance(each, ast.FunctionDef | ast.AnnAssign):
            name = each.name if isinstance(each, ast.FunctionDef) else ast.unparse(each.target)
            is_private = name.startswith("_") and name != "__init__"
            if not is_private and HIDDEN.isdisjoint({name, f"{node.name}.{name}"}):
                yield each


def annotations(node):
    if isinstance(node, ast.ClassDef):
        return [each for member in documented_members(node) for each in annotations(member)]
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
