"""The commands that compare players."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.output import FORFEITS_SHOWN, emit, given, match_lines, stats_rows, table
from evallearn.errors import InputError

if TYPE_CHECKING:
    from evallearn.arena import Sprt
    from evallearn.arena.tournaments import TournamentResult

Number = TypeVar("Number", int, float)
Adjudicate = Annotated[bool, Option(help="End a game once both sides find it decided.")]
SaveGames = Annotated[Path | None, Option(metavar="FILE", help="Write the games as PGN or PDN.")]


def parse_numbers(text: str, kind: type[Number], count: int, usage: str) -> list[Number]:
    try:
        numbers = [kind(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        raise InputError(f"{usage}, not {text!r}")
    return numbers


def parse_sprt(bounds: str | None, elo_model: str) -> "Sprt | None":
    from evallearn.arena import Sprt

    usage = "--sprt takes two numbers, as in 0,10"
    elo0, elo1 = parse_numbers("0,1" if bounds is None else bounds, float, 2, usage)
    sprt = Sprt(elo0, elo1, elo_model)  # a misspelt model is refused even without bounds
    return None if bounds is None else sprt


def match(
    game: o.GameName,
    a: Annotated[str, Argument(metavar="A", help=o.PLAYER_HELP)],
    b: Annotated[str, Argument(metavar="B", help="The opponent.")],
    pairs: Annotated[
        int | None, Option(help="Colour-swapped pairs of games.  [default: 100; 4000 with --sprt]")
    ] = None,
    depth: o.Depth = None,
    nodes: o.Nodes = None,
    movetime: o.Movetime = None,
    clock: o.Clock = None,
    sprt: o.SprtBounds = None,
    elo_model: o.EloModel = "logistic",
    openings: o.Openings = None,
    adjudicate: Adjudicate = False,
    quick: Annotated[
        bool, Option("--quick", help="Stop games once decided, and count their expected results.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the games as a dataset, to resume from.")
    ] = None,
    save_games: SaveGames = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    force: o.Force = False,
    resume: o.Resume = False,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Play A against B, and say which is stronger.

    The default limit is 2 ms a move, or 120 nodes with --quick.
    """
    from evallearn.arena import match
    from evallearn.search.limit import Limit

    result = match(
        game, a, b, pairs=pairs, limit=Limit.parse(depth, nodes, movetime, clock),
        sprt=parse_sprt(sprt, elo_model), openings=openings, adjudicate=adjudicate, out=out,
        save_games=save_games, seed=seed, jobs=jobs, scheduler=scheduler, force=force,
        quick=quick, resume=resume, progress=True,
    )  # fmt: skip
    emit(as_json, result.to_json(), match_lines(result))


def stats(
    pentanomial: Annotated[
        str, Option(metavar="A,B,C,D,E", help="The pairs that scored 0, 0.5, 1, 1.5 and 2.")
    ],
    sprt: o.SprtBounds = None,
    elo_model: o.EloModel = "logistic",
    as_json: o.Json = False,
) -> None:
    """Work out Elo and a sequential test from counts of pairs."""
    from evallearn.arena import match_stats

    counts = parse_numbers(pentanomial, int, 5, "--pentanomial takes five whole numbers")
    result = match_stats(counts, parse_sprt(sprt, elo_model))
    emit(as_json, result.to_json(), [*table(stats_rows(result)), result.sentence()])


def _rating_lines(result: "TournamentResult") -> list[str]:
    rows = [("", "player", "Elo", "95%", "score", "won", "drawn", "lost")]
    for rank, rating in enumerate(result.ratings, 1):
        rows.append((
            str(rank), rating.player, f"{rating.elo:+z.0f}",
            f"{rating.elo_low:+z.0f} to {rating.elo_high:+z.0f}", f"{rating.score:.1%}",
            f"{rating.wins:,}", f"{rating.draws:,}", f"{rating.losses:,}",
        ))  # fmt: skip
    forfeits = result.forfeits
    lines = table(rows) + [f"forfeit: {cause}" for cause in forfeits[:FORFEITS_SHOWN]]
    if len(forfeits) > FORFEITS_SHOWN:
        lines.append(f"{len(forfeits)} forfeits in all")
    return lines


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
    adjudicate: Adjudicate = False,
    anchor: Annotated[
        str | None, Option(metavar="NAME", help="Rate this player 0.  [default: the mean is 0]")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the games as a dataset.")] = None,
    save_games: SaveGames = None,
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


COMMANDS = [match, stats, tournament]
