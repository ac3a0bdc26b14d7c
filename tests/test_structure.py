"""Rules for the package's source that no linter checks."""

import ast
import graphlib
import re

from tests.conftest import ROOT


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


TREES = {module_name(x): ast.parse(x.read_bytes()) for x in (ROOT / "evallearn").rglob("*.py")}


def running_nodes(node):
    """Every node but docstrings, and what only a type checker reads."""
    yield node
    children = ast.iter_child_nodes(node)
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        children = node.orelse
    for child in children:
        if not (isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)):
            yield from running_nodes(child)


def imports(tree):
    for node in running_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in TREES else node.module


def test_there_is_no_import_circle_even_through_functions():
    graph = {name: set(imports(tree)) for name, tree in TREES.items()}
    assert "evallearn.tools.learn" in graph["evallearn.cli.learning"]
    graphlib.TopologicalSorter(graph).prepare()  # its error lists a circle's modules


def test_no_message_outside_the_command_line_names_a_flag():
    """`errors.argument` spells an argument as its caller would."""
    named = [
        f"{name}: {node.value}"
        for name, tree in TREES.items()
        if not name.startswith("evallearn.cli")
        for node in running_nodes(tree)
        if isinstance(node, ast.Constant) and re.search(r"(?<![\w-])--[a-z]", str(node.value))
    ]
    assert named == []
