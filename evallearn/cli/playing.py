"""The commands that ask a player for moves."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, table
from evallearn.cli.running import tolerate_bad_bytes


def analyse(
    game: o.GameName,
    position: o.PositionText = None,
    player: o.PlayerText = "default",
    *,
    limit: o.MoveLimit,
    seed: o.Seed = 0,
    as_json: o.Json = False,
) -> None:
    """Search one position.

    The score is for the side to move. The default limit is one second.
    """
    from evallearn.players.analysis import analyse

    result = analyse(game, position, player=player, limit=limit, seed=seed)
    score = "none" if result.score is None else f"{result.score:+}"
    if result.mate is not None:
        score = f"{'wins' if result.mate > 0 else 'loses'} in {abs(result.mate)} plies"
    effort = f"depth {result.depth}, {result.nodes:,} nodes in {result.seconds:.3f} s"
    rows = [
        ("position", result.position),
        ("move", result.move),
        ("score", score),
        ("line", " ".join(result.pv)),
        ("search", effort),
    ]
    emit(as_json, result.to_json(), table(rows))


def play(
    game: o.GameName,
    player: o.PlayerText = "default",
    side: Annotated[str, Option(help="Yours: first, second, or a name such as black.")] = "first",
    position: o.PositionText = None,
    *,
    limit: o.ClocklessLimit,
    seed: Annotated[int | None, Option(help="Fix the dice and other random choices.")] = None,
    save_games: Annotated[
        Path | None, Option(metavar="FILE", help="Write the game as PGN, or as PDN in checkers.")
    ] = None,
    force: o.Force = False,
) -> None:
    """Play a game in the terminal, with hints and take-backs.

    The default limit is half a second a move.
    """
    from evallearn.players.terminal import play

    tolerate_bad_bytes()
    play(
        game, player, side=side, position=position, limit=limit, seed=seed, save_games=save_games,
        force=force,
    )  # fmt: skip
