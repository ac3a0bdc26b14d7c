"""The variables and the lines of one C function, while it is being written."""

import ast
import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from evallearn.formats.c_code.program import Program
from evallearn.formats.c_code.python_source import Definition
from evallearn.formats.c_code.text import INDENT, free_name
from evallearn.formats.c_code.values import Group, Kind, Number, UntranslatableError, Value, typed


@dataclass
class _Variable:
    line: int  # that declares it
    is_read: bool = False


def names_in(node: ast.AST) -> set[str]:
    """The names that some code reads or assigns to."""
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def stored_names(nodes: Iterable[ast.AST]) -> list[str]:
    """The variables that these statements assign to."""
    found = (each for node in nodes for each in ast.walk(node))
    return [x.id for x in found if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)]


class Scope:
    """A variable is declared where it is first assigned, unless it is read outside that block."""

    def __init__(self, program: Program, definition: Definition, key: Hashable) -> None:
        self.program, self.definition, self.key = program, definition, key
        self.may_wrap = definition.module not in program.dialect.exact_modules
        self.loop_depth = 0
        self.lines: list[str] = [""]  # the first is for the function's head
        self._c_names: dict[str, str] = {}
        for name in dict.fromkeys([*definition.parameters, *stored_names(definition.body)]):
            # Constants and types have capitals, so these cannot hide one.
            self._c_names[name] = free_name([name.lower()], self._c_names.values())
        if "self" in self._c_names:
            owner = re.findall("[A-Z]?[^A-Z]*", definition.name.partition(".")[0])[-2].lower()
            self._c_names["self"] = free_name([owner], self._c_names.values())
        self._structs: set[str] = set()  # variables that are structs, and not pointers to them
        self._blocks = [{name: _Variable(0) for name in definition.parameters}]
        for name in self._c_names:
            if (key, name) in program.knowledge.hoisted:
                kind = self.kind(name)
                start = "0"
                if isinstance(kind, Group):
                    start = (
                        f"make_{program.group_type(kind)}({', '.join(start * len(kind.members))})"
                    )
                self.write(f"{self.declare(name)} = {start};")

    def __contains__(self, name: str) -> bool:
        return name in self._c_names

    def kind(self, name: str) -> Kind:
        return self.program.knowledge.kinds.get((self.key, name), Number.BOOL)

    def widen(self, name: str, kind: Kind) -> Kind:
        if kind is None:
            raise UntranslatableError(f"{name} is no number, tuple or array")
        return self.program.knowledge.widen((self.key, name), kind)

    def write(self, line: str) -> None:
        self.lines.append(INDENT * len(self._blocks) + line)

    @contextmanager
    def block(self) -> Iterator[None]:
        self._blocks.append({})
        yield
        self.close_block()

    def close_block(self) -> None:
        """Tell the compiler of the variables that were never read, so that it does not warn."""
        depth = len(self._blocks)
        for name, variable in self._blocks.pop().items():
            if not variable.is_read:
                self.lines[variable.line] += f"\n{INDENT * depth}(void){self._c_names[name]};"

    def _find(self, name: str) -> _Variable | None:
        return next((block[name] for block in self._blocks if name in block), None)

    def is_declared(self, name: str) -> bool:
        return self._find(name) is not None

    def declare(self, name: str) -> str:
        """The declaration of a variable, which the caller must write on the next line."""
        self._blocks[-1][name] = _Variable(len(self.lines))
        return self.program.declaration(self.kind(name), self._c_names[name])

    def declare_counter(self, name: str) -> None:
        """Note that a loop's head has declared and read this variable."""
        self._blocks[-1][name] = _Variable(0, is_read=True)

    def declare_struct(self, name: str, struct: type) -> None:
        self.widen(name, struct)
        self._structs.add(name)
        declared = self.declare(name).replace("*", "")
        self.write(f"{declared} = {self.program.blank(struct)};")

    def c_name(self, name: str) -> str:
        return self._c_names[name]

    def read(self, name: str) -> Value:
        if variable := self._find(name):
            variable.is_read = True
        elif (self.key, name) not in self.program.knowledge.hoisted:
            self.program.knowledge.hoisted.add((self.key, name))
            self.program.knowledge.has_grown = True
        return typed("&" * (name in self._structs) + self._c_names[name], self.kind(name))

    def assign(self, name: str, value: Value) -> None:
        self.widen(name, value.kind)
        target = self._c_names[name] if self.is_declared(name) else self.declare(name)
        self.write(f"{target} = {value.text};")

    def new_name(self, wish: str) -> str:
        """A name for a variable that the Python code does not have."""
        name = free_name([wish], {*self._c_names, *self._c_names.values()})
        self._c_names[name] = name
        return name

    def kept(self, wish: str, value: Value) -> Value:
        """A value in a variable of its own, so that it is computed here and only once."""
        name = self.new_name(wish)
        self.write(f"{self.program.declaration(value.kind, name)} = {value.text};")
        return typed(name, value.kind)

    def unshadowed(self, code: str) -> str:
        """The function's code, with a new name for any variable that hides a function it calls."""
        calls = set(re.findall(r"(\w+)\(", code))
        for name in sorted(calls & {*self._c_names.values()}):
            other = free_name([f"{name}_here"], {*calls, *self._c_names.values()})
            code = re.sub(rf"(?<![.\w])(?<!->){name}\b(?!\()", other, code)
        return code
