"""Running a command: its messages, warnings and exit status."""

import functools
import io
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter
from typing import Any

from typer import Typer
from typer.main import get_command

from evallearn.cli.options import Plugins
from evallearn.cli.parsing import Command, Group, flattened
from evallearn.errors import ARGUMENT_SPELLING, InputError
from evallearn.inputs import protects_inputs
from evallearn.storage import OR_WINDOWS_1252

FAILURE, BAD_INPUT, INTERRUPTED = 1, 2, 130
_FLAGS = {"start": "from", "td_lambda": "lambda", "players": "player"}  # where the two names differ
_HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 100}

_built = functools.cache(get_command)  # a Typer would build every command anew at each call


def _as_flag(name: str, value: object) -> str:
    flag = f"--{_FLAGS.get(name, name).replace('_', '-')}"
    return flag if value is None or value is True else f"{flag} {value}"


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def _fail(message: object, status: int) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(status)


def tolerate_bad_bytes() -> None:
    """Read standard input as files are read: as UTF-8, or else as Windows-1252."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8", errors=OR_WINDOWS_1252)


def _allow_any_output() -> None:
    """Write UTF-8 to Windows's pipes and files, and elsewhere escape what the locale lacks."""
    for stream in (sys.__stdout__, sys.__stderr__):
        if isinstance(stream, io.TextIOWrapper):
            encoding = "utf-8" if sys.platform == "win32" else stream.encoding
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def new_app(commands_by_heading: Mapping[str, Iterable[Callable[..., None]]]) -> Typer:
    """Build a program of these commands. Each of them takes `--plugin`."""
    app = Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False,
        rich_markup_mode=None, cls=Group, context_settings=_HELP,
    )  # fmt: skip
    plugins = Parameter("plugins", Parameter.KEYWORD_ONLY, default=None, annotation=Plugins)
    for heading, commands in commands_by_heading.items():
        for command in commands:
            name = command.__name__.rstrip("_")  # `try_` is the command `try`
            add = app.command(name, cls=Command, context_settings=_HELP, rich_help_panel=heading)
            add(flattened(command, plugins))
    return app


@protects_inputs
def run(app: Typer, arguments: list[str] | None, program: str) -> None:
    """Run one command, and exit with its status."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the work is shared out by --jobs
    _allow_any_output()
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        spelling = ARGUMENT_SPELLING.set(_as_flag)
        try:
            _built(app)(arguments, prog_name=program)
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
