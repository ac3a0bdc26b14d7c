import platform
import subprocess
import sys

import pytest

HOLES = """
import mmap, pathlib, numpy as np
from evallearn.training.memory import release_freed_memory

def resident():
    return int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE

np.ones(3_000_000)  # once this is freed, smaller arrays come from the heap
last = [np.ones(1_000_000) for _ in range(20)][-1]
before = resident()
release_freed_memory()
print(before - resident())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it is glibc that keeps the pages")
def test_freed_rows_go_back_to_the_system():
    done = subprocess.run([sys.executable, "-c", HOLES], capture_output=True, check=True)
    assert int(done.stdout) > 100e6
