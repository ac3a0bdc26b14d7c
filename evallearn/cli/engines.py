"""The command that lets other programs use a model as an engine."""

from typing import Annotated

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.running import new_app, run, tolerate_bad_bytes
from evallearn.errors import unknown_name


def engine(
    game: o.GameName = "chess",
    commands: Annotated[
        list[str] | None,
        Argument(metavar="[COMMAND]...", help="Carry out these, such as bench, and exit."),
    ] = None,
    model: Annotated[
        str, Option(help="A model file, a folder from spsa, default, material or zero.")
    ] = "default",
    plugins: o.Plugins = None,
) -> None:
    """Speak UCI on standard input and output."""
    from evallearn.players.uci.server import UCI_COMMANDS, run_engine

    arguments, lines = commands or [], list[str]()
    if game.partition(" ")[0] in UCI_COMMANDS:
        game, arguments = "chess", [game, *arguments]
    for text in arguments:  # a command may be quoted whole, or given word by word
        if text.partition(" ")[0] in UCI_COMMANDS:
            lines.append(text)
        elif lines:
            lines[-1] += f" {text}"
        else:
            raise unknown_name("UCI command", text, sorted(UCI_COMMANDS))
    tolerate_bad_bytes()
    run_engine(game, model, commands=lines or None)


def uci_main() -> None:
    """`evallearn-uci`, for programs that want an engine with no arguments."""
    run(new_app([engine]), None, "evallearn-uci")


COMMANDS = [engine]
