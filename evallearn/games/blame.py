"""Running and compiling users' code so that every failure names a file and a line."""

import inspect
import os
import sys
import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

from evallearn.errors import InputError
from evallearn.native import Kernel
from evallearn.native.kernels import Fault
from evallearn.native.refusals import explain_refusal

R = TypeVar("R")

STEP_LIMIT = 200_000  # lines of the user's code in one call

_PACKAGE = f"{Path(__file__).parent.parent}{os.sep}"
_LIBRARIES = (_PACKAGE, "<frozen", *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))


class UserCodeError(InputError):
    """A user's feature or game is at fault. The message begins with its file and line."""


class _EndlessError(BaseException):
    """Not an `Exception`, so that the code being stopped cannot catch it."""


def place_of(declared: Any) -> str:
    """Where a function or a class is declared, as "FILE, line N"."""
    if inspect.isclass(declared):
        try:
            return f"{inspect.getfile(declared)}, line {inspect.getsourcelines(declared)[1]}"
        except (OSError, TypeError):
            return f"the class {declared.__name__}"
    return f"{declared.__code__.co_filename}, line {declared.__code__.co_firstlineno}"


def blame(error: BaseException, file: str, context: str = "", name: str = "") -> UserCodeError:
    """`error` as a message that names the last line of the user's code that it passed through."""
    if isinstance(error, UserCodeError):
        return error
    frames = traceback.extract_tb(error.__traceback__)
    own = [x for x in frames if x.filename == file or not x.filename.startswith(_LIBRARIES)]
    place = f"{own[-1].filename}, line {own[-1].lineno}" if own else file
    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError) and error.lineno:
        place, cause = f"{error.filename}, line {error.lineno}", f"SyntaxError: {error.msg}"
    elif isinstance(error, InputError | _EndlessError):
        cause = str(error)
    if name:
        cause = f"{name} failed: {cause}"
    return UserCodeError(f"{place}: {cause}{context}")


def run_plainly(
    function: Callable[..., R],
    *arguments: Any,
    where: Callable[[], str],
    origin: Callable[..., Any] | None = None,
) -> R:
    """Call a user's function as plain Python, with a step limit. `where` gives the position.

    If `function` only wraps the user's, that is `origin`.
    """
    origin = origin or function
    file, steps = origin.__code__.co_filename, 0

    def count_step(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal steps
        steps += 1
        if steps > STEP_LIMIT:
            raise _EndlessError(f"it is still running after {STEP_LIMIT:,} steps")
        return count_step

    def enter(frame: FrameType, event: str, argument: Any) -> Any:
        name = frame.f_code.co_filename
        return count_step if name == file or not name.startswith(_LIBRARIES) else None

    previous = sys.gettrace()
    sys.settrace(enter)
    try:
        try:
            return function(*arguments)
        finally:
            sys.settrace(previous)
    except (Exception, SystemExit, _EndlessError) as error:
        raise blame(error, file, f"; see the position {where()}", origin.__name__) from None


def error_in_play(fault: Fault, rerun: Callable[[], object], where: Callable[[], str]) -> Exception:
    """The error for a fault in compiled code. `rerun` repeats the call plainly, for the line."""
    try:
        rerun()
    except UserCodeError as error:
        return error
    return UserCodeError(f"{fault.summary}; see the position {where()}")


def compile_or_blame(kernel: Kernel[Any]) -> None:
    """Compile a user's kernel, turning the compiler's pages of output into one line."""
    try:
        kernel.load()
    except Exception as error:
        place, problem = explain_refusal(str(error), kernel.origin, _LIBRARIES)
        place, name = place or place_of(kernel.origin), kernel.origin.__name__
        raise UserCodeError(f"{place}: {name} cannot be compiled: {problem}") from None
