"""Running and compiling users' code so that every failure names a file and a line."""

import inspect
import os
import re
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

R = TypeVar("R")

STEP_LIMIT = 200_000  # lines of the user's code in one call

_PACKAGE = f"{Path(__file__).parent.parent}{os.sep}"
_LIBRARIES = (_PACKAGE, "<frozen", *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
_LOCATION = re.compile(r'File "([^"]+)", line (\d+)')
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_CAUSES = re.compile(
    r"^\W*(?:\w+Error: )?((?:Untyped global name|NameError|Unknown attribute|Cannot unify|"
    r"Can't unify|Use of unsupported|Unsupported|Invalid use|No conversion|Cannot infer).*)",
    re.MULTILINE,
)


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


def run_plainly(function: Callable[..., R], *arguments: Any, where: Callable[[], str]) -> R:
    """Call a user's function as plain Python, with a step limit. `where` gives the position."""
    file, steps = function.__code__.co_filename, 0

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
        raise blame(error, file, f"; see the position {where()}", function.__name__) from None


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
        text = _COLOUR.sub("", str(error))
        own = Path(kernel.origin.__code__.co_filename)
        places = [
            f"{own if Path(file).name == own.name else file}, line {line}"
            for file, line in _LOCATION.findall(text)
            if Path(file).name == own.name or not str(Path(file).resolve()).startswith(_LIBRARIES)
        ]
        found = _CAUSES.search(text)
        cause = f" ({found[1].strip()[:160]})" if found else ""
        raise UserCodeError(
            f"{places[0] if places else place_of(kernel.origin)}: {kernel.origin.__name__} cannot "
            f"be compiled{cause}. Compiled code may use numbers, tuples, loops, `math`, the "
            "board's methods and functions like itself; no strings, lists, dicts or other objects"
        ) from None
