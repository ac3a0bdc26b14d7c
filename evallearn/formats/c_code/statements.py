"""A Python function as a C function."""

import ast
from collections.abc import Hashable, Sequence
from dataclasses import replace

from evallearn.formats.c_code.calls import translate_call
from evallearn.formats.c_code.expressions import Expressions, field_place
from evallearn.formats.c_code.loops import Item, Loops
from evallearn.formats.c_code.operators import SYMBOLS
from evallearn.formats.c_code.program import Program
from evallearn.formats.c_code.python_source import Definition
from evallearn.formats.c_code.scope import Scope, names_in, stored_names
from evallearn.formats.c_code.sequences import grouped, member_place, members_of
from evallearn.formats.c_code.text import wrapped
from evallearn.formats.c_code.values import (
    Elements,
    Group,
    Kind,
    Number,
    UntranslatableError,
    Value,
    stored_type,
    typed,
)
from evallearn.formats.weights import comment_lines
from evallearn.native.primitives import local

_RESULT = "the result"  # no variable can have this name


def translate_function(program: Program, definition: Definition, key: Hashable) -> Value:
    """Define a function in `program`, and return its name and the kind of its result."""
    scope = Scope(program, definition, key)
    for function, prologue in program.dialect.prologues.items():
        if program.knowledge.definition(function) is definition:
            scope.lines += prologue
    ends = _Statements(scope).block(definition.body)
    result = program.knowledge.kinds.get((key, _RESULT))
    if result is not None and not ends:
        raise definition.refusal(definition.body[-1], "it may end without returning a value")
    scope.close_block()
    name = program.function_name(definition)
    parameters = (
        program.declaration(scope.kind(x), scope.c_name(x)) for x in definition.parameters
    )
    head = program.declaration(result, f"{name}({', '.join(parameters) or 'void'})")
    code = scope.unshadowed(
        "\n".join([f"static inline {head} {{{scope.lines[0]}", *scope.lines[1:], "}"])
    )
    paragraphs = [" ".join(x.split()) for x in definition.docstring.split("\n\n") if x.strip()]
    comments = [line for paragraph in paragraphs for line in comment_lines(paragraph)]
    lines = [part for line in code.split("\n") for part in wrapped(line)]
    program.define(name, "\n".join([*comments, *lines]))
    return typed(name, result)


class _Statements:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._program = scope, scope.program
        self._code = Expressions(scope, translate_call)

    def block(self, nodes: Sequence[ast.stmt]) -> bool:
        """Write the statements. Return whether control never passes their end."""
        for node in nodes:
            try:
                if self._statement(node):
                    return True
            except UntranslatableError as error:
                raise self._scope.definition.refusal(node, str(error)) from None
        return False

    def _statement(self, node: ast.stmt) -> bool:
        write = self._scope.write
        match node:
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target, _, value) if (
                value
            ):
                self._assignment(target, value)
            case ast.Assign(targets=targets, value=value):
                shared = self._code.repeatable(value)
                if not isinstance(shared.kind, Number):
                    raise UntranslatableError("only a number can be given several names at once")
                shared = shared if shared.known is not None else self._scope.kept("shared", shared)
                for target in targets:
                    self._store(target, shared)
            case ast.AugAssign():
                self._update(node)
            case ast.Pass() | ast.AnnAssign() | ast.Expr(value=ast.Constant()):
                pass
            case ast.Expr(value=value):
                result = self._code.value(value)
                write(f"{result.text};" if result.kind is None else f"(void){result.atom};")
            case ast.If():
                return self._branches(node)
            case ast.For(orelse=[]):
                self._for(node)
            case ast.While(test=test, body=body, orelse=[]):
                condition = self._code.condition(test)
                write(f"while ({condition.text}) {{")
                self._loop_body(body)
                return bool(condition.known) and ast.Break not in map(type, ast.walk(node))
            case ast.Return(value=value):
                self._return(value)
                return True
            case ast.Break() | ast.Continue():
                write("break;" if isinstance(node, ast.Break) else "continue;")
            case ast.Assert(test=test):
                write(f"if (!{self._code.condition(test).atom}) assert(false);")
            case ast.Raise():
                write("assert(false);")
                kind = self._program.knowledge.kinds.get((self._scope.key, _RESULT))
                if isinstance(kind, Number):  # for a build without assertions
                    write("return 0;")
                return isinstance(kind, Number)
            case _:
                raise UntranslatableError("this kind of statement has no form in C")
        return False

    def _return(self, node: ast.expr | None) -> None:
        is_none = isinstance(node, ast.Constant) and node.value is None
        value = Value("", None) if node is None or is_none else self._code.value(node)
        self._program.knowledge.widen((self._scope.key, _RESULT), value.kind)
        if value.kind is None and value.text:
            self._scope.write(f"{value.text};")
        self._scope.write("return;" if value.kind is None else f"return {value.text};")

    def _branches(self, node: ast.If, opening: str = "if") -> bool:
        scope, test = self._scope, self._code.condition(node.test)
        if isinstance(test.known, bool) and opening == "if":
            return self.block(node.body if test.known else node.orelse)
        scope.write(f"{opening} ({test.text}) {{")
        with scope.block():
            ends = self.block(node.body)
        if len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
            return self._branches(node.orelse[0], "} else if") and ends
        if node.orelse:
            scope.write("} else {")
        with scope.block():
            ends &= self.block(node.orelse)
        scope.write("}")
        return ends

    def _for(self, node: ast.For) -> None:
        loop = Loops(self._code, node).loop()
        self._scope.write(f"for ({loop.head}) {{")
        self._loop_body(node.body, node.target, loop.item)

    def _loop_body(
        self, body: Sequence[ast.stmt], target: ast.expr | None = None, item: Item | None = None
    ) -> None:
        self._scope.loop_depth += 1
        with self._scope.block():
            if target and item:
                self._store(target, item)
            elif isinstance(target, ast.Name):
                self._scope.declare_counter(target.id)
            self.block(body)
        self._scope.loop_depth -= 1
        self._scope.write("}")

    def _assignment(self, target: ast.expr, node: ast.expr) -> None:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            is_local = self._code.value(node.func).known is local
            if is_local and isinstance(target, ast.Name):
                self._scope.declare_struct(target.id, self._code.value(node.args[0]).known)
                return
        self._note_growth(target, node)
        if not isinstance(target, ast.Tuple | ast.List):
            self._store(target, self._code.argument(node))
            return
        if isinstance(node, ast.Tuple) and len(node.elts) == len(target.elts):
            # All of the right side is computed first. That matters if it reads an earlier target.
            written = [names_in(each) for each in target.elts]
            is_plain = not any(
                names_in(each) & names
                for at, each in enumerate(node.elts)
                for names in written[:at]
            )
            values = [*map(self._code.argument, node.elts)]
            self._store(
                target, tuple(x if is_plain else self._scope.kept("new_value", x) for x in values)
            )
            return
        value = self._code.value(node)
        is_plain = bool(value.parts) or isinstance(node, ast.Name)
        if not is_plain or names_in(node) & {*stored_names([target])}:
            value = self._scope.kept("both" if len(target.elts) == 2 else "parts", value)
        self._store(target, value)

    def _note_growth(self, target: ast.expr, value: ast.expr) -> None:
        """A variable that a loop multiplies may come to wrap round."""
        if self._scope.loop_depth and isinstance(target, ast.Name):
            products = (x for x in ast.walk(value) if isinstance(getattr(x, "op", 0), ast.Mult))
            if any(target.id in names_in(each) for each in products):
                self._scope.widen(target.id, Number.BITS)

    def _store(self, target: ast.expr, item: Item) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            parts = item if isinstance(item, tuple) else members_of(item)
            if len(parts) != len(target.elts):
                raise UntranslatableError(f"{len(parts)} values go to {len(target.elts)} names")
            for each, part in zip(target.elts, parts, strict=True):
                self._store(each, part)
        elif isinstance(item, tuple):
            numbers = [each for each in item if isinstance(each, Value)]
            if len(numbers) < len(item):
                raise UntranslatableError("give each of the loop's values a name")
            self._store(target, grouped(self._program, numbers))
        elif isinstance(target, ast.Name):
            self._scope.assign(target.id, item)
        else:
            place, stored = self._place(target, item)
            self._scope.write(f"{place} = {stored};")

    def _place(self, target: ast.expr, value: Value) -> tuple[str, str]:
        """The C for a field or a member that is assigned to, and for the value as it is stored."""
        kind: Kind
        if isinstance(target, ast.Attribute):
            owner = self._code.value(target.value)
            self._code.attribute(owner, target.attr)
            assert isinstance(owner.kind, type)
            place = field_place(owner, target.attr)
            kind = replace(self._program.field_kind(owner.kind, target.attr), is_constant=False)
        elif isinstance(target, ast.Subscript):
            row, index = self._code.subscripted(target)
            place, kind = member_place(row, index, self._code.is_checked), row.kind
        else:
            raise UntranslatableError("this kind of assignment has no form in C")
        if isinstance(kind, Group) and kind.is_list and isinstance(target.value, ast.Name):
            number = value.number if kind.members[0] < Number.REAL else Number.REAL
            self._scope.widen(target.value.id, Group((number,) * len(kind.members)))
            return place, value.text
        if not isinstance(kind, Elements) or kind.is_constant:
            raise UntranslatableError("only a local list can be changed")
        is_plain = kind.dtype.name in ("int64", "float64") or not isinstance(value.kind, Number)
        return place, value.text if is_plain else f"({stored_type(kind.dtype)}){value.atom}"

    def _update(self, node: ast.AugAssign) -> None:
        if type(node.op) not in SYMBOLS:
            raise UntranslatableError("this operator has no form in C")
        self._note_growth(node.target, ast.BinOp(node.target, node.op, node.value))
        symbol, old = SYMBOLS[type(node.op)], self._code.repeatable(node.target)
        change = self._code.value(node.value)
        new = self._code.binary(old, symbol, change)
        self._store(node.target, new)
        if new.operator == symbol and self._scope.lines[-1].lstrip() == f"{old.text} = {new.text};":
            self._scope.lines.pop()
            self._scope.write(f"{old.text} {symbol}= {change.text};")
