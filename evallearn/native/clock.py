"""Clocks that compiled code can read without the interpreter.

`now` and `python_now` read the same clocks of the system, so their readings may be compared.
"""

import ctypes
import sys
import time
from collections.abc import Callable

from evallearn.native.memory import Struct, Table
from evallearn.native.primitives import call, function_address, local

WALL, THREAD_CPU = 0, 1
SECOND = 1_000_000_000
_COARSEST_TICK = 50_000  # nanoseconds; a move may take a tenth of a millisecond

if sys.platform == "win32":
    # A thread's CPU time steps by 16 ms there, so both clocks are the performance counter.

    class _Counter(Struct):
        ticks: int

    _kernel32, _frequency = ctypes.WinDLL("kernel32"), ctypes.c_int64()
    _kernel32.QueryPerformanceFrequency(ctypes.byref(_frequency))
    _BINDING = Table(
        "clock", [_frequency.value, function_address(_kernel32.QueryPerformanceCounter)]
    )

    def python_now(clock: int) -> int:
        """Return the nanoseconds on WALL or THREAD_CPU, in Python."""
        return time.perf_counter_ns()

    def now(clock: int) -> int:
        """Return the nanoseconds on WALL or THREAD_CPU, in compiled code."""
        counter, frequency = local(_Counter), _BINDING[0]
        call(_BINDING[1], counter)
        return counter.ticks // frequency * SECOND + counter.ticks % frequency * SECOND // frequency

else:

    class _Timespec(Struct):
        seconds: int
        nanoseconds: int

    def _tick(read: Callable[[], int]) -> int:
        """Measure one step of a clock, which may be far longer than the system claims."""
        began = read()
        while (later := read()) == began:
            pass
        return later - began

    # Where a thread's CPU time is too coarse to time a move, THREAD_CPU reads wall time.
    _USES_CPU = any(_tick(time.thread_time_ns) <= _COARSEST_TICK for _ in range(3))
    _CLOCKS = (
        time.CLOCK_MONOTONIC,
        time.CLOCK_THREAD_CPUTIME_ID if _USES_CPU else time.CLOCK_MONOTONIC,
    )
    _BINDING = Table("clock", [*_CLOCKS, function_address(ctypes.CDLL(None).clock_gettime)])

    def python_now(clock: int) -> int:
        """Return the nanoseconds on WALL or THREAD_CPU, in Python."""
        return time.clock_gettime_ns(_CLOCKS[clock])  # macOS's `perf_counter` is another clock

    def now(clock: int) -> int:
        """Return the nanoseconds on WALL or THREAD_CPU, in compiled code."""
        timespec = local(_Timespec)
        call(_BINDING[2], _BINDING[clock], timespec)
        return timespec.seconds * SECOND + timespec.nanoseconds
