"""Keeping a command's outputs off its inputs.

Readers note each file that they open, and writers each file that they will replace. Whichever
comes second is refused, so no command needs a list of its own inputs.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import ParamSpec, TypeVar

from evallearn.errors import InputError

P = ParamSpec("P")
R = TypeVar("R")

_Identity = tuple[int, int]  # a device and an inode: the same for every name of a file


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


def note_replaced(*paths: Path) -> None:
    """Record that the running command will replace or delete these files, if they exist."""
    ledger = _ledger.get() or _Ledger()
    ledger.read |= _by_identity(_loaded_code)
    ledger.replaced |= _by_identity(paths)
    _refuse_overlap(ledger)


def note_gone(*paths: Path) -> None:
    """Forget files that are about to be replaced, since a new file may get the same inode."""
    if ledger := _ledger.get():
        for identity in _by_identity(paths):
            ledger.read.pop(identity, None)
            ledger.replaced.pop(identity, None)


def _by_identity(paths: Iterable[Path]) -> dict[_Identity, Path]:
    found = ((path.stat(), path) for path in paths if path.is_file())
    return {(status.st_dev, status.st_ino): path for status, path in found}


def _refuse_overlap(ledger: _Ledger) -> None:
    for identity in ledger.read.keys() & ledger.replaced.keys():
        raise InputError(
            f"{ledger.read[identity]} is an input of this command, and its output would replace "
            "it; write the output elsewhere"
        )
