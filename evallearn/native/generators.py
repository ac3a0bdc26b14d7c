"""Turns `sum`, `any`, `all`, `min` and `max` over a generator expression into a plain loop.

It works on Numba's intermediate form, since a function from a prompt has no source to rewrite.
"""

import builtins
import functools
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import ir
from numba.core.inline_closurecall import InlineClosureCallPass, inline_closure_call
from numba.core.ir_utils import build_definitions, find_topo_order, get_definition, guard

_FIRST_VALUES = {sum: 0, any: False, all: True, min: (1 << 63) - 1, max: -(1 << 63) + 1}


@contextmanager
def generators_inlined() -> Iterator[None]:
    """Within this, Numba's pass over closures takes generators too, however deeply they nest."""
    usual = InlineClosureCallPass.run

    def run(inliner: Any) -> Any:
        _drop_shortcuts(inliner.func_ir)
        while _inline_one(inliner.func_ir):
            inliner.func_ir._definitions = build_definitions(inliner.func_ir.blocks)
            _drop_shortcuts(inliner.func_ir)
        return usual(inliner)

    InlineClosureCallPass.run = run
    try:
        yield
    finally:
        InlineClosureCallPass.run = usual


def _drop_shortcuts(function_ir: Any) -> None:
    """Leave only the plain call, where Python has compiled a shortcut beside it.

    From 3.14, `any(generator)` means "if `any` is the built-in, loop here; or else call it". The
    call is right in either case, and is what every version has.
    """
    for block in function_ir.blocks.values():
        ending = block.terminator
        if isinstance(ending, ir.Branch) and guard(_tests_for_built_in, function_ir, ending.cond):
            block.body[-1] = ir.Jump(ending.falsebr, ending.loc)
    # This drops what is now unreachable. Numba infers types in the order of the blocks, and fails
    # on a list comprehension whose loop comes before its empty list, as it can after inlining.
    blocks = function_ir.blocks
    function_ir.blocks = {label: blocks[label] for label in find_topo_order(blocks)}
    function_ir._definitions = build_definitions(function_ir.blocks)


def _tests_for_built_in(function_ir: Any, condition: Any) -> bool:
    """Whether a condition reads `bool(any is any)`, with any one name on both sides."""
    truth = get_definition(function_ir, condition)
    if getattr(truth, "op", None) != "call" or len(truth.args) != 1:
        return False
    test = get_definition(function_ir, truth.args[0])
    if getattr(test, "op", None) != "binop" or test.fn is not operator.is_:
        return False
    named, built_in = (get_definition(function_ir, side) for side in (test.lhs, test.rhs))
    is_built_in = isinstance(built_in, ir.Global) and built_in.name in vars(builtins)
    return is_built_in and getattr(named, "name", None) == built_in.name


def _inline_one(function_ir: Any) -> bool:
    for block in function_ir.blocks.values():
        for place, step in enumerate(block.body):
            callee = _callee(function_ir, step)
            if getattr(callee, "op", None) != "make_function" or callee.code.co_name != "<genexpr>":
                continue
            reducer = _take_reducer(function_ir, step.target)
            if reducer is not None:
                names = function_ir.func_id.func.__globals__
                rewrite = functools.partial(_reduce_yields, reducer)
                inline_closure_call(
                    function_ir, names, block, place, callee, callee_validator=rewrite
                )
                _forget(function_ir, callee)
                return True
    return False


def _forget(function_ir: Any, expression: Any) -> None:
    for block in function_ir.blocks.values():
        block.body = [step for step in block.body if getattr(step, "value", None) is not expression]


def _callee(function_ir: Any, step: Any) -> Any:
    if isinstance(step, ir.Assign) and getattr(step.value, "op", None) == "call":
        return guard(get_definition, function_ir, step.value.func)
    return None


def _take_reducer(function_ir: Any, generator: Any) -> Any:
    """The built-in that is called on `generator`. That call goes: the loop will do its work."""
    for block in function_ir.blocks.values():
        for step in block.body:
            callee = _callee(function_ir, step)
            if not isinstance(callee, ir.Global) or not any(
                callee.value is x for x in _FIRST_VALUES
            ):
                continue
            names = [each.name for each in step.value.args]
            if names[:1] != [generator.name] or step.value.kws:
                continue
            if len(names) == 1:
                step.value = generator
                return callee.value
            if callee.value is sum:
                step.value = ir.Expr.binop(operator.add, step.value.args[1], generator, step.loc)
                return sum
    return None


def _reduce_yields(reducer: Any, generator_ir: Any) -> None:
    """Make a generator's body return what `reducer` would make of the values that it yields."""
    blocks = generator_ir.blocks
    entry = blocks[min(blocks)]
    scope, place = entry.scope, entry.loc
    result, seen = scope.redefine("$reduced", place), scope.redefine("$seen", place)

    def assign(target: Any, value: Any) -> Any:
        return ir.Assign(ir.Const(value, place) if isinstance(value, int) else value, target, place)

    def new_block(*body: Any) -> int:
        label: int = max(blocks) + 1
        blocks[label] = ir.Block(scope, place)
        blocks[label].body = list(body)
        return label

    def leave(*steps: Any) -> int:
        returned = scope.make_temp(place)
        cast = assign(returned, ir.Expr.cast(result, place))
        return new_block(*steps, cast, ir.Return(returned, place))

    def call(function: Any, target: Any, *arguments: Any) -> list[Any]:
        name = scope.make_temp(place)
        named = assign(name, ir.Global(function.__name__, function, place))
        return [named, assign(target, ir.Expr.call(name, list(arguments), (), place))]

    def take(value: Any, onward: int) -> list[Any]:
        if reducer is sum:
            added = ir.Expr.binop(operator.add, result, value, place)
            return [assign(result, added), ir.Jump(onward, place)]
        if reducer in (min, max):
            return [
                *call(reducer, result, result, value),
                assign(seen, True),
                ir.Jump(onward, place),
            ]
        truth, settled = scope.make_temp(place), leave(assign(result, reducer is any))
        ways = (settled, onward) if reducer is any else (onward, settled)
        return [*call(bool, truth, value), ir.Branch(truth, *ways, place)]

    for block in list(blocks.values()):
        if isinstance(block.terminator, ir.Return):
            ending = ir.Jump(leave(), place)
            if reducer in (min, max):
                empty = new_block(ir.StaticRaise(ValueError, (), place))
                ending = ir.Branch(seen, ending.target, empty, place)
            block.body[-1] = ending
        for index, step in enumerate(block.body):
            if isinstance(step, ir.Assign) and isinstance(step.value, ir.Yield):
                onward = new_block(assign(step.target, 0), *block.body[index + 1 :])
                block.body[index:] = take(step.value.value, onward)
                break
    entry.body[:0] = [assign(result, _FIRST_VALUES[reducer]), assign(seen, False)]
