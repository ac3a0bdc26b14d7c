"""The commands that compare players."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, forfeit_rows, given, match_lines, stats_rows, table
from evallearn.cli.parsing import OptionGroup
from evallearn.errors import InputError

if TYPE_CHECKING:
    from evallearn.matches.sprt import Sprt
    from evallearn.matches.stats import MatchStats
    from evallearn.matches.tournaments import TournamentResult

Number = TypeVar("Number", int, float)
SaveGames = Annotated[Path | None, Option(metavar="FILE", help="Write the games as PGN or PDN.")]
Alpha = Annotated[float | None, Option(help="The chance of wrongly finding ELO1.  [default: 0.05]")]
Beta = Annotated[float | None, Option(help="The chance of wrongly finding ELO0.  [default: 0.05]")]


def parse_numbers(text: str, kind: type[Number], count: int, usage: str) -> list[Number]:
    try:
        numbers = [kind(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        raise InputError(f"{usage}, not {text!r}")
    return numbers


def _conditions(
    openings: o.Openings = None,
    adjudicate: Annotated[bool, Option(help="End a game once both sides find it decided.")] = False,
    resign: Annotated[
        str | None,
        Option(metavar="SCORE,MOVES", help="End a game once both sides have long seen this lead."),
    ] = None,
    draw: Annotated[
        str | None,
        Option(
            metavar="SCORE,MOVES[,FROM]",
            help="From move FROM, draw a game once both sides have long stayed within this score.",
        ),
    ] = None,
    max_plies: Annotated[int | None, Option(help="Draw a game this long.  [default: 8192]")] = None,
    time_margin: o.TimeMargin = None,
    random_moves: Annotated[
        float, Option(metavar="SHARE", help="Both sides play this share of their moves at random.")
    ] = 0.0,
) -> dict[str, Any]:
    rules = given(
        openings=openings, adjudicate=adjudicate, max_plies=max_plies, time_margin=time_margin,
        random_moves=random_moves,
    )  # fmt: skip
    if resign is not None:
        usage = "--resign takes a score and a number of moves, as in 600,3"
        rules["resign"] = tuple(parse_numbers(resign, int, 2, usage))
    if draw is not None:
        usage = "--draw takes a score, a number of moves and a first move, as in 20,8,34"
        numbers = parse_numbers(draw, int, 2 if draw.count(",") == 1 else 3, usage)
        rules["draw"] = (*numbers, 0)[:3]
    return rules


def parse_sprt(
    sprt: o.SprtBounds = None,
    elo_model: o.EloModel = "logistic",
    alpha: Alpha = None,
    beta: Beta = None,
) -> "Sprt | None":
    from evallearn.matches.sprt import Sprt

    rates = given(alpha=alpha, beta=beta)
    if rates and sprt is None:
        raise InputError(f"--{next(iter(rates))} needs --sprt")
    usage = "--sprt takes two numbers, as in 0,10"
    elo0, elo1 = parse_numbers("0,1" if sprt is None else sprt, float, 2, usage)
    test = Sprt(elo0, elo1, elo_model, **rates)  # a misspelt model is refused even without bounds
    return None if sprt is None else test


Conditions = Annotated[dict[str, Any], OptionGroup(_conditions, "Conditions of play")]
SequentialTest = Annotated["Sprt | None", OptionGroup(parse_sprt, "Sequential test")]


def match(
    game: o.GameName,
    a: Annotated[str, Argument(metavar="A", help=o.PLAYER_HELP)],
    b: Annotated[str, Argument(metavar="B", help="The opponent.")],
    pairs: Annotated[
        int | None, Option(help="Colour-swapped pairs of games.  [default: 100; 4000 with --sprt]")
    ] = None,
    *,
    limit: o.MoveLimit,
    sprt: SequentialTest,
    conditions: Conditions,
    quick: Annotated[
        bool, Option("--quick", help="Stop games once decided, and count their expected results.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the games as a dataset, to resume from.")
    ] = None,
    save_games: SaveGames = None,
    execution: o.Execution,
    as_json: o.Json = False,
) -> None:
    """Play A against B, and say which is stronger.

    The default limit is 2 ms a move, or 120 nodes with --quick.
    """
    from evallearn.matches.match import match

    result = match(
        game, a, b, pairs=pairs, limit=limit, sprt=sprt, quick=quick, out=out,
        save_games=save_games, **conditions, **execution,
    )  # fmt: skip
    emit(as_json, result.to_json(), match_lines(result))


def _detailed_rows(stats: "MatchStats") -> list[tuple[str, str]]:
    return [
        ("pairs", f"{stats.pairs:,}, scoring 0 to 2: {list(stats.pentanomial)}"),
        *stats_rows(stats),
        *([] if stats.nelo is None else [("normalized Elo", f"{stats.nelo:+z.0f}")]),
        ("LOS", f"{stats.los:.1%} (the likelihood that the first is the stronger)"),
    ]


def stats(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="The games of a match, as PGN or PDN.")
    ] = None,
    pentanomial: Annotated[
        str | None, Option(metavar="A,B,C,D,E", help="The pairs that scored 0, 0.5, 1, 1.5 and 2.")
    ] = None,
    players: Annotated[
        list[str] | None,
        Option("--player", metavar="NAME", help="Player A in the file; given again, player B."),
    ] = None,
    *,
    sprt: SequentialTest,
    as_json: o.Json = False,
) -> None:
    """Work out Elo and a sequential test, from a file of games or from counts of pairs."""
    from evallearn.matches.read_match import read_match
    from evallearn.matches.stats import match_stats

    if file is not None and pentanomial is None:
        saved = read_match(file, players or (), sprt, progress=True)
        rows = [
            ("match", " against ".join(saved.players)),
            ("games", f"{saved.wins} won, {saved.draws} drawn, {saved.losses} lost"),
            *_detailed_rows(saved.stats),
        ]
        emit(as_json, saved.to_json(), [*table(rows), saved.stats.sentence(*saved.players)])
    elif pentanomial is not None and file is None and not players:
        counts = parse_numbers(pentanomial, int, 5, "--pentanomial takes five whole numbers")
        result = match_stats(counts, sprt)
        emit(as_json, result.to_json(), [*table(_detailed_rows(result)), result.sentence()])
    else:
        raise InputError("give either a file of games, with any --player, or --pentanomial")


def _rating_lines(result: "TournamentResult") -> list[str]:
    rows = [("", "player", "Elo", "95%", "score", "won", "drawn", "lost")]
    for rank, rating in enumerate(result.ratings, 1):
        rows.append((
            str(rank), rating.player, f"{rating.elo:+z.0f}",
            f"{rating.elo_low:+z.0f} to {rating.elo_high:+z.0f}", f"{rating.score:.1%}",
            f"{rating.wins:,}", f"{rating.draws:,}", f"{rating.losses:,}",
        ))  # fmt: skip
    return [*table(rows), *table(forfeit_rows(result.forfeits))]


def tournament(
    game: o.GameName,
    players: Annotated[list[str], Argument(metavar="PLAYER...", help=o.PLAYER_HELP)],
    gauntlet: Annotated[
        bool, Option("--gauntlet", help="Only the first player meets the others.")
    ] = False,
    pairs: Annotated[
        int | None, Option(help="Colour-swapped pairs for each pairing.  [default: 50]")
    ] = None,
    *,
    limit: o.MoveLimit,
    conditions: Conditions,
    anchor: Annotated[
        str | None, Option(metavar="NAME", help="Rate this player 0.  [default: the mean is 0]")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the games as a dataset.")] = None,
    save_games: SaveGames = None,
    execution: o.Execution,
    as_json: o.Json = False,
) -> None:
    """Rate several players, by a round robin or a gauntlet.

    The default limit is 2 ms a move.
    """
    from evallearn.matches.tournaments import tournament

    result = tournament(
        game, players, gauntlet=gauntlet, limit=limit, anchor=anchor, out=out,
        save_games=save_games, **given(pairs=pairs), **conditions, **execution,
    )  # fmt: skip
    emit(as_json, result.to_json(), _rating_lines(result))
