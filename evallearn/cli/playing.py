"""The commands that ask a player for moves."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evallearn.cli import options as o
from evallearn.cli.output import emit, given, table
from evallearn.cli.running import tolerate_bad_bytes
from evallearn.display import one_line
from evallearn.errors import InputError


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
    player: o.OptionalPlayer = None,
    side: Annotated[str, Option(help="Yours: first, second, or a name such as black.")] = "first",
    position: o.PositionText = None,
    *,
    limit: o.ClocklessLimit,
    seed: Annotated[int | None, Option(help="Fix the dice and other random choices.")] = None,
    save_games: Annotated[
        Path | None, Option(metavar="FILE", help="Write the game as PGN, or as PDN in checkers.")
    ] = None,
    web: Annotated[bool, Option("--web", help="Play by clicking, in a browser.")] = False,
    port: Annotated[int | None, Option(help="For --web.  [default: any free one]")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    force: o.Force = False,
) -> None:
    """Play a game in the terminal or in a browser, with hints and take-backs.

    The default limit is half a second a move.
    """
    shared = given(
        player=player, side=side, position=position, limit=limit, seed=seed, save_games=save_games,
        force=force,
    )  # fmt: skip
    if web:
        from evallearn.tools.review.server import play_in_browser

        play_in_browser(game, port=port or 0, browser=not no_browser, **shared)
    elif port is not None or no_browser:
        raise InputError("--port and --no-browser need --web")
    else:
        from evallearn.players.terminal import play

        tolerate_bad_bytes()
        play(game, **shared)


def review(
    file: Annotated[Path, Argument(help="PGN, PDN, another file of games, or a dataset.")],
    game: Annotated[str | None, Option(help="The file's game.  [default: detected]")] = None,
    player: o.OptionalPlayer = None,
    *,
    limit: o.ClocklessLimit,
    out: Annotated[
        Path | None,
        Option(metavar="PAGE.html", help="Or annotated .pgn or .pdn.  [default: FILE-review.html]"),
    ] = None,
    jobs: o.Jobs = None,
    force: o.Force = False,
    as_json: o.Json = False,
) -> None:
    """Find the mistakes in a game, and show why on a page with a board.

    The default limit is 50,000 nodes a position.
    """
    from evallearn.tools.review.review import review

    if out is None and not as_json:
        out = Path(f"{file.resolve().name.partition('.')[0]}-review.html")
    found = review(
        file, out, game=game, player=player, limit=limit, jobs=jobs, force=force, progress=True
    )
    rows: list[tuple[object, ...]] = [
        ("game", "player", "inaccuracies", "mistakes", "blunders", "worst")
    ]
    for number, each in enumerate(found.games, 1):
        for side, name in enumerate(each.players):
            own = [move for move in each.moves if move.side == side]
            worst = max(own, key=lambda move: move.loss, default=None)
            said = (
                worst
                and worst.judgement
                and f"move {own.index(worst) + 1}, {worst.move}: {worst.best} was better"
            )
            rows.append((number, one_line(name), *each.counts(side).values(), said or ""))
    emit(as_json, found.to_json() | {"path": out and str(out)}, [*table(rows), f"See {out}"])
