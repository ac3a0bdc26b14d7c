"""Python compiled to machine code: the only package that knows Numba and LLVM.

Compiled code is ordinary annotated Python over `Struct`s, `Pointer`s and integers. A `@kernel`
is an entry point; the functions and methods that it calls are compiled with it, and most of them
also run as plain Python. Numba is imported only when a kernel is missing from the cache.
"""

from evallearn.native.kernels import Kernel, KernelError, inline, kernel
from evallearn.native.memory import (
    Array,
    Float32,
    Int8,
    Int16,
    Int32,
    Pointer,
    Struct,
    Table,
    UInt8,
    UInt32,
    sized,
)

__all__ = [
    "Array",
    "Float32",
    "Int8",
    "Int16",
    "Int32",
    "Kernel",
    "KernelError",
    "Pointer",
    "Struct",
    "Table",
    "UInt8",
    "UInt32",
    "inline",
    "kernel",
    "sized",
]
