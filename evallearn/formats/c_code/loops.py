"""The heads of `for` loops as C."""

import ast
from collections.abc import Callable
from typing import Any, NamedTuple

from evallearn.formats.c_code.expressions import Expressions
from evallearn.formats.c_code.operators import binary, called, compared
from evallearn.formats.c_code.scope import names_in, stored_names
from evallearn.formats.c_code.sequences import length_of, member
from evallearn.formats.c_code.values import Number, UntranslatableError, Value, literal
from evallearn.native import bits

Item = Value | tuple["Item", ...]  # what each turn gives to the loop's target


class Loop(NamedTuple):
    """A C loop's head, and the item of each turn. With no item, the head declares the target."""

    head: str
    item: Item | None


class _Indexed(NamedTuple):
    length: Value
    item: Callable[[Value], Item]


class Loops:
    """Translates the head of one `for` statement. What it needs beforehand, it writes at once."""

    def __init__(self, code: Expressions, node: ast.For) -> None:
        self._code, self._scope, self._node = code, code.scope, node

    def loop(self) -> Loop:
        target, source = self._node.target, self._node.iter
        if self._function(source) is range and isinstance(target, ast.Name):
            return self._counting(target.id, source)
        return self._over(source)

    def _function(self, node: ast.expr) -> Any:
        """The function of a call, unless it is a method."""
        if not isinstance(node, ast.Call) or (node.keywords and ast.unparse(node.func) != "zip"):
            return None
        if isinstance(node.func, ast.Attribute) and self._code.value(node.func.value).kind:
            return None
        return self._code.value(node.func).known

    def _fixed(self, wish: str, node: ast.expr) -> Value:
        """A value that the loop reads at each turn, but that Python computes once."""
        value = self._code.value(node)
        has_call = any(isinstance(each, ast.Call) for each in ast.walk(node))
        is_stable = not has_call and names_in(node).isdisjoint(stored_names([self._node]))
        if value.parts or not (is_stable or value.known is not None):
            return self._scope.kept(wish, value)
        return value

    def _range(self, node: ast.expr) -> tuple[Value, Value, int]:
        assert isinstance(node, ast.Call)
        ends = [
            self._fixed(x, y).integer for x, y in zip(("start", "stop"), node.args, strict=False)
        ]
        step = self._code.value(node.args[2]).known if node.args[2:] else 1
        if not step:
            raise UntranslatableError("the step of a range must be a constant")
        return ends[0] if ends[1:] else literal(0), ends[-1], step

    def _counting(self, target: str, source: ast.expr) -> Loop:
        start, stop, step = self._range(source)
        # Python's variable keeps its last value, and an assignment to it does not steer the loop.
        is_own = not self._scope.is_declared(target) and target not in stored_names(self._node.body)
        is_own = is_own and self._scope.widen(target, Number.INT) is not Number.REAL
        name = self._scope.c_name(target) if is_own else self._scope.new_name(f"next_{target}")
        counter = Value(name, Number.INT)
        test = compared(counter, "<" if step > 0 else ">", stop).text
        advance = {1: f"{name}++", -1: f"{name}--"}.get(step, f"{name} += {step}")
        return Loop(
            f"int64_t {name} = {start.text}; {test}; {advance}", None if is_own else counter
        )

    def _over(self, source: ast.expr) -> Loop:
        function = self._function(source)
        if function is bits.squares and isinstance(source, ast.Call):
            whole, rest = self._code.value(source.args[0]).integer, self._scope.new_name("rest")
            head = f"Bits {rest} = {whole.text}; {rest}; {rest} = without_first({rest})"
            return Loop(head, Value(f"first({rest})", Number.INT))
        if function is enumerate and isinstance(source, ast.Call):
            start = self._code.value(source.args[1]).integer if source.args[1:] else literal(0)
            inner = self._over(source.args[0])
            counter = self._scope.kept("turn", Value(start.text, Number.INT))
            assert inner.item is not None
            return Loop(f"{inner.head}, {counter.text}++", (counter, inner.item))
        indexed, at = self._indexed(source), Value(self._scope.new_name("at"), Number.INT)
        test = compared(at, "<", indexed.length).text
        return Loop(f"int64_t {at.text} = 0; {test}; {at.text}++", indexed.item(at))

    def _indexed(self, source: ast.expr) -> _Indexed:
        function, arguments = self._function(source), getattr(source, "args", [])
        if function is range:
            start, stop, step = self._range(source)
            span = binary(binary(stop, "-", start), "+", literal(step - (1 if step > 0 else -1)))
            return _Indexed(
                binary(span, "//", literal(step)),
                lambda at: binary(start, "+", binary(literal(step), "*", at)),
            )
        if function is reversed:
            inner = self._indexed(arguments[0])
            last = binary(inner.length, "-", literal(1))
            return _Indexed(inner.length, lambda at: inner.item(binary(last, "-", at)))
        if function is zip:
            parts = [*map(self._indexed, arguments)]
            length = parts[0].length
            for each in parts[1:]:
                length = called("smaller", [length, each.length], Number.INT)
            return _Indexed(length, lambda at: tuple(each.item(at) for each in parts))
        whole = self._fixed("items", source)
        return _Indexed(length_of(whole), lambda at: member(whole, at, False))
