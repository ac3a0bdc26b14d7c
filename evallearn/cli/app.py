"""The table of commands."""

from typing import Annotated

import typer

from evallearn import __version__
from evallearn.cli import (
    engines,
    files,
    inspecting,
    learning,
    matches,
    selfplay,
    solving,
    training,
    workbench,
)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"evallearn {__version__}")
        raise typer.Exit


@app.callback()
def _evallearn(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Learn evaluation functions for board games. Start with: evallearn learn chess --out run"""


for module in (
    learning,
    selfplay,
    training,
    matches,
    workbench,
    inspecting,
    files,
    engines,
    solving,
):
    for command in module.COMMANDS:
        app.command(command.__name__.rstrip("_"))(command)  # `try_` is the command `try`
