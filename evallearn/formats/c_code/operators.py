"""Python's operators as C, with the meaning that they have in compiled code."""

import ast
from collections.abc import Sequence

from evallearn.formats.c_code.values import (
    C_INT_LIMIT,
    Number,
    UntranslatableError,
    Value,
    literal,
    typed,
)

SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|",
    ast.BitXor: "^", ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">",
    ast.GtE: ">=", ast.And: "&&", ast.Or: "||",
}  # fmt: skip

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_WRAPPING = {"+": "wrapping_add", "-": "wrapping_subtract", "*": "multiply"}
_FLOORING = {"//": "floor_divide", "%": "floor_modulo"}
_LARGE_FACTOR = 1 << 16  # a product with such a constant is taken for a hash, which may wrap


def called(name: str, arguments: Sequence[Value], number: Number) -> Value:
    return typed(f"{name}({', '.join(each.text for each in arguments)})", number)


def _operand(value: Value, symbol: str, is_left: bool) -> str:
    """It has brackets unless any reader, and `-Wparentheses`, would know the order without."""
    if symbol in ("&&", "||"):
        plain = {*_COMPARISONS, symbol, "!"}
    elif symbol in _COMPARISONS:
        plain = {"+", "-", "*", "/"}
    elif symbol in "+-":
        plain = {"*", "/", *("+-" if is_left else "")}
    else:
        plain = {symbol} if is_left else set()
    return value.text if value.operator in {*plain, "sign"} else value.atom


def infix(left: Value, symbol: str, right: Value, number: Number, bound: int = 0) -> Value:
    text = f"{_operand(left, symbol, True)} {symbol} {_operand(right, symbol, False)}"
    return Value(text, number, symbol, bound=bound)


def cast(value: Value, number: Number) -> Value:
    return Value(f"({number.c_type}){value.atom}", number)


def binary(left: Value, symbol: str, right: Value, may_wrap: bool = True) -> Value:
    """Without `may_wrap`, the code is known to stay within 64 bits."""
    number = max(left.number, right.number, Number.INT)
    if symbol == "/":
        return infix(
            left if number is Number.REAL else cast(left, Number.REAL), "/", right, Number.REAL
        )
    if symbol == "**":
        if right.number is Number.REAL:
            return called("pow", [left, right], number)
        is_real = number is Number.REAL
        return called("real_power" if is_real else "power", [left, right], max(number, Number.BITS))
    if symbol in _FLOORING:
        if number is Number.REAL:
            raise UntranslatableError(f"{symbol} is for whole numbers; use math.floor")
        number = max(right.number, Number.INT) if symbol == "%" else number
        return called(_FLOORING[symbol], [left, right], number)
    if symbol not in _WRAPPING:
        return _bitwise(left.integer, symbol, right.integer)
    if symbol == "*" and any(abs(each.known or 0) >= _LARGE_FACTOR for each in (left, right)):
        number = max(number, Number.BITS)
    if number is Number.BITS and may_wrap:
        return called(_WRAPPING[symbol], [left, right], number)
    bound = left.bound * right.bound if symbol == "*" else left.bound + right.bound
    bound *= bool(left.bound and right.bound)
    if bound >= C_INT_LIMIT:
        left, bound = cast(left, Number.INT), 0
    return infix(left, symbol, right, number, bound)


def _bitwise(left: Value, symbol: str, right: Value) -> Value:
    if symbol == "<<":
        return called("shift_left", [left, right], Number.BITS)
    if symbol == ">>":
        number = max(left.number, Number.INT)
        return infix(cast(left, number) if left.bound else left, symbol, right, number)
    number, bound = max(left.number, right.number), 2 * max(left.bound, right.bound)
    if symbol == "&" and any(x.bound and (x.known or -1) > 0 for x in (left, right)):
        number = min(number, Number.INT)
    return infix(left, symbol, right, number, bound if left.bound and right.bound else 0)


def unary(operator: ast.unaryop, value: Value, may_wrap: bool) -> Value:
    if isinstance(operator, ast.Invert) and value.integer.number is not Number.BOOL:
        if value.bound == 1:  # it may be a C bool, of which compilers distrust ~
            return binary(literal(-1), "-", value)
        return Value(f"~{value.atom}", value.kind, bound=value.bound + bool(value.bound))
    if isinstance(operator, ast.Not | ast.Invert):
        if value.number is not Number.BOOL:
            return compared(value, "==", Value("0", Number.INT))
        return typed(f"!{value.atom}", Number.BOOL, "!")
    if isinstance(operator, ast.UAdd):
        return value
    if value.number is Number.BITS and may_wrap:
        return typed(f"wrapping_subtract(0, {value.text})", Number.BITS)
    return Value(f"-{value.atom}", max(value.number, Number.INT), "sign", bound=value.bound)


def compared(left: Value, symbol: str, right: Value) -> Value:
    if not isinstance(left.kind, Number) or not isinstance(right.kind, Number):
        raise UntranslatableError("only numbers can be compared so")
    return infix(left, symbol, right, Number.BOOL, 1)


def truth(value: Value) -> Value:
    """Whether a number is not zero."""
    return value if value.number is Number.BOOL else compared(value, "!=", Value("0", Number.INT))


def logical(symbol: str, values: Sequence[Value]) -> Value:
    """The values, joined by && or ||."""
    result = truth(values[0])
    for each in values[1:]:
        result = infix(result, symbol, truth(each), Number.BOOL, 1)
    return result
