"""The command line: options, printing and exit status. Heavy imports stay inside the commands."""

import os
import sys
import warnings
from typing import Any

from evallearn.errors import ARGUMENT_SPELLING, InputError

FAILURE, BAD_INPUT, INTERRUPTED = 1, 2, 130
_FLAGS = {"start": "from", "td_lambda": "lambda"}  # where the two names differ


def _as_flag(name: str, value: object) -> str:
    flag = f"--{_FLAGS.get(name, name).replace('_', '-')}"
    return flag if value is None or value is True else f"{flag} {value}"


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def _fail(message: object, status: int) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(status)


def main(arguments: list[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    from evallearn.cli.app import app

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the work is shared out by --jobs
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        spelling = ARGUMENT_SPELLING.set(_as_flag)
        try:
            app(arguments, prog_name="evallearn")
        except InputError as error:
            _fail(error, BAD_INPUT)
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
        except OSError as error:
            _fail(error, FAILURE)
        except MemoryError:
            _fail("out of memory", FAILURE)
        finally:
            ARGUMENT_SPELLING.reset(spelling)
