"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from evallearn.cli.output import given
from evallearn.cli.parsing import OptionGroup

if TYPE_CHECKING:
    from evallearn.search.limit import Limit

PLAYER_HELP = (
    "NAME[,key=value...]: a model file, a folder from spsa, default, material, zero, random, "
    "rollout, mcts, py:FILE.py or uci:COMMAND. A key overrides the limit, as in m.json,depth=4."
)


def _load_plugins(paths: list[Path] | None) -> list[Path]:
    for path in paths or []:
        from evallearn.features.plugins import load_plugin

        load_plugin(path)
    return paths or []


GameName = Annotated[
    str,
    Argument(
        metavar="GAME", help="chess, checkers, backgammon, tictactoe, nim, or a plugin's game."
    ),
]
Plugins = Annotated[
    list[Path] | None,
    Option(
        "--plugin",
        metavar="FILE.py",
        callback=_load_plugins,
        help="Run this file first, for its features or its game. May be repeated.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object, and nothing else.")]
Seed = Annotated[int, Option(help="The same seed gives the same random choices.")]
Jobs = Annotated[int | None, Option(help="Worker threads.  [default: enough to fill every core]")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Play the games on this Dask cluster.")
]
Force = Annotated[bool, Option("--force", help="Replace existing output.")]
Resume = Annotated[bool, Option("--resume", help="Continue existing output.")]

PlayerText = Annotated[str, Option("--player", metavar="PLAYER", help=PLAYER_HELP)]
OptionalPlayer = Annotated[
    str | None, Option("--player", metavar="PLAYER", help=f"{PLAYER_HELP}  [default: default]")
]
ModelName = Annotated[
    str, Argument(metavar="MODEL", help="A model file, a run folder, default or material.")
]
ModelGame = Annotated[
    str | None,
    Option("--game", metavar="GAME", help="Whose default or material.  [default: chess]"),
]
PositionText = Annotated[
    str | None,
    Option("--position", metavar="TEXT", help="A FEN or the like, or moves.  [default: the start]"),
]
Openings = Annotated[
    str | None,
    Option(metavar="FILE", help="EPD, PGN, PDN or Polyglot[,plies=N]; or three-move, in checkers."),
]

Depth = Annotated[int | None, Option(help="Plies to search.")]
Nodes = Annotated[int | None, Option(help="Nodes a move.")]
Movetime = Annotated[float | None, Option(metavar="MS", help="Milliseconds a move.")]
Clock = Annotated[
    str | None,
    Option(metavar="SECONDS+INCREMENT", help="A game clock; or 40/10, for 10 s each 40 moves."),
]
TimeMargin = Annotated[
    float | None, Option(metavar="MS", help="A move may overrun its clock or move time so far.")
]

Features = Annotated[
    str | None,
    Option(metavar="NAME,...", help="Features or sets of them; see `evallearn features`."),
]
Method = Annotated[str, Option(help="logistic, linear or texel.")]
Label = Annotated[
    str, Option(help="td, outcome, score or rollout; or a blend, as in outcome:0.3,score:0.7.")
]
Ridge = Annotated[
    float | None, Option(help="Regularisation of all weights but material.  [default: by the data]")
]
Columns = Annotated[
    str | None,
    Option(metavar="ROLE=NAME,...", help="A table's position, result and score columns."),
]
Memory = Annotated[
    str | None, Option(metavar="SIZE", help="For the whole process, such as 4GB.  [default: 2GB]")
]
Start = Annotated[str | None, Option("--from", metavar="MODEL", help="Begin from this model.")]

SprtBounds = Annotated[
    str | None, Option("--sprt", metavar="ELO0,ELO1", help="Test these two gains sequentially.")
]
EloModel = Annotated[str, Option(help="The unit of the test's bounds: logistic or normalized.")]


def _limit(
    depth: Depth = None, nodes: Nodes = None, movetime: Movetime = None, clock: Clock = None
) -> "Limit | None":
    from evallearn.search.limit import Limit

    return Limit.parse(depth, nodes, movetime, clock)


def _execution(
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
    resume: Resume = False,
) -> dict[str, Any]:
    """The fields of an `Execution`, which public functions take as keywords."""
    return given(
        seed=seed, jobs=jobs, scheduler=scheduler, force=force, resume=resume, progress=True
    )


MoveLimit = Annotated["Limit | None", OptionGroup(_limit, "Limit of each move")]
ClocklessLimit = Annotated["Limit | None", OptionGroup(_limit, "Limit of each move", ("clock",))]
Execution = Annotated[dict[str, Any], OptionGroup(_execution)]
LocalExecution = Annotated[dict[str, Any], OptionGroup(_execution, without=("scheduler",))]
