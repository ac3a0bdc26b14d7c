"""The thread's clock, on a system where it is fine and on one where it steps by 16 ms."""

import subprocess
import sys

import pytest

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
