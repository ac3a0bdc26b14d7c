"""A lock that compiled code can sleep on, without the interpreter."""

import ctypes
import weakref

from evallearn.native.memory import Struct, Table
from evallearn.native.primitives import call, function_address

_python = ctypes.pythonapi
_C_INT = (1 << 32) - 1

# Python's own locks are portable, need no GIL, and may be released by any thread.
_ALLOCATE, _FREE, _ACQUIRE, _RELEASE = range(4)
_FUNCTIONS = Table(
    "locks",
    [
        function_address(getattr(_python, f"PyThread_{verb}_lock"))
        for verb in ("allocate", "free", "acquire", "release")
    ],
)


class Signal(Struct):
    """One thread sends it, and another receives it. It must be received before it is sent again.

    The receiver sees all that the sender wrote before sending, on any processor.
    """

    lock: int  # held while there is nothing to receive

    def send(self) -> None:
        call(_FUNCTIONS[_RELEASE], self.lock)

    def receive(self) -> None:
        """Sleep until it has been sent."""
        call(_FUNCTIONS[_ACQUIRE], self.lock, 1)

    def try_to_receive(self) -> bool:
        return call(_FUNCTIONS[_ACQUIRE], self.lock, 0) & _C_INT != 0


def new_signal() -> Signal:
    """A signal that has not been sent."""
    lock = ctypes.CFUNCTYPE(ctypes.c_void_p)(_FUNCTIONS[_ALLOCATE])()
    if not lock:
        raise MemoryError("cannot allocate a lock")
    ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int)(_FUNCTIONS[_ACQUIRE])(lock, 1)
    signal, free = Signal(lock=lock), ctypes.CFUNCTYPE(None, ctypes.c_void_p)(_FUNCTIONS[_FREE])
    weakref.finalize(signal, free, lock).atexit = False  # a thread may still sleep on it then
    return signal
