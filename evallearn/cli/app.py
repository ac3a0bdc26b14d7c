"""The table of commands."""

import importlib
from typing import Annotated

import typer

from evallearn import __version__
from evallearn.cli.running import new_app, run

_AREAS = (
    "learning", "selfplay", "training", "matches", "workbench", "discovery", "files", "labelling",
    "playing", "engines", "solving", "games",
)  # fmt: skip
_MODULES = [importlib.import_module(f"evallearn.cli.{area}") for area in _AREAS]
app = new_app(command for module in _MODULES for command in module.COMMANDS)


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


def main(arguments: list[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    run(app, arguments, "evallearn")
