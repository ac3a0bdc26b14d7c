"""Operations on raw memory. Most exist only in compiled code; `operations` gives their meaning."""

import ctypes
from typing import Any, TypeVar

from evallearn.native.memory import Pointer, Struct, memory_address

S = TypeVar("S", bound=Struct)
T = TypeVar("T")


def _compiled_only() -> NotImplementedError:
    return NotImplementedError("this operation exists only in compiled code")


def call(address: int, *arguments: Any) -> int:
    """Call the kernel at `address` with integers, structs and pointers."""
    raise _compiled_only()


def function_address(function: Any) -> int:
    """Return the address of a C function that ctypes has found, for `call`."""
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def address_of(target: Any) -> int:
    """The address of a struct or a pointer; 0 for null."""
    raise _compiled_only()


def view(kind: type[S], address: int) -> S:
    """The struct at `address`."""
    raise _compiled_only()


def local(kind: type[S]) -> S:
    """An uninitialised struct that lives until the calling function returns."""
    return kind()


def local_like(struct: S) -> S:
    """Like `local`, of the same class as `struct`; if its indices are checked, so are these."""
    return type(struct)()


def shifted(target: T, byte_count: int) -> T:
    """A struct or pointer of the same type, `byte_count` bytes further on."""
    raise _compiled_only()


def elements_from(elements: Pointer[T], index: int) -> Pointer[T]:
    """The pointer to `elements[index]`."""
    raise _compiled_only()


def word_at(target: Any, byte_offset: int) -> int:
    """The 64-bit integer at a byte offset. It is read afresh: another thread may write it."""
    return ctypes.c_int64.from_address(memory_address(target) + byte_offset).value


def copy_word(destination: Any, source: Any) -> None:
    """Copy eight aligned bytes at once, so that no thread sees a mixture of old and new."""
    raise _compiled_only()


def flat_index(index: int | tuple[int, ...], lengths: Pointer[int], axes: int, checks: int) -> int:
    """An integer as it is, and a tuple as a place in a table of that many axes.

    If it `checks`, a tuple outside the table gives -1.
    """
    raise _compiled_only()


def copy_bytes(destination: Any, source: Any, byte_count: int) -> None:
    ctypes.memmove(memory_address(destination), memory_address(source), byte_count)


def clear_bytes(destination: Any, byte_count: int) -> None:
    raise _compiled_only()


def prefetch(target: Any) -> None:
    """Ask the processor to start loading the memory at `target`."""
    raise _compiled_only()
