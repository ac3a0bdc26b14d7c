"""The `selfplay` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evallearn.cli import options as o
from evallearn.cli.matches import TimeMargin
from evallearn.cli.output import emit, given


def selfplay(
    game: o.GameName,
    games: Annotated[int, Option(help="How many games.")],
    out: Annotated[Path, Option(metavar="DIR", help="The dataset folder.")],
    player: o.PlayerText = "material",
    depth: o.Depth = None,
    nodes: o.Nodes = None,
    movetime: o.Movetime = None,
    clock: o.Clock = None,
    openings: o.Openings = None,
    random_plies: Annotated[
        int | None, Option(help="Random moves at the start.  [default: the game's own]")
    ] = None,
    exploration: Annotated[
        float | None,
        Option(help="The share of later moves made at random.  [default: 0.05; 0 with dice]"),
    ] = None,
    adjudicate: Annotated[bool, Option(help="End most games once they are decided.")] = True,
    max_plies: Annotated[int | None, Option(help="Draw a game this long.  [default: 600]")] = None,
    time_margin: TimeMargin = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    force: o.Force = False,
    resume: o.Resume = False,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Play a player against itself, into a dataset.

    The default limit is 1,000 nodes a move.
    """
    from evallearn.search.limit import Limit
    from evallearn.selfplay.generate import self_play

    result = self_play(
        game, games, out, player=player, limit=Limit.parse(depth, nodes, movetime, clock),
        openings=openings, random_plies=random_plies, adjudicate=adjudicate, seed=seed, jobs=jobs,
        scheduler=scheduler, force=force, resume=resume, time_margin=time_margin, progress=True,
        **given(exploration=exploration, max_plies=max_plies),
    )  # fmt: skip
    counts = f"{result.games:,} games, {result.positions:,} positions"
    counts += f" ({result.unique_positions:,} unique)"
    emit(
        as_json,
        result.to_json(),
        [f"{out}: {counts} in {result.seconds:.1f} s", f"digest {result.digest}"],
    )
