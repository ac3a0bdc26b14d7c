"""The clocks, in compiled code and in Python."""

import subprocess
import sys
import time

import pytest

from evallearn.native import kernel
from evallearn.native.clock import THREAD_CPU, WALL, now, python_now

PROGRAM = """
import time
fine = time.thread_time_ns
time.thread_time_ns = lambda: fine() // {tick} * {tick}
from evallearn.native import clock
began = clock.python_now(clock.THREAD_CPU)
time.sleep(0.1)
sees_sleep = clock.python_now(clock.THREAD_CPU) - began > 0.05 * clock.SECOND
print(sees_sleep, clock._BINDING[clock.THREAD_CPU] == time.CLOCK_MONOTONIC)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a fine clock to make coarse")
@pytest.mark.parametrize(("tick", "uses_wall"), [(1, False), (15_625_000, True)])
def test_wall_time_stands_in_for_a_coarse_thread_clock(tick, uses_wall):
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM.format(tick=tick)], text=True)
    assert printed.split() == [str(uses_wall)] * 2


@kernel
def read(clock: int) -> int:
    return now(clock)


@pytest.mark.parametrize("clock", [WALL, THREAD_CPU])
def test_compiled_code_and_python_read_one_clock(clock, monkeypatch):
    read.load()
    if sys.platform != "win32":  # as on a Mac that has slept for an hour
        awake = time.perf_counter_ns
        monkeypatch.setattr(time, "perf_counter_ns", lambda: awake() - 3600 * 10**9)
    readings = [python_now(clock), read(clock), python_now(clock)]
    assert readings == sorted(readings)


def test_reading_the_clock_runs_no_python():
    """A callback would wait for the GIL, in the middle of every search."""
    read(WALL)
    files, previous = set(), sys.getprofile()
    sys.setprofile(lambda frame, *_: files.add(frame.f_code.co_filename))
    try:
        read(WALL)
    finally:
        sys.setprofile(previous)
    assert files and now.__code__.co_filename not in files
