"""Python expressions as C."""

import ast
from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from types import ModuleType

from evallearn.formats.c_code.operators import SYMBOLS, binary, compared, logical, truth, unary
from evallearn.formats.c_code.scope import Scope, names_in
from evallearn.formats.c_code.sequences import grouped, length_of, member, members_of
from evallearn.formats.c_code.values import (
    Group,
    Number,
    Sink,
    UntranslatableError,
    Value,
    joined,
    literal,
    loaded,
)

_LONGEST_SPELLED_OUT = 8  # of the sequences after `in`, which become a chain of comparisons
_WAYS_ROUND = {
    ast.Slice: "a slice; loop over a range of indices",
    ast.ListComp: "a list comprehension outside sum, any, all, min or max; write a loop",
    ast.NamedExpr: "an assignment in an expression; give it a line of its own",
}


class Expressions:
    """Translates the expressions of one function. `call` translates a call."""

    def __init__(self, scope: Scope, call: Callable[["Expressions", ast.Call], Value]) -> None:
        self.scope, self.program, self._call = scope, scope.program, call
        self.is_checked = not scope.definition.is_built_in

    def value(self, node: ast.expr) -> Value:
        try:
            return self._value(node)
        except UntranslatableError as error:
            raise self.scope.definition.refusal(node, str(error)) from None

    def _value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(value=bool() | int() | float() as number):
                return self._number(number)
            case ast.Name(id=name):
                return self._name(name)
            case ast.Attribute(value=owner, attr=name):
                return self.attribute(self.value(owner), name)
            case ast.Subscript():
                return member(*self.subscripted(node), self.is_checked)
            case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.Set(elts=parts):
                return grouped(self.program, [*map(self.value, parts)], isinstance(node, ast.List))
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in SYMBOLS:
                return self.binary(self.value(left), SYMBOLS[type(operator)], self.value(right))
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
                return literal(-number)
            case ast.UnaryOp(op=operator, operand=operand):
                inner = self.condition if isinstance(operator, ast.Not) else self.value
                return unary(operator, inner(operand), self.scope.may_wrap)
            case ast.BoolOp():
                return self._either(node)
            case ast.Compare():
                return self._comparison(node)
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                return chosen(self.condition(test), self.value(body), self.value(otherwise))
            case ast.Call():
                return self._call(self, node)
        raise UntranslatableError(f"it has {_WAYS_ROUND.get(type(node), 'no form in C')}")

    def condition(self, node: ast.expr) -> Value:
        """An expression of which only the truth matters."""
        if isinstance(node, ast.BoolOp):
            return logical(SYMBOLS[type(node.op)], [*map(self.condition, node.values)])
        value = self.value(node)
        if not isinstance(value.kind, Number):
            return truth(length_of(value))
        return value if value.operator in ("", "&", "|") else truth(value)

    def repeatable(self, node: ast.expr) -> Value:
        """An expression that the C code will compute more than once."""
        names = names_in(node)
        if any(name in self.scope and isinstance(self.scope.kind(name), Sink) for name in names):
            raise UntranslatableError("a call that adds terms needs a line of its own")
        return self.value(node)

    def argument(self, node: ast.expr) -> Value:
        """An expression that is handed on. C copies a list where Python would share it."""
        value = self.value(node)
        if isinstance(value.kind, Group) and value.kind.is_list and isinstance(node, ast.Name):
            raise UntranslatableError(f"the list {node.id} would have two names; use a tuple")
        return value

    def _number(self, number: float) -> Value:
        value = literal(number)
        is_mask = value.kind is Number.INT and number >= 255 and "f" in f"{number:x}"
        return replace(value, text=f"0x{int(number):X}") if is_mask else value

    def _name(self, name: str) -> Value:
        definition = self.scope.definition
        if name in self.scope:
            return self.scope.read(name)
        if isinstance(known := definition.enclosed.get(name), Real):
            return literal(known)
        for outer in (definition.enclosed, definition.outer):
            if name in outer:
                return self.program.constant(name, outer[name])
        raise UntranslatableError(f"{name} is not defined")

    def attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner.known, ModuleType) and hasattr(owner.known, name):
            return self.program.constant(name, getattr(owner.known, name))
        if not isinstance(owner.kind, type) or name not in owner.kind.fields:
            raise UntranslatableError(f"{name} is no field of a board, and no name in a module")
        if self.program.feature and name in self.program.dialect.missing_fields:
            raise UntranslatableError(f"an exported evaluator is not given the board's {name}")
        kind, place = self.program.field_kind(owner.kind, name), field_place(owner, name)
        return Value(place, kind) if kind.shape else loaded(place, kind.dtype, kind.number)

    def subscripted(self, node: ast.Subscript) -> tuple[Value, Value]:
        """The innermost row that a subscript reaches, and the index in it."""
        row = self.value(node.value)
        length_of(row)  # which refuses a dict before its key is looked at
        *outer, last = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        for index in outer:
            row = member(row, self.value(index), self.is_checked)
        return row, self.value(last)

    def binary(self, left: Value, symbol: str, right: Value) -> Value:
        if symbol == "*" and left.parts and isinstance(left.kind, Group):
            if not isinstance(right.known, int):
                raise UntranslatableError("a local list needs a constant length")
            return grouped(self.program, left.parts * min(right.known, 999), left.kind.is_list)
        return binary(left, symbol, right, self.scope.may_wrap)

    def _either(self, node: ast.BoolOp) -> Value:
        """`and` and `or` give one of their operands, which need not be true or false."""
        values = [*map(self.value, node.values)]
        if all(each.kind is Number.BOOL for each in values):
            return logical(SYMBOLS[type(node.op)], values)
        result = values[-1]
        for each in map(self.repeatable, node.values[-2::-1]):
            branches = (result, each) if isinstance(node.op, ast.And) else (each, result)
            result = chosen(truth(each), *branches)
        return result

    def _comparison(self, node: ast.Compare) -> Value:
        sides, tests = [node.left, *node.comparators], []
        for left, operator, right in zip(sides, node.ops, sides[1:], strict=False):
            if isinstance(operator, ast.Is | ast.IsNot):
                raise UntranslatableError("it has `is`; compare with == or !=")
            if isinstance(operator, ast.In | ast.NotIn):
                test = self._membership(left, right)
                is_negated = isinstance(operator, ast.NotIn)
                tests.append(unary(ast.Not(), test, may_wrap=False) if is_negated else test)
            else:
                read = self.repeatable if node.ops[1:] else self.value
                tests.append(_compared(read(left), SYMBOLS[type(operator)], read(right)))
        return logical("&&", tests)

    def _membership(self, item: ast.expr, sequence: ast.expr) -> Value:
        wanted = self.repeatable(item)
        if not isinstance(sequence, ast.Call):
            whole = self.repeatable(sequence)
            if whole.parts or 0 < (length_of(whole).known or 0) <= _LONGEST_SPELLED_OUT:
                return logical("||", [_compared(wanted, "==", x) for x in members_of(whole)])
        search = f"any(each_one == ({ast.unparse(item)}) for each_one in {ast.unparse(sequence)})"
        return self.value(parsed_at(search, item).value)  # type: ignore[attr-defined]


def parsed_at(code: str, place: ast.AST) -> ast.stmt:
    """A statement that errors will blame on the line of `place`."""
    statement = ast.parse(code).body[0]
    for each in ast.walk(statement):
        ast.copy_location(each, place)
    return statement


def field_place(owner: Value, name: str) -> str:
    return f"{owner.text[1:]}.{name}" if owner.text[0] == "&" else f"{owner.text}->{name}"


def chosen(test: Value, body: Value, otherwise: Value) -> Value:
    """The conditional expression."""
    if isinstance(test.known, bool):
        return body if test.known else otherwise
    first, second = (x.atom if x.operator == "?" else x.text for x in (test, body))
    first = test.atom if test.operator in ("&", "|") else first
    bound = max(body.bound, otherwise.bound) if body.bound and otherwise.bound else 0
    kind = joined(body.kind, otherwise.kind)
    return Value(f"{first} ? {second} : {otherwise.text}", kind, "?", bound=bound)


def _compared(left: Value, symbol: str, right: Value) -> Value:
    if isinstance(left.kind, Number) or symbol not in ("==", "!="):
        return compared(left, symbol, right)
    ours, theirs = members_of(left), members_of(right)
    if len(ours) != len(theirs):
        raise UntranslatableError("it compares tuples of different lengths")
    tests = [_compared(one, symbol, other) for one, other in zip(ours, theirs, strict=True)]
    return logical("&&" if symbol == "==" else "||", tests)
