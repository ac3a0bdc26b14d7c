"""Kernels: annotated Python functions that are compiled on first use and called by address."""

import ctypes
import functools
import hashlib
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from evallearn.errors import InputError
from evallearn.native import cache
from evallearn.native.faults import (
    ABANDONED,
    INTERRUPTED,
    NO_FAULT,
    REASONS,
    UNKNOWN,
    AbandonedError,
    ThreadState,
    this_thread,
)
from evallearn.native.memory import Shape, Struct, memory_address
from evallearn.native.source import KernelSource

R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

_compile_lock = threading.RLock()


class KernelError(RuntimeError):
    """This package's compiled code raised an exception. A user's raises `InputError` instead."""


@dataclass(frozen=True)
class Fault:
    """What is known of a user's kernel that failed."""

    summary: str  # with the kernel's file, line and name
    subject: Any  # a copy of the struct that it took first, or None
    integers: tuple[int, int]  # its second and third arguments, where they are integers


def _plain_error(fault: Fault) -> Exception:
    return InputError(fault.summary)


class Kernel(KernelSource[R]):
    """A function with the C calling convention. Calling it from Python releases the GIL.

    Code from outside this package has its array indices checked and its loops watched, and is
    never cached. Kernels may call each other, and themselves.
    """

    _entries = 0, 0
    error_for: Callable[[Fault], Exception] = staticmethod(_plain_error)  # may be set, to say more

    @property
    def address(self) -> int:
        """Where the machine code lives in this process. The first use loads or compiles it."""
        self.load()
        return self._entries[0]

    @property
    def guarded_address(self) -> int:
        """The address for `faults.attempt`, to which a fault comes back."""
        self.load()
        return self._entries[1]

    def load(self) -> None:
        """Load or compile it now, so that no clock is running when that happens."""
        if not self._entries[0]:
            with _compile_lock:
                self._entries = self._entries if self._entries[0] else self._link()

    def _link(self) -> tuple[int, int]:
        from evallearn.native import machine

        if self.is_checked:
            return machine.load(self._compile())
        digest = cache.source_digest(self._modules(), machine.target_description())
        code = cache.load(self.name, digest)
        if code is None:
            _announce_compiling()
            code = self._compile()
            cache.store(self.name, digest, code)
        return machine.load(code)

    def _modules(self) -> list[str]:
        return [self.function.__module__, self.origin.__module__]

    def _compile(self) -> bytes:
        from evallearn.native.compiler import compile_kernel

        return compile_kernel(self)

    @functools.cached_property
    def _foreign_function(self) -> Any:
        def ctype(shape: Shape) -> Any:
            is_real = not shape.is_address and shape.element == "float64"
            return ctypes.c_double if is_real else ctypes.c_int64

        self.load()
        parameters = ctypes.c_int64, *map(ctype, self.parameters)
        return ctypes.CFUNCTYPE(ctype(self.result), *parameters)(self._entries[1])

    def __call__(self, *arguments: Any) -> R:
        passed = [
            shape.address_of(value) if shape.is_address else value
            for shape, value in zip(self.parameters, arguments, strict=True)
        ]
        result: R = self._foreign_function(this_thread.address, *passed)
        if this_thread.cause.value:
            raise self._failure(this_thread.state)
        return result

    def _failure(self, state: ThreadState) -> BaseException:
        cause, what = state.cause, REASONS[state.reason]
        state.cause, state.reason = NO_FAULT, UNKNOWN
        if cause == INTERRUPTED:
            signal.raise_signal(signal.SIGINT)  # compiled code took it from Python's handler
            return KeyboardInterrupt()
        if cause == ABANDONED:
            return AbandonedError()
        culprit: Any = self._users_kernels[state.kernel_number - 1] if state.kernel_number else self
        code = culprit.origin.__code__
        summary = (
            f"{code.co_filename}, line {code.co_firstlineno}: {culprit.origin.__name__} {what}"
        )
        if not state.kernel_number:
            return KernelError(summary)
        kind = culprit.subject_type
        copied = state.to_row()[None, ThreadState.fields["subject"].offset :].copy()
        subject = kind and kind.in_row(copied, 0)
        error: Exception = culprit.error_for(
            Fault(summary, subject, (state.second_argument, state.third_argument))
        )
        return error


class BoundKernel(Kernel[int]):
    """A kernel whose last argument is fixed. Making one needs no Numba."""

    def __init__(self, kernel: Kernel[int], last: Struct) -> None:
        super().__init__(kernel.function)
        self._kernel, self._last = kernel, last

    def _link(self) -> tuple[int, int]:
        from evallearn.native import machine

        others, last = len(self.parameters) - 1, memory_address(self._last)
        return machine.load(machine.forwarding_code(self._kernel.address, others, last))

    def __call__(self, *arguments: Any) -> int:
        return self._kernel(*arguments, self._last)


class KernelSum(Kernel[int]):
    """Kernels of `(subject, words, null)` compiled as one, which adds up their results.

    Each is handed the words from its offset on. Either all are this package's, or all are users'.
    """

    def __init__(self, parts: Sequence[Kernel[int]], offsets: Sequence[int]) -> None:
        super().__init__(parts[0].function)
        self._parts, self._offsets, self.is_checked = parts, offsets, parts[0].is_checked
        recipe = repr([(part.name, offset) for part, offset in zip(parts, offsets, strict=True)])
        self.name = f"evallearn.sum_{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"

    def _modules(self) -> list[str]:
        return [module for part in self._parts for module in part._modules()]

    def _compile(self) -> bytes:
        from evallearn.native.compiler import compile_sum

        return compile_sum(self._parts, self._offsets)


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
