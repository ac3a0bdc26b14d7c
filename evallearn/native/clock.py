"""Clocks that compiled code can read without the interpreter."""

import ctypes
import time
from collections.abc import Callable
from typing import Any

from evallearn.native.memory import Struct, Table
from evallearn.native.primitives import call, local

WALL, THREAD_CPU = 0, 1
SECOND = 1_000_000_000
_COARSEST_TICK = 50_000  # nanoseconds; a move may take a tenth of a millisecond


class _Timespec(Struct):
    seconds: int
    nanoseconds: int


def _tick(read: Callable[[], int]) -> int:
    """One step of a clock, measured: Windows claims 100 ns of thread time, and steps by 16 ms."""
    began = read()
    while (later := read()) == began:
        pass
    return later - began


# Where a thread's CPU time is too coarse to time a move, THREAD_CPU reads wall time.
_USES_CPU = any(_tick(time.thread_time_ns) <= _COARSEST_TICK for _ in range(3))


def python_now(clock: int) -> int:
    """Nanoseconds on WALL or THREAD_CPU, read from Python. Use it for differences only."""
    return time.thread_time_ns() if clock == THREAD_CPU and _USES_CPU else time.perf_counter_ns()


def _read_clock(clock: int, timespec: Any) -> int:
    timespec[0], timespec[1] = divmod(python_now(clock), SECOND)
    return 0


_Signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.POINTER(ctypes.c_int64))
_portable_clock = _Signature(_read_clock)


def _clock_binding() -> list[int | None]:
    """The two clocks' identifiers, then the address of a function like `clock_gettime`."""
    try:
        function: Any = ctypes.CDLL(None).clock_gettime
        wall = time.CLOCK_MONOTONIC
        identifiers = [wall, time.CLOCK_THREAD_CPUTIME_ID if _USES_CPU else wall]
    except (AttributeError, OSError, TypeError):
        function, identifiers = _portable_clock, [WALL, THREAD_CPU]
    return [*identifiers, ctypes.cast(function, ctypes.c_void_p).value]


_BINDING = Table("clock", [value or 0 for value in _clock_binding()])


def now(clock: int) -> int:
    """Nanoseconds on WALL or THREAD_CPU, in compiled code."""
    timespec = local(_Timespec)
    call(_BINDING[2], _BINDING[clock], timespec)
    return timespec.seconds * SECOND + timespec.nanoseconds
