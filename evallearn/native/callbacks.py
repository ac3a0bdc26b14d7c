"""Python functions that compiled code calls as it calls any kernel."""

import ctypes
from collections.abc import Callable
from typing import Any

from evallearn.native.faults import FAIL
from evallearn.native.kernels import BoundKernel, kernel
from evallearn.native.memory import Struct, memory_address
from evallearn.native.primitives import call, function_address

_Callback = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)
_FAILED = -(1 << 62)
_fail = FAIL.function


class _Target(Struct):
    address: int
    kernel_number: int


@kernel
def _call_python(first: int, second: int, third: int, target: _Target) -> int:
    result = call(target.address, first, second, third)
    return int(_fail(target.kernel_number, 0, 0, 0, 0)) if result == _FAILED else result


class PythonKernel(BoundKernel):
    """`function` takes three integers, of which any struct is an address, and returns one.

    It must ignore those that its callers do not pass. An exception stops the compiled caller,
    and is raised again in the Python that called that.
    """

    def __init__(self, function: Callable[[int, int, int], int]) -> None:
        self._users_kernels.append(self)
        self._function, self._callback = function, _Callback(self._answer)
        address = function_address(self._callback)
        super().__init__(
            _call_python,
            _Target(address=address, kernel_number=self._users_kernels.index(self) + 1),
        )
        self._error: Any = None
        self.error_for = lambda _: self._error

    def _answer(self, first: int, second: int, third: int) -> int:
        try:
            return self._function(first, second, third)
        except BaseException as error:
            self._error = error
            return _FAILED

    def __call__(self, *arguments: Any) -> int:
        words = [memory_address(x) if isinstance(x, Struct) else x for x in (*arguments, 0, 0)]
        return self._function(*words[:3])
