"""The command that lets other programs use a model as an engine."""

from typing import Annotated

from typer import Option

from evallearn.cli import options as o
from evallearn.cli.running import new_app, run, tolerate_bad_bytes


def engine(
    game: o.GameName = "chess",
    model: Annotated[str, Option(help="A model file, default, material or zero.")] = "default",
    plugins: o.Plugins = None,
) -> None:
    """Speak UCI on standard input and output."""
    from evallearn.players.uci.server import run_engine

    tolerate_bad_bytes()
    run_engine(game, model)


def uci_main() -> None:
    """`evallearn-uci`, for programs that want an engine with no arguments."""
    run(new_app([engine]), None, "evallearn-uci")


COMMANDS = [engine]
