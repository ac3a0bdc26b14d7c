"""Keeping a command's outputs off its inputs.

Readers note each file that they open, and writers each file that they will replace. Whichever
comes second is refused, so no command needs a list of its own inputs.
"""

import functools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import ParamSpec, TypeVar

from evallearn.errors import InputError

P = ParamSpec("P")
R = TypeVar("R")

# A device, an inode and a time: the same for every name of a file, but not for a later file that
# is given its inode.
_Identity = tuple[int, int, int]


@dataclass
class _Ledger:
    read: dict[_Identity, Path] = field(default_factory=dict)
    replaced: dict[_Identity, Path] = field(default_factory=dict)


_ledger: ContextVar[_Ledger | None] = ContextVar("ledger", default=None)
_loaded_code: set[Path] = set()


def protects_inputs(command: Callable[P, R]) -> Callable[P, R]:
    """Decorate a function that writes, so that it refuses to replace a file that it reads."""

    @functools.wraps(command)
    def protected(*arguments: P.args, **keywords: P.kwargs) -> R:
        with _using(_ledger.get() or _Ledger()):
            return command(*arguments, **keywords)

    return protected


@contextmanager
def _using(ledger: _Ledger | None) -> Iterator[None]:
    token = _ledger.set(ledger)
    try:
        yield
    finally:
        _ledger.reset(token)


@contextmanager
def not_as_input() -> Iterator[None]:
    """Read an old output, to see what it is, without making it an input."""
    with _using(None):
        yield


def note_input(*paths: Path) -> None:
    """Record that the running command reads these files."""
    if ledger := _ledger.get():
        ledger.read |= _by_identity(paths)
        _refuse_overlap(ledger)


def note_code(path: Path) -> None:
    """Record a file of users' code, which any later command of this process may need."""
    _loaded_code.add(path)
    note_input(path)


def forget_code(path: Path) -> None:
    """Let a file of code that evallearn itself wrote be replaced, though it has been loaded."""
    _loaded_code.discard(path.resolve())


def note_replaced(*paths: Path) -> None:
    """Record that the running command will replace or delete these files, if they exist."""
    ledger = _ledger.get() or _Ledger()
    ledger.read |= _by_identity(_loaded_code)
    ledger.replaced |= _by_identity(paths)
    _refuse_overlap(ledger)


def _by_identity(paths: Iterable[Path]) -> dict[_Identity, Path]:
    # `Path.is_file` raises for some text that is no path, such as a long command line.
    found = ((path.stat(), path) for path in paths if os.path.isfile(path))  # noqa: PTH113
    return {(each.st_dev, each.st_ino, each.st_mtime_ns): path for each, path in found}


def _refuse_overlap(ledger: _Ledger) -> None:
    for identity in ledger.read.keys() & ledger.replaced.keys():
        raise InputError(
            f"{ledger.read[identity]} is an input of this command, and its output would replace "
            "it; write the output elsewhere"
        )
