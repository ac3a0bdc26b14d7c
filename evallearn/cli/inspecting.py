"""The commands that look at one thing: a position, a file, a game's features."""

import json
import time
from pathlib import Path
from typing import Annotated

from typer import Argument

from evallearn.cli import options as o
from evallearn.cli.output import emit, table


def analyse(
    game: o.GameName,
    position: o.PositionText = None,
    player: o.PlayerText = "default",
    depth: o.Depth = None,
    nodes: o.Nodes = None,
    movetime: o.Movetime = None,
    clock: o.Clock = None,
    seed: o.Seed = 0,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Search one position.

    The score is for the side to move. The default limit is one second.
    """
    from evallearn.players.analysis import analyse
    from evallearn.search.limit import Limit

    limit = Limit.parse(depth, nodes, movetime, clock)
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


def perft(
    game: o.GameName,
    depth: Annotated[int, Argument(help="Plies.")],
    position: o.PositionText = None,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Count the move sequences of a given length."""
    from evallearn.games.perft import perft

    perft(game, 1, position)  # compiles, so that only the count is timed
    began = time.perf_counter()
    nodes = perft(game, depth, position)
    seconds = time.perf_counter() - began
    emit(as_json, {"nodes": nodes, "seconds": seconds}, [f"{nodes:,} leaves in {seconds:.3f} s"])


def features(game: o.GameName, plugins: o.Plugins = None, as_json: o.Json = False) -> None:
    """List a game's features."""
    from evallearn.features import list_features

    found = list_features(game)
    listed = [
        {"name": x.name, "size": x.size, "sets": list(x.sets), "description": x.description}
        for x in found
    ]
    rows = [(x.name, f"{x.size:,}", ",".join(x.sets), x.description) for x in found]
    emit(as_json, {"features": listed}, table([("feature", "entries", "sets", "meaning"), *rows]))


def info(
    path: Annotated[Path, Argument(help="A dataset, a run, a model file or default.")],
    game: o.ModelGame = None,
    plugins: o.Plugins = None,
    as_json: o.Json = False,
) -> None:
    """Describe a dataset, a model or a run."""
    from evallearn.workflows.files.info import info

    found = info(path, game=game)
    shown = found | {"verdict": (found.get("verdict") or {}).get("sentence")}
    rows = [
        (name, value if isinstance(value, str) else json.dumps(value))
        for name, value in shown.items()
        if value is not None
    ]
    emit(as_json, found, table(rows))


COMMANDS = [analyse, perft, features, info]
