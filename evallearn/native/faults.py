"""How compiled code stops when it fails, runs too long, or is no longer wanted.

It notes the cause in its thread's `ThreadState`, and jumps straight back to the Python caller.
"""

import ctypes
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from evallearn.native.clock import SECOND, THREAD_CPU, now
from evallearn.native.memory import Array, Struct, Table, UInt8, memory_address, sized
from evallearn.native.primitives import call, copy_bytes, function_address, view, word_at
from evallearn.native.source import LARGEST_SUBJECT, KernelSource

LONGEST_LOOP = 2  # CPU seconds in one call of a user's function

NO_FAULT, RAISED, INTERRUPTED, ABANDONED = range(4)
UNKNOWN, ENDLESS, OVERFLOW = range(3)
REASONS = (
    "failed in compiled code, by an exception, or an index or a value out of range",
    f"was still running after {LONGEST_LOOP} seconds",
    "has values too large for its weights: the score could overflow. Scale the feature down",
)

_LISTENING_INTERVAL = SECOND // 20
_C_INT = (1 << 32) - 1


class ThreadState(Struct):
    jump_buffer: int  # of the innermost call from Python; `guards` relies on its being first
    cause: int
    reason: int  # why it raised, where that is known
    kernel_number: int
    second_argument: int
    third_argument: int
    stop_address: int
    listened: int  # when it last asked about Ctrl-C
    is_main: int
    subject: Array[UInt8] = sized(LARGEST_SUBJECT)  # a copy of the kernel's first argument


_STATE_SIZE = ThreadState.itemsize

_python = ctypes.pythonapi
_libc = ctypes.CDLL("msvcrt" if os.name == "nt" else None)
SETJMP_SYMBOL, SETJMP_ADDRESS = "evallearn.setjmp", function_address(_libc._setjmp)

# Python's own thread-local storage is portable, and is read without the GIL.
_KEY = ctypes.c_void_p(
    ctypes.CFUNCTYPE(ctypes.c_void_p)(function_address(_python.PyThread_tss_alloc))()
)
_python.PyThread_tss_create(_KEY)

_THREAD_KEY, _GET_LOCAL, _LONGJMP, _TAKE_GIL, _RELEASE_GIL, _HEARD_CTRL_C = range(6)
_RUNTIME = Table(
    "faults.runtime",
    [
        _KEY.value or 0,
        function_address(_python.PyThread_tss_get),
        function_address(_libc.longjmp if os.name == "nt" else _libc._longjmp),
        function_address(_python.PyGILState_Ensure),
        function_address(_python.PyGILState_Release),
        function_address(_python.PyOS_InterruptOccurred),
    ],
)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.state = ThreadState(is_main=threading.current_thread() is threading.main_thread())
        self.address = memory_address(self.state)
        self.cause = ctypes.c_int64.from_address(self.address + ThreadState.fields["cause"].offset)
        _python.PyThread_tss_set(_KEY, ctypes.c_void_p(self.address))


this_thread = _PerThread()


class AbandonedError(Exception):
    """A user's code was stopped in mid-loop, because its result is no longer wanted."""


@contextmanager
def abandoned_on(stop: Struct) -> Iterator[None]:
    """Within this, a long loop in a user's code raises `AbandonedError` once `stop` is raised."""
    state = this_thread.state
    outer, state.stop_address = state.stop_address, memory_address(stop)
    try:
        yield
    finally:
        state.stop_address = outer


def _state() -> ThreadState:
    return view(ThreadState, call(_RUNTIME[_GET_LOCAL], _RUNTIME[_THREAD_KEY]))


def note_reason(reason: int) -> None:
    """In compiled code that is about to raise, say which of REASONS applies."""
    _state().reason = reason


def _leave(state: ThreadState, cause: int) -> int:
    state.cause = cause
    return call(_RUNTIME[_LONGJMP], state.jump_buffer, 1)


def _fail(number: int, subject: int, size: int, second: int, third: int) -> int:
    """Called when a kernel raises, with its number and its arguments. It does not return."""
    state = _state()
    state.kernel_number, state.second_argument, state.third_argument = number, second, third
    copy_bytes(state.subject, view(ThreadState, subject), size)
    return _leave(state, RAISED)


def attempt(fault: ThreadState, entry: int, first: Any, second: Any, third: Any) -> None:
    """In compiled code, call a kernel's `guarded_address`, and come back even if it fails.

    How it ended is then in `fault`, for `pass_on`.
    """
    state = _state()
    call(entry, state, first, second, third)
    if state.cause == NO_FAULT:
        fault.cause = NO_FAULT
    else:
        copy_bytes(fault, state, _STATE_SIZE)
        state.cause, state.reason = NO_FAULT, UNKNOWN


def pass_on(fault: ThreadState) -> None:
    """Fail as an `attempt` did, on this thread or another. It does not return."""
    state = _state()
    state.reason, state.kernel_number = fault.reason, fault.kernel_number
    state.second_argument, state.third_argument = fault.second_argument, fault.third_argument
    copy_bytes(state.subject, fault.subject, LARGEST_SUBJECT)
    _leave(state, fault.cause)


def _heard_ctrl_c() -> bool:
    held = call(_RUNTIME[_TAKE_GIL])
    heard = call(_RUNTIME[_HEARD_CTRL_C]) & _C_INT
    call(_RUNTIME[_RELEASE_GIL], held)
    return heard != 0


def _watch(began: int) -> int:
    """Called now and then by a user's long loop, with what it last returned, or 0.

    Returns when the loop was first seen, or -1 if that is too long ago.
    """
    state, time = _state(), now(THREAD_CPU)
    if state.stop_address and word_at(view(ThreadState, state.stop_address), 0):
        _leave(state, ABANDONED)
    if state.is_main and time - state.listened > _LISTENING_INTERVAL:
        state.listened = time
        if _heard_ctrl_c():
            _leave(state, INTERRUPTED)
    if began and time - began > LONGEST_LOOP * SECOND:
        state.reason = ENDLESS
        return -1
    return began or time


# The compiler links these into the kernels that need them.
FAIL, WATCH = KernelSource(_fail), KernelSource(_watch)
