"""The definitions of one C file: constants, arrays, structs and functions, each before its use."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

from evallearn.formats.c_code.arrays import SEQUENCES, list_in_c, table_in_c
from evallearn.formats.c_code.python_source import Definition, definition_of
from evallearn.formats.c_code.text import WIDTH, free_name, words_in
from evallearn.formats.c_code.values import (
    Elements,
    Group,
    Kind,
    Number,
    Sink,
    UntranslatableError,
    Value,
    joined,
    literal,
    storage_of,
)
from evallearn.native import Struct, Table

T = TypeVar("T")

_HELPER_NAME = re.compile(r"^(?:static inline \w+|typedef \w+|\}) (\w+)[(;]", re.MULTILINE)
HELPERS = {
    _HELPER_NAME.findall(text)[0]: text.strip()
    for text in Path(__file__).with_name("helpers.c").read_text().split("\n\n")
}


@dataclass
class Knowledge:
    """What translation has learnt about the code.

    A variable's type may depend on a later line, or on a later call. So the code is translated
    again until a pass learns nothing new.
    """

    definitions: dict[Hashable, Definition] = field(default_factory=dict)
    kinds: dict[Hashable, Kind] = field(default_factory=dict)
    hoisted: set[Hashable] = field(default_factory=set)  # variables that outlive their block
    has_grown: bool = False

    def definition(self, function: FunctionType) -> Definition:
        if function not in self.definitions:
            self.definitions[function] = definition_of(function)
        return self.definitions[function]

    def widen(self, key: Hashable, kind: Kind) -> Kind:
        """Let a variable or a result hold this kind too, and return the kind that it has now."""
        old = self.kinds.setdefault(key, kind)
        self.kinds[key] = joined(old, kind)
        self.has_grown |= self.kinds[key] != old
        return self.kinds[key]


@dataclass(frozen=True)
class Dialect:
    """What the translator is told about the code around the functions.

    Attributes:
        reserved: The names that the rest of the file uses.
        public_structs: The names of the structs that a header declares.
        small_fields: The 64-bit fields that hold small numbers.
        missing_fields: The fields that a feature may not read.
        exact_modules: The modules whose arithmetic never wraps.
        prologues: Lines of C with which some functions begin.
    """

    reserved: frozenset[str] = frozenset()
    public_structs: dict[type[Struct], str] = field(default_factory=dict)
    small_fields: frozenset[str] = frozenset()
    missing_fields: frozenset[str] = frozenset()
    exact_modules: frozenset[str] = frozenset()
    prologues: dict[Any, tuple[str, ...]] = field(default_factory=dict)


Translator = Callable[["Program", Definition, Hashable], Value]


class Program:
    """One pass over the code. `translate` defines a function, and returns its name and result."""

    def __init__(self, dialect: Dialect, knowledge: Knowledge, translate: Translator) -> None:
        self.dialect, self.knowledge, self._translate = dialect, knowledge, translate
        self.feature = ""  # the one that is being translated
        self._texts = dict(HELPERS)
        self._taken = {*HELPERS, "add_real", *dialect.reserved}
        self._made: dict[Hashable, Value] = {}
        self._promised: dict[Definition, str] = {}
        self._unfinished: set[Definition] = set()

    def name(self, *wishes: str) -> str:
        """Take a global name: the first of these that is free."""
        name = free_name(wishes, self._taken)
        self._taken.add(name)
        return name

    def define(self, name: str, text: str) -> None:
        self._texts[name] = text

    def promise(self, function: Any, name: str) -> None:
        """Keep a name for a function, before another can take it."""
        self._promised[self.knowledge.definition(function)] = self.name(name)

    def function_name(self, definition: Definition) -> str:
        if definition in self._promised:
            return self._promised.pop(definition)
        owner, _, name = definition.name.rpartition(".")
        if owner:
            return self.name(f"{re.findall('[A-Z]?[^A-Z]*', owner)[-2].lower()}_{name}")
        family = definition.module.rpartition(".")[2] if definition.is_built_in else self.feature
        family = self.feature if definition.enclosed and self.feature else family
        return self.name(name, f"{family}_{name}")

    def call(self, function: Any, arguments: Sequence[Value]) -> Value:
        """A call of a Python function, which is translated for these kinds of argument."""
        is_read = isinstance(function, Definition)
        definition = function if is_read else self.knowledge.definition(function)
        if definition in self._unfinished:
            raise UntranslatableError(f"{definition.name} calls itself; write a loop")
        key = definition, tuple(storage_of(each.kind) for each in arguments)
        for name, each in zip(definition.parameters, arguments, strict=True):
            if each.kind is None:
                raise UntranslatableError(f"the argument {name} is no number, tuple or array")
            self.knowledge.widen((key, name), each.kind)
        if key not in self._made:
            self._unfinished.add(definition)
            self._made[key] = self._translate(self, definition, key)
            self._unfinished.remove(definition)
        made = self._made[key]
        text = f"{made.text}({', '.join(each.text for each in arguments)})"
        return Value(text, made.kind, bound=made.bound)

    def declaration(self, kind: Kind, name: str) -> str:
        """The C that declares `name` to be of this kind."""
        if isinstance(kind, Elements):
            sizes = "".join(f"[{size}]" for size in kind.shape[1:])
            return f"{kind.c_type} (*{name}){sizes}" if sizes else f"{kind.c_type} *{name}"
        if isinstance(kind, Group):
            return f"{self.group_type(kind)} {name}"
        if isinstance(kind, Sink | type):
            return f"{'Terms' if isinstance(kind, Sink) else self.struct_type(kind)} *{name}"
        return f"{'void' if kind is None else kind.c_type} {name}"

    def struct_type(self, struct: type[Struct]) -> str:
        if struct in self.dialect.public_structs:
            return self.dialect.public_structs[struct]
        if struct not in self._made:
            name, members = self.name(struct.__name__), []
            for member in struct.fields:
                kind = self.field_kind(struct, member)
                if not kind.shape or kind.shape[0]:
                    sizes = "".join(f"[{size}]" for size in kind.shape)
                    members.append(f"    {kind.c_type} {member}{sizes};\n")
                else:
                    members.append(f"    {self.declaration(kind, member)};\n")
            self.define(name, f"typedef struct {{\n{''.join(members)}}} {name};")
            self._made[struct] = Value(name, None)
        return self._made[struct].text

    def blank(self, struct: type[Struct]) -> str:
        """The name of a struct of zeros. No initialiser for one suits both C and C++."""
        if (struct, "blank") not in self._made:
            c_type = self.struct_type(struct)
            name = self.name("BLANK" + re.sub("(?=[A-Z])", "_", c_type).upper())
            self.define(name, f"static {c_type} {name};")
            self._made[struct, "blank"] = Value(name, None)
        return self._made[struct, "blank"].text

    def field_kind(self, struct: type[Struct], name: str) -> Elements:
        """A field as an array, which has no axes if the field is one number."""
        shape = struct.fields[name].shape
        if not isinstance(shape.element, np.dtype):
            raise UntranslatableError(f"the field {name} holds a struct")
        is_wide = shape.element.itemsize == 8 and name not in self.dialect.small_fields
        number = Number.REAL if shape.element.kind == "f" else Number(1 + is_wide)
        axes = (shape.length, *shape.inner) if shape.is_indexed else ()
        return Elements(shape.element, number, axes, is_constant=shape.is_address)

    def group_type(self, group: Group) -> str:
        """The name of a tuple's struct. A function `make_NAME` makes one."""
        key = storage_of(group)
        if key not in self._made:
            types = [each.storage.c_type for each in group.members]
            stem = ("Ints", "Reals")[types[0] == "double"] if group.is_uniform else "Mixed"
            name, values = self.name(f"{stem}{len(types)}"), [f"x{n}" for n in range(len(types))]
            listed = [f"{c_type} {value}" for c_type, value in zip(types, values, strict=True)]
            members, start = "; ".join(listed), ", ".join(values)
            if group.is_uniform:
                members, start = f"{types[0]} at[{len(types)}]", f"{{{start}}}"
            self.define(name, f"typedef struct {{\n    {members};\n}} {name};")
            self.define(
                self.name(f"make_{name}"),
                f"static inline {name} make_{name}({', '.join(listed)}) {{\n"
                f"    {name} made = {{{start}}};\n    return made;\n}}",
            )
            self._made[key] = Value(name, None)
        return self._made[key].text

    def constant(self, name: str, known: Any) -> Value:
        """A Python value from outside a function, under a name like its own."""
        if isinstance(known, Real | np.bool_):
            return self._named_number(name, literal(known))
        if isinstance(known, Table):
            name = f"{name}_table".removesuffix("_table" * name.lower().endswith("table"))
        if isinstance(known, (Table, *SEQUENCES)):
            return self._array(name, known)
        return Value(name, None, known=known)

    def _named_number(self, name: str, number: Value) -> Value:
        key = name.lstrip("_"), number.text
        if key not in self._made:
            name = self.name(name.upper())
            is_plain = not number.operator and number.kind is not Number.BITS
            self.define(name, f"#define {name} {number.text if is_plain else f'({number.text})'}")
            self._made[key] = Value(name, number.kind, "", number.known, number.bound)
        return self._made[key]

    def _array(self, name: str, known: Any) -> Value:
        if id(known) not in self._made:
            kind, cells = table_in_c(known) if isinstance(known, Table) else list_in_c(known)
            name, sizes = self.name(name.upper()), "".join(f"[{size}]" for size in kind.shape)
            head = f"static {kind.c_type} {name}{sizes} = "
            line = f"{head}{{{cells.strip().rstrip(',')}}};"
            self.define(name, line if len(line) <= WIDTH else f"{head}{{\n{cells}\n}};")
            self._made[id(known)] = Value(name, kind, known=known)  # which keeps the id in use
        return self._made[id(known)]

    def needed_by(self, code: str) -> list[str]:
        """The definitions that some code uses, directly or not, in their order."""
        needed, kept = words_in(code), []
        for name, text in reversed(self._texts.items()):
            if name in needed:
                kept.append(text)
                needed |= words_in(text)
        return kept[::-1]


def settled(
    dialect: Dialect, translate: Translator, build: Callable[[Program], T]
) -> tuple[Program, T]:
    """Run `build` on new programs until the types are settled. Return the last, and its result."""
    knowledge = Knowledge()
    while True:
        knowledge.has_grown = False
        program = Program(dialect, knowledge, translate)
        result = build(program)
        if not knowledge.has_grown:
            return program, result
