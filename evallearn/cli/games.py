"""The `perft` command."""

import time
from typing import Annotated

from typer import Argument

from evallearn.cli import options as o
from evallearn.cli.output import emit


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
