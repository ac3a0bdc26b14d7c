"""The `selfplay` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, given


def selfplay(
    game: o.GameName,
    games: Annotated[int, Option(help="How many games.")],
    out: Annotated[Path, Option(metavar="DIR", help="The dataset folder.")],
    player: o.PlayerText = "material",
    *,
    limit: o.MoveLimit,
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
    time_margin: o.TimeMargin = None,
    execution: o.Execution,
    as_json: o.Json = False,
) -> None:
    """Play a player against itself, into a dataset.

    The default limit is 1,000 nodes a move.
    """
    from evallearn.selfplay.generate import self_play

    result = self_play(
        game, games, out, player=player, limit=limit, openings=openings, random_plies=random_plies,
        adjudicate=adjudicate, time_margin=time_margin, **execution,
        **given(exploration=exploration, max_plies=max_plies),
    )  # fmt: skip
    line = (
        f"{out}: {result.games:,} games, {result.positions:,} positions "
        f"({result.unique_positions:,} unique) in {result.seconds:.1f} s"
    )
    emit(as_json, result.to_json(), [line])
