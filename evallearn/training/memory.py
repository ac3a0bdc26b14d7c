"""Sharing out the memory that a fit may use."""

import re
from dataclasses import dataclass

from evallearn.errors import InputError

DEFAULT_MEMORY = "2GB"

_LEAST = 600_000_000
_RESERVED = 450_000_000  # for Python, its libraries and the count of distinct positions
_PER_THREAD = 60_000_000  # of extraction: boards, buffers and blocks that wait their turn
_ROW_SHARE, _SOLVER_SHARE, _THREAD_SHARE = 0.45, 0.25, 0.25
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) *([kmgt]?)(i?)b?", re.IGNORECASE)


@dataclass(frozen=True)
class Budget:
    """Bytes for the rows and for the solver, and how many threads the rest has room for."""

    rows: float
    solver: float
    threads: int

    @staticmethod
    def of(memory: str | float, jobs: int) -> "Budget":
        """`memory` is for the whole process: bytes, or text such as "800MB" or "16GiB"."""
        size = _parse(memory) if isinstance(memory, str) else memory
        if not size >= _LEAST:
            raise InputError(f"memory must be at least 600MB, not {memory}; give a unit, as in 4GB")
        spare = size - _RESERVED
        threads = int(min(jobs, max(_THREAD_SHARE * spare / _PER_THREAD, 1)))
        return Budget(_ROW_SHARE * spare, _SOLVER_SHARE * spare, threads)


def _parse(text: str) -> float:
    found = _SIZE.fullmatch(text.strip())
    if found is None:
        raise InputError(f"memory is a size such as 800MB or 4GB, not {text!r}")
    power = " kmgt".index(found[2].lower() or " ")
    return float(found[1]) * float((1024 if found[3] else 1000) ** power)
