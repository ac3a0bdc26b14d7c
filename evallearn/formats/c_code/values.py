"""The kinds of value that translated code has, and C expressions of them."""

import enum
from dataclasses import dataclass
from typing import Any

import numpy as np

from evallearn.formats.c_code.text import number_text
from evallearn.native import Struct
from evallearn.native.bits import signed

C_INT_LIMIT = 1 << 31


class UntranslatableError(Exception):
    """Its text says why. The function that is being translated adds the file and the line."""


class Number(enum.IntEnum):
    """Each can hold those before it.

    Compiled Python wraps at 64 bits, where C's signed overflow is undefined. So an integer that
    may be large is BITS, and its arithmetic goes through wrapping functions.
    """

    BOOL = 0
    INT = 1
    BITS = 2
    REAL = 3

    @property
    def c_type(self) -> str:
        return ("bool", "int64_t", "Bits", "double")[self]

    @property
    def storage(self) -> "Number":
        """The number that stands for all those which are stored alike."""
        return Number.REAL if self is Number.REAL else Number.INT


@dataclass(frozen=True)
class Group:
    """A tuple of numbers, or a local list of a fixed length. In C it is a struct."""

    members: tuple[Number, ...]
    is_list: bool = False

    @property
    def is_uniform(self) -> bool:
        return len({each.storage for each in self.members}) == 1


@dataclass(frozen=True)
class Elements:
    """An array: a constant list, a `Table`, or a field of a struct."""

    dtype: np.dtype[Any]
    number: Number
    shape: tuple[int, ...]  # a pointer has the length 0
    is_constant: bool = False
    is_masked: bool = False  # its index wraps round, as a `Table`'s does
    is_ragged: bool = False  # each innermost row begins with its length

    @property
    def c_type(self) -> str:
        return "const " * self.is_constant + stored_type(self.dtype)


@dataclass(frozen=True)
class Sink:
    """The `terms` of one feature."""

    feature: str
    table: str  # the C array of its weights
    shape: tuple[int, ...]
    entry_function: str  # which turns an index for each axis into one
    is_checked: bool


# A struct class stands for a pointer to such a struct. None is the kind of all that has no value
# in C: a module, a function, or the result of a function that returns nothing.
Kind = Number | Group | Elements | Sink | type[Struct] | None


@dataclass(frozen=True)
class Value:
    """A C expression.

    Attributes:
        operator: Its outermost operator, if it has one that may need brackets.
        known: Its Python value, if that is a constant.
        bound: The most that its size can be, if its C type is `int` and not a 64-bit one.
        parts: The members of a tuple that is written out.
    """

    text: str
    kind: Kind
    operator: str = ""
    known: Any = None
    bound: int = 0
    parts: tuple["Value", ...] = ()

    @property
    def number(self) -> Number:
        if not isinstance(self.kind, Number):
            raise UntranslatableError("a number is needed here")
        return self.kind

    @property
    def integer(self) -> "Value":
        if self.number is Number.REAL:
            raise UntranslatableError("a whole number is needed here, and this may be a float")
        return self

    @property
    def atom(self) -> str:
        """Its text, safe beside any operator."""
        return f"({self.text})" if self.operator else self.text


def typed(text: str, kind: Kind, operator: str = "") -> Value:
    """A variable or a result, which is declared with its kind's own C type."""
    return Value(text, kind, operator, bound=int(kind is Number.BOOL))


def literal(number: Any) -> Value:
    number = number.item() if isinstance(number, np.generic) else number
    number = number if isinstance(number, bool | float) else signed(number)
    text, kind = number_text(number), number_of([number])
    bound = max(int(abs(number)), 1) if kind < Number.BITS else 0
    return Value(text, kind, "sign" if text[0] == "-" else "", number, bound)


def number_of(numbers: list[Any]) -> Number:
    """The least kind that holds all these constants."""
    if any(isinstance(each, float) for each in numbers):
        return Number.REAL
    if numbers and all(isinstance(each, bool) for each in numbers):
        return Number.BOOL
    return Number.INT if all(abs(each) < C_INT_LIMIT for each in numbers) else Number.BITS


def stored_type(dtype: np.dtype[Any]) -> str:
    return {"float64": "double", "float32": "float"}.get(dtype.name, f"{dtype.name}_t")


def loaded(place: str, dtype: np.dtype[Any], number: Number) -> Value:
    """What is stored in a field or an element, read as a signed integer or as a double."""
    if dtype.name in ("int64", "float64"):
        return Value(place, number)
    if dtype.itemsize < 4:
        return Value(place, number, bound=1 << 8 * dtype.itemsize)
    return Value(f"({number.c_type}){place}", number)


def storage_of(kind: Kind) -> Kind:
    """The kind without the differences that need no other C function or struct."""
    if isinstance(kind, Group):
        return Group(tuple(each.storage for each in kind.members))
    return kind.storage if isinstance(kind, Number) else kind


def joined(one: Kind, other: Kind) -> Kind:
    """The least kind that holds both."""
    if isinstance(one, Number) and isinstance(other, Number):
        return max(one, other)
    if isinstance(one, Group) and isinstance(other, Group) and storage_of(one) == storage_of(other):
        return Group(tuple(map(max, one.members, other.members)), one.is_list or other.is_list)
    if one != other:
        raise UntranslatableError("it holds values of different types or lengths")
    return one
