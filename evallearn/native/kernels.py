"""Kernels: annotated Python functions that are compiled on first use and called by address."""

import ctypes
import functools
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from evallearn.errors import InputError
from evallearn.native import cache
from evallearn.native.memory import Shape
from evallearn.native.source import FAULTS, KernelSource

R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

_fault_words = (ctypes.c_int64 * 2).from_address(FAULTS.values.ctypes.data)
_compile_lock = threading.RLock()


class KernelError(RuntimeError):
    """This package's compiled code raised an exception. A user's raises `InputError` instead."""


class Kernel(KernelSource[R]):
    """A function with the C calling convention. Calling it from Python releases the GIL.

    Code from outside this package has its array indices checked, and is never cached. Kernels may
    call each other, and themselves.
    """

    _address = 0

    @property
    def address(self) -> int:
        """Where the machine code lives in this process. The first use loads or compiles it."""
        self.load()
        return self._address

    def load(self) -> None:
        """Load or compile it now, so that no clock is running when that happens."""
        if not self._address:
            with _compile_lock:
                self._address = self._address or self._link()

    def _link(self) -> int:
        from evallearn.native import machine

        if self.is_checked:
            return machine.load(self._compile())
        modules = (self.function.__module__, self.origin.__module__)
        digest = cache.source_digest(modules, machine.target_description())
        code = cache.load(self.name, digest)
        if code is None:
            _announce_compiling()
            code = self._compile()
            cache.store(self.name, digest, code)
        return machine.load(code)

    def _compile(self) -> bytes:
        from evallearn.native.compiler import compile_kernel

        return compile_kernel(self)

    @functools.cached_property
    def _foreign_function(self) -> Any:
        def ctype(shape: Shape) -> Any:
            is_real = not shape.is_address and shape.element == "float64"
            return ctypes.c_double if is_real else ctypes.c_int64

        return ctypes.CFUNCTYPE(ctype(self.result), *map(ctype, self.parameters))(self.address)

    def __call__(self, *arguments: Any) -> R:
        passed = [
            shape.address_of(value) if shape.is_address else value
            for shape, value in zip(self.parameters, arguments, strict=True)
        ]
        faults_before = _fault_words[0]
        result: R = self._foreign_function(*passed)
        if _fault_words[0] != faults_before:
            raise self._failure(_fault_words[1])
        return result

    def _failure(self, number: int) -> Exception:
        origin = self._users_kernels[number - 1].origin if number else self.origin
        code = origin.__code__
        return (InputError if number else KernelError)(
            f"{code.co_filename}, line {code.co_firstlineno}: {origin.__name__} failed in "
            "compiled code, by an exception or an index out of range"
        )


def kernel(function: Callable[..., R]) -> Kernel[R]:
    """Make `function` an entry point of compiled code. Annotate every parameter."""
    return Kernel(function)


def inline(function: F) -> F:
    """Always compile `function` into its callers. One with no loop is inlined without asking."""
    function.__dict__["always_inline"] = True
    return function


@functools.cache
def _announce_compiling() -> None:
    print("Compiling for this machine; later runs start at once...", file=sys.stderr, flush=True)
