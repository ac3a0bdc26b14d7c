"""The commands that offer a model as an engine, and tune an engine's search."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, match_lines, table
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
    run(new_app({"Commands": [engine]}), None, "evallearn-uci")


def spsa(
    game: o.GameName,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the tuned player.")],
    player: o.PlayerText = "default",
    parameters: Annotated[
        str | None,
        Option(
            metavar="NAME[=LOW:HIGH[:STEP]],...",
            help="Search margins, or an engine's options.  [default: every margin in use]",
        ),
    ] = None,
    minutes: Annotated[
        float | None, Option(help="For the whole run, its last match included.  [default: 10]")
    ] = None,
    pairs: Annotated[int | None, Option(help="Tune for so many pairs of games instead.")] = None,
    *,
    limit: o.MoveLimit,
    openings: o.Openings = None,
    time_margin: o.TimeMargin = None,
    execution: o.Execution,
    as_json: o.Json = False,
) -> None:
    """Tune the search's margins, or a UCI engine's options, by games.

    The default limit is 1,000 nodes a move.
    """
    from evallearn.tools.spsa.tune import spsa

    result = spsa(
        game, out, player=player, parameters=parameters, minutes=minutes, pairs=pairs,
        limit=limit, openings=openings, time_margin=time_margin, **execution,
    )  # fmt: skip
    rows = [(name, result.start[name], value) for name, value in result.parameters.items()]
    forfeits = f" ({result.forfeits:,} games forfeited)" if result.forfeits else ""
    lines = [
        *table([("parameter", "start", "tuned"), *rows]),
        f"Tuned with {result.pairs:,} pairs{forfeits}. The paths are in {result.page}.",
        f"To play with these values, name the player {result.player_text}.",
        "",
        *match_lines(result.verdict),
    ]
    emit(as_json, result.to_json(), lines)
