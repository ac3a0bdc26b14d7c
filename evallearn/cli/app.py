"""The table of commands."""

from typing import Annotated

import typer

from evallearn import __version__
from evallearn.cli.discovery import discover
from evallearn.cli.engines import engine, spsa
from evallearn.cli.files import export, import_, info
from evallearn.cli.inspecting import explain, features, report
from evallearn.cli.labelling import label
from evallearn.cli.learning import experiment, learn
from evallearn.cli.matches import match, stats, tournament
from evallearn.cli.playing import analyse, play, review
from evallearn.cli.running import new_app, run
from evallearn.cli.selfplay import selfplay
from evallearn.cli.solving import perft, solve
from evallearn.cli.training import train
from evallearn.cli.workbench import ablate, try_

app = new_app(
    {
        "The three main jobs": [learn, try_, train],
        "Play games": [play, review, match, selfplay, tournament, engine],
        "Look at a model or a position": [info, report, explain, analyse, features],
        "Bring data in, and take it out": [import_, export, label],
        "Improve a model or a search": [discover, ablate, spsa, experiment],
        "Study and check": [solve, perft, stats],
    }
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


def main(arguments: list[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    run(app, arguments, "evallearn")
