"""Sets of squares as signed 64-bit integers. Compiled, each function is an instruction or two.

Python's `>>` drags the sign bit, and its `<<` and `*` grow past 64 bits: use the named forms.
"""

from collections.abc import Iterator

_ALL = (1 << 64) - 1
_SIGN = 1 << 63


def signed(value: int) -> int:
    """The low 64 bits of `value`, as compiled code holds them."""
    return ((int(value) + _SIGN) & _ALL) - _SIGN


def count(bits: int) -> int:
    """How many bits are set."""
    return (int(bits) & _ALL).bit_count()


def first(bits: int) -> int:
    """The index of the lowest set bit; 64 if there is none."""
    return count((bits & -bits) - 1)


def last(bits: int) -> int:
    """The index of the highest set bit; -1 if there is none."""
    return (int(bits) & _ALL).bit_length() - 1


def squares(bits: int) -> Iterator[int]:
    """The index of each set bit, lowest first."""
    bits = int(bits) & _ALL
    while bits:
        yield first(bits)
        bits &= bits - 1


def shift_left(bits: int, distance: int) -> int:
    return signed(int(bits) << (distance & 63))


def shift_right(bits: int, distance: int) -> int:
    """Shift in zeros from the top."""
    return signed((int(bits) & _ALL) >> (distance & 63))


def multiply(left: int, right: int) -> int:
    """The product, wrapped to 64 bits."""
    return signed(int(left) * int(right))


def reverse_bytes(bits: int) -> int:
    return signed(int.from_bytes((int(bits) & _ALL).to_bytes(8, "little"), "big"))


def reverse_bits(bits: int) -> int:
    return signed(int(f"{int(bits) & _ALL:064b}"[::-1], 2))


def divide(numerator: int, denominator: int) -> int:
    """The quotient rounded toward zero, so that it treats both players alike."""
    quotient = abs(numerator) // abs(denominator)
    return quotient if (numerator < 0) == (denominator < 0) else -quotient


def bit(index: int) -> int:
    """The set of one square."""
    return shift_left(1, index)


def contains(bits: int, index: int) -> int:
    """1 if the square is in the set, else 0."""
    return shift_right(bits, index) & 1


def several(bits: int) -> bool:
    """Whether more than one bit is set."""
    return signed(bits & (bits - 1)) != 0
