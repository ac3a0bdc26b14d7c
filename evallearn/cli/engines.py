"""The commands that meet other engines and people."""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, given, table

if TYPE_CHECKING:
    from evallearn.arena.tournaments import TournamentResult

_FORFEITS_SHOWN = 10


def _tolerate_bad_bytes() -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")


def engine(
    game: o.GameName = "chess",
    model: Annotated[str, Option(help="A model file, default, material or zero.")] = "default",
    plugins: o.Plugins = None,
) -> None:
    """Speak UCI on standard input and output."""
    from evallearn.players.uci.server import run_engine

    _tolerate_bad_bytes()
    run_engine(game, model)


def uci_main() -> None:
    """`evallearn-uci`, for programs that want an engine with no arguments."""
    from evallearn.cli import main

    main(["engine", *sys.argv[1:]])


def _rating_lines(result: "TournamentResult") -> list[str]:
    rows = [("", "player", "Elo", "95%", "score", "won", "drawn", "lost")]
    for rank, rating in enumerate(result.ratings, 1):
        rows.append((
            str(rank), rating.player, f"{rating.elo:+z.0f}",
            f"{rating.elo_low:+z.0f} to {rating.elo_high:+z.0f}", f"{rating.score:.1%}",
            f"{rating.wins:,}", f"{rating.draws:,}", f"{rating.losses:,}",
        ))  # fmt: skip
    forfeits = result.forfeits
    lines = table(rows) + [f"forfeit: {cause}" for cause in forfeits[:_FORFEITS_SHOWN]]
    return lines + [f"{len(forfeits)} forfeits in all"] * (len(forfeits) > _FORFEITS_SHOWN)


def tournament(
    game: o.GameName,
    players: Annotated[list[str], Argument(metavar="PLAYER...", help=o.PLAYER_HELP)],
    gauntlet: Annotated[
        bool, Option("--gauntlet", help="Only the first player meets the others.")
    ] = False,
    pairs: Annotated[
        int | None, Option(help="Colour-swapped pairs for each pairing.  [default: 50]")
    ] = None,
    depth: o.Depth = None,
    nodes: o.Nodes = None,
    movetime: o.Movetime = None,
    clock: o.Clock = None,
    openings: o.Openings = None,
    adjudicate: Annotated[bool, Option(help="End a game once both sides find it decided.")] = False,
    anchor: Annotated[
        str | None, Option(metavar="NAME", help="Rate this player 0.  [default: the mean is 0]")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the games as a dataset.")] = None,
    save_games: Annotated[
        Path | None, Option(metavar="FILE", help="Write the games as PGN or PDN.")
    ] = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    force: o.Force = False,
    resume: o.Resume = False,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Rate several players, by a round robin or a gauntlet.

    The default limit is 2 ms a move.
    """
    from evallearn.arena.tournaments import tournament
    from evallearn.search.limit import Limit

    result = tournament(
        game, players, gauntlet=gauntlet, limit=Limit.parse(depth, nodes, movetime, clock),
        openings=openings, adjudicate=adjudicate, anchor=anchor, out=out, save_games=save_games,
        seed=seed, jobs=jobs, scheduler=scheduler, force=force, resume=resume, progress=True,
        **given(pairs=pairs),
    )  # fmt: skip
    emit(as_json, result.to_json(), _rating_lines(result))


def label(
    source: Annotated[
        Path, Argument(metavar="DATASET", help="A dataset, or a file that `train` reads.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The new dataset.")],
    teacher: Annotated[
        str | None,
        Option("--teacher", "--player", metavar="PLAYER", help="Who scores, as in uci:stockfish."),
    ] = None,
    tables: Annotated[
        str | None,
        Option(metavar="DIR|N", help="Exact values: a Syzygy folder, or 2 to 4 checkers pieces."),
    ] = None,
    depth: o.Depth = None,
    nodes: o.Nodes = None,
    movetime: o.Movetime = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    force: o.Force = False,
    resume: o.Resume = False,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Score a dataset's positions with a teacher, or with endgame tables.

    The default limit is depth 8. Learn from the result with `train --label score`.
    """
    from evallearn.search.limit import Limit
    from evallearn.workflows.labelling.label import label

    result = label(
        source, out, teacher=teacher, tables=tables, limit=Limit.parse(depth, nodes, movetime),
        seed=seed, jobs=jobs, force=force, resume=resume, progress=True,
    )  # fmt: skip
    rows = [
        ("dataset", f"{result.path}: {result.games:,} games, {result.positions:,} positions"),
        ("labelled", f"{result.scored:,} by the teacher and {result.exact:,} by the tables"),
        ("seconds", f"{result.seconds:.1f}"),
    ]
    emit(as_json, result.to_json(), table(rows))


def play(
    game: o.GameName,
    player: o.PlayerText = "default",
    side: Annotated[str, Option(help="Yours: first, second, or a name such as black.")] = "first",
    position: o.PositionText = None,
    depth: o.Depth = None,
    nodes: o.Nodes = None,
    movetime: o.Movetime = None,
    seed: Annotated[int | None, Option(help="Fix the dice and other random choices.")] = None,
    plugins: o.Plugins = None,
) -> None:
    """Play a game in the terminal, with hints and take-backs.

    The default limit is half a second a move.
    """
    from evallearn.players.terminal import play
    from evallearn.search.limit import Limit

    _tolerate_bad_bytes()
    limit = Limit.parse(depth, nodes, movetime)
    play(game, player, side=side, position=position, limit=limit, seed=seed)


COMMANDS = [tournament, label, engine, play]
