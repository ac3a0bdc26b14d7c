"""Calls as C: of Python's own functions, of `terms.add`, and of functions to be translated."""

import ast
import functools
import inspect
import math
from collections.abc import Sequence
from dataclasses import replace
from types import FunctionType
from typing import Any

import numpy as np

from evallearn.features.form import packed_product
from evallearn.features.terms import Terms
from evallearn.formats.c_code.expressions import Expressions, parsed_at
from evallearn.formats.c_code.operators import binary, called, cast, truth
from evallearn.formats.c_code.program import Program
from evallearn.formats.c_code.scope import names_in, stored_names
from evallearn.formats.c_code.sequences import LONGEST_GROUP, grouped, length_of, members_of
from evallearn.formats.c_code.values import Group, Number, Sink, UntranslatableError, Value, literal
from evallearn.native import Kernel, bits

MATH_FUNCTIONS = (
    "sqrt", "exp", "log", "log2", "log10", "log1p", "expm1", "pow", "sin", "cos", "tan", "tanh",
    "atan", "atan2", "hypot", "erf", "fabs",
)  # fmt: skip

# The functions that compile to an instruction or two. Each has a helper of the same name.
_BIT_FUNCTIONS: dict[Any, Number] = {
    bits.count: Number.INT, bits.first: Number.INT, bits.last: Number.INT, bits.divide: Number.BITS,
    bits.shift_left: Number.BITS, bits.shift_right: Number.BITS, bits.multiply: Number.BITS,
    bits.reverse_bytes: Number.BITS, bits.reverse_bits: Number.BITS,
}  # fmt: skip
_ROUNDINGS: dict[Any, str] = {
    round: "round_to_even",
    math.floor: "round_down",
    math.ceil: "round_up",
}
# How a function starts, takes each item and ends, when it is given a sequence or a generator.
_FOLDS: dict[Any, tuple[str, str, str]] = {
    sum: ("the_sum = 0", "the_sum += {}", "return the_sum"),
    any: ("pass", "if {}: return True", "return False"),
    all: ("pass", "if not ({}): return False", "return True"),
    **{
        fold: (
            "the_best, has_best = 0, False",
            f"the_item = {{}}; the_best = {name}(the_best, the_item) if has_best else the_item; "
            "has_best = True",
            "assert has_best; return the_best",
        )
        for name, fold in (("min", min), ("max", max))
    },
}


def translate_call(code: Expressions, node: ast.Call) -> Value:
    given = []
    if isinstance(node.func, ast.Attribute):
        owner, name = code.value(node.func.value), node.func.attr
        if isinstance(owner.kind, Sink) and name == "add":
            return add_term(code.program, *_bound(code, node, Terms.add, [owner]))
        if isinstance(owner.kind, type):
            function, given = getattr(owner.kind, name, None), [owner]
        elif owner.kind is not None:
            raise UntranslatableError(f"it calls the method {name}; write a loop")
        else:
            function = code.attribute(owner, name).known
    else:
        function = code.value(node.func).known
    function = function.function if isinstance(function, Kernel) else function
    function = getattr(function, "py_func", function)  # under Numba's own decorator
    if isinstance(function, FunctionType) and function.__module__ != "numpy":
        return _function_call(code.program, function, _bound(code, node, function, given))
    if function is np.zeros:
        return _zeros(code, node)
    if function in _FOLDS and not node.keywords and (len(node.args) == 1 or function is sum):
        total = _folded(code, node, function)
        return code.binary(code.value(node.args[1]), "+", total) if node.args[1:] else total
    if function is isinstance and ast.unparse(node.args[1]) == "float":
        return literal(code.value(node.args[0]).kind is Number.REAL)
    result = None if node.keywords else _built_in(code, function, [*map(code.value, node.args)])
    if result is None:
        raise UntranslatableError(f"this call of {ast.unparse(node.func)} has no form in C")
    return result


def _bound(code: Expressions, node: ast.Call, function: Any, given: list[Value]) -> list[Value]:
    """The arguments in the order of the function's parameters, with the defaults."""
    named = {each.arg or "": code.argument(each.value) for each in node.keywords}
    try:
        bound = inspect.signature(function).bind(*given, *map(code.argument, node.args), **named)
    except TypeError as error:
        raise UntranslatableError(str(error)) from None
    bound.apply_defaults()
    return [
        each if isinstance(each, Value)
        else literal(each) if isinstance(each, int | float)
        else code.program.constant(name, each)
        for name, each in bound.arguments.items()
    ]  # fmt: skip


def _function_call(program: Program, function: FunctionType, arguments: list[Value]) -> Value:
    if function is bits.signed:
        return arguments[0].integer
    if function in _BIT_FUNCTIONS:
        is_small = function is bits.shift_right and (arguments[1].known or 0) > 32
        number = Number.INT if is_small else _BIT_FUNCTIONS[function]
        return called(function.__name__, [each.integer for each in arguments], number)
    if function is bits.squares or function.__module__ == "evallearn.native.primitives":
        raise UntranslatableError(f"{function.__name__} has no form in C here")
    return program.call(function, arguments)


def add_term(program: Program, terms: Value, index: Value, value: Value) -> Value:
    """`terms.add(index, value)`."""
    sink = terms.kind
    assert isinstance(sink, Sink)
    indices, lengths = [index], [math.prod(sink.shape)]
    if not isinstance(index.kind, Number):
        indices, lengths = list(members_of(index)), list(sink.shape)
        if len(indices) != len(lengths):
            raise UntranslatableError(f"{sink.feature} has {len(lengths)} axes")
    for axis, (each, length) in enumerate(zip(indices, lengths, strict=True)):
        if sink.is_checked and (each.integer.known is None or not 0 <= each.known < length):
            indices[axis] = called("checked", [each, literal(length)], Number.INT)
    entry = called(sink.entry_function, indices, Number.INT) if indices[1:] else indices[0]
    weight = Value(f"{sink.table}[{entry.integer.text}]", Number.INT)
    is_real = value.number is Number.REAL
    if is_real:
        product = program.call(
            packed_product, [Value("weight", Number.INT), Value("times", value.kind)]
        )
        head = "static inline void add_real(Terms *terms, int64_t weight, double times)"
        program.define("add_real", f"{head} {{\n    terms->total += {product.text};\n}}")
    return Value(f"add{'_real' * is_real}({terms.text}, {weight.text}, {value.text})", None)


def _built_in(code: Expressions, function: Any, values: Sequence[Value]) -> Value | None:
    name = getattr(function, "__name__", "")
    if name in MATH_FUNCTIONS and function is getattr(math, name):
        if len(values) != 1 + (name in ("pow", "atan2", "hypot")):
            return None
        return called(name, values, max(Number.REAL, *(x.number for x in values)))
    if function in (min, max) and values:
        return functools.reduce(functools.partial(_extreme, function is min), values)
    if function is divmod and len(values) == 2:
        return grouped(code.program, [binary(values[0], x, values[1]) for x in ("//", "%")])
    if len(values) != 1:
        return None
    value = values[0]
    if function is len:
        return length_of(value)
    is_real = value.kind is Number.REAL
    if function is abs:
        helper = "real_absolute" if is_real else "absolute"
        return called(helper, values, max(value.number, Number.INT))
    if function in _ROUNDINGS and is_real:
        return called(_ROUNDINGS[function], values, Number.INT)
    if function in (int, math.trunc, np.int64, *_ROUNDINGS):
        number = max(value.number, Number.INT)
        return cast(value, Number.INT) if is_real else replace(value, kind=number)
    if function in (float, np.float64):
        return value if is_real else cast(value.integer, Number.REAL)
    return truth(value) if function is bool else None


def _extreme(is_least: bool, one: Value, other: Value) -> Value:
    number = max(one.number, other.number)
    name = "real_" * (number is Number.REAL) + ("smaller" if is_least else "larger")
    return called(name, [one, other], max(number, Number.INT))


def _zeros(code: Expressions, node: ast.Call) -> Value:
    size, *rest = [*node.args, *(each.value for each in node.keywords)]
    length, dtype = code.value(size).known, code.value(rest[0]).known if rest else float
    if not isinstance(length, int) or dtype not in (int, float, np.int64, np.float64):
        raise UntranslatableError("a local array has one constant length, and int64 or float64")
    zeros = [literal(dtype(0))] * min(length, LONGEST_GROUP + 1)
    return grouped(code.program, zeros, is_list=True)


def _folded(code: Expressions, node: ast.Call, fold: Any) -> Value:
    """`sum`, `any`, `all`, `min` or `max` of a sequence, as a call of a function with a loop."""
    source, (start, step, end) = node.args[0], _FOLDS[fold]
    item, heads = "each_one", [f"for each_one in {ast.unparse(source)}:"]
    own = set(stored_names([source]))
    if isinstance(source, ast.GeneratorExp | ast.ListComp):
        own -= names_in(source.generators[0].iter)  # its first sequence is read outside
        item, heads = ast.unparse(source.elt), []
        for loop in source.generators:
            heads.append(f"for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}:")
            heads += [f"if {ast.unparse(test)}:" for test in loop.ifs]
    lines = [" " * depth + line for depth, line in enumerate([*heads, step.format(item)], 1)]
    function = parsed_at("\n".join(["def fold():", f" {start}", *lines, f" {end}"]), node)
    assert isinstance(function, ast.FunctionDef)
    read = dict.fromkeys(each.id for each in ast.walk(source) if isinstance(each, ast.Name))
    names = tuple(name for name in read if name in code.scope and name not in own)
    outer, key = code.scope.definition, (code.scope.definition, ast.dump(node), node.lineno)
    definition = code.program.knowledge.definitions.setdefault(
        key,
        replace(
            outer, name=f"{outer.name.replace('.', '_')}_{fold.__name__}", parameters=names,
            body=tuple(function.body), docstring="",
        ),
    )  # fmt: skip
    arguments = [code.scope.read(name) for name in names]
    # The function only reads a list, so its copy can be a tuple.
    return code.program.call(
        definition,
        [
            replace(x, kind=Group(x.kind.members)) if isinstance(x.kind, Group) else x
            for x in arguments
        ],
    )
