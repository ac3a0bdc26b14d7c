"""Sharing out the memory that a fit may use."""

import ctypes
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evallearn.errors import InputError
from evallearn.features import Feature

_DEFAULT, _CONTAINER_SHARE = 2e9, 0.8
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_LEAST = 600_000_000
_RESERVED = 450_000_000  # for Python, its libraries and the count of distinct positions
_PER_THREAD = 60_000_000  # of extraction: boards, buffers and blocks that wait their turn
_GAME_SHARE, _ROW_SHARE, _SOLVER_SHARE, _THREAD_SHARE = 0.04, 0.36, 0.2, 0.25
_PAIR_ROW_COST = 6
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) *([kmgt]?)(i?)b?", re.IGNORECASE)


@dataclass(frozen=True)
class Memory:
    """Bytes for games, for rows and for the solver; and how many threads the rest has room for."""

    games: float
    rows: float
    solver: float
    threads: int

    @staticmethod
    def of(memory: str | float | None, jobs: int) -> "Memory":
        """`memory` is for the whole process: bytes, or text such as "800MB" or "16GiB"."""
        size = _parse(memory) if isinstance(memory, str) else memory
        size = _default_size() if size is None else size
        if not size >= _LEAST:
            raise InputError(f"memory must be at least 600MB, not {memory}; give a unit, as in 4GB")
        spare = size - _RESERVED
        threads = int(min(jobs, max(_THREAD_SHARE * spare / _PER_THREAD, 1)))
        return Memory(_GAME_SHARE * spare, _ROW_SHARE * spare, _SOLVER_SHARE * spare, threads)


def affordable_positions(features: Sequence[Feature], most: int) -> int:
    """How many positions' rows take the memory that `most` would without any pair table."""
    return most // _PAIR_ROW_COST if any(each.pair for each in features) else most


def release_freed_memory() -> None:
    """Give the heap's free pages back to the system. Under glibc, rows leave gigabytes of them."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _default_size() -> float:
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            return max(min(_CONTAINER_SHARE * int(Path(file).read_text()), _DEFAULT), _LEAST)
    return _DEFAULT


def _parse(text: str) -> float:
    found = _SIZE.fullmatch(text.strip())
    if found is None:
        raise InputError(f"memory is a size such as 800MB or 4GB, not {text!r}")
    power = " kmgt".index(found[2].lower() or " ")
    return float(found[1]) * float((1024 if found[3] else 1000) ** power)
