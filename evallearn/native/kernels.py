"""Kernels: annotated Python functions that are compiled on first use and called by address."""

import ctypes
import functools
import inspect
import sys
import threading
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from evallearn.errors import InputError
from evallearn.native import cache
from evallearn.native.memory import Shape, Table

R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

# A kernel that raises cannot unwind through its compiled callers. It returns 0, and leaves here
# a running count of failures and its own number.
FAULTS = Table("faults", [0, 0])
_fault_words = (ctypes.c_int64 * 2).from_address(FAULTS.values.ctypes.data)
_compile_lock = threading.RLock()


class KernelError(RuntimeError):
    """This package's compiled code raised an exception. A user's raises `InputError` instead."""


def is_built_in(function: Callable[..., Any]) -> bool:
    return (function.__module__ or "").startswith("evallearn.")


class Kernel(Generic[R]):
    """A function with the C calling convention. Calling it from Python releases the GIL.

    `origin` is the function that people would call this code's source, where `function` is only
    a wrapper around it; `narrowed` replaces struct classes in the wrapper's annotations. Code from
    outside this package has its array indices checked, and is never cached. Kernels may call each
    other, and themselves.
    """

    _users_kernels: ClassVar[list["Kernel[Any]"]] = []

    def __init__(
        self,
        function: Callable[..., R],
        origin: Callable[..., Any] | None = None,
        narrowed: Mapping[type, type] | None = None,
    ) -> None:
        self.function = function
        self.origin = origin or function
        self.name = f"{self.origin.__module__}.{self.origin.__name__}"
        if origin is not None:
            self.name += f".{function.__name__}"
        self.is_checked = not is_built_in(self.origin)
        self.number = 0
        if self.is_checked:
            self._users_kernels.append(self)
            self.number = len(self._users_kernels)
        annotations = inspect.get_annotations(function, eval_str=True)
        names = function.__code__.co_varnames[: function.__code__.co_argcount]
        missing = [name for name in names if name not in annotations]
        if missing:
            raise TypeError(f"{self.name}: annotate {', '.join(missing)} to compile it")
        kinds = [annotations[name] for name in names]
        self.parameters = [Shape.of((narrowed or {}).get(kind, kind)) for kind in kinds]
        self.result = Shape.of(annotations.get("return", int))
        self._address = 0
        self.__doc__ = function.__doc__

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
