"""A model against the pip count and GNU Backgammon at 0-ply; and its search's size."""

import argparse
import os
import random
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from evallearn import Limit, Position, analyse, get_game, match
from evallearn.games.perft import perft
from evallearn.players import PlayerLike

# Runs inside GNU Backgammon. Its banner shares the output, so answers are marked.
SERVER = """
import sys
import gnubg

context = {"cubeful": 0, "plies": 0, "deterministic": 1, "prune": 0, "noise": 0.0}
for command in ("set player 0 human", "set player 1 human", "set jacoby off", "new game"):
    gnubg.command(command)
cube = gnubg.cubeinfo()
for line in sys.stdin:
    identifier, _, dice = line.split()
    board = gnubg.positionfromid(identifier)
    points = gnubg.findbestmove(board, cube, context, tuple(map(int, dice)))
    steps = [f"{origin}/{max(target, 0)}" for origin, target in zip(points[::2], points[1::2])]
    print("move", *steps, flush=True)
"""


class GnuBackgammon:
    name = "gnubg 0-ply"

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def choose(self, position: Position) -> int:
        print(position, file=self._process.stdin, flush=True)
        for line in self._process.stdout or ():
            if line.startswith("move "):
                legal = position.legal_moves()
                (move,) = position.game.moves_meant(position.board, line[5:], legal)
                return move
        raise RuntimeError("gnubg ended without a move")


@contextmanager
def running_gnubg(program: str) -> Iterator[GnuBackgammon]:
    with tempfile.TemporaryDirectory() as home:
        script = Path(home, "server.py")
        script.write_text(SERVER)
        with subprocess.Popen(
            [program, "-t", "-q", "-r", "-p", script], env=os.environ | {"HOME": home},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
        ) as process:  # fmt: skip
            yield GnuBackgammon(process)


def report_match(model: str, depth: int, opponent: PlayerLike, pairs: int) -> None:
    result = match("backgammon", model, opponent, limit=Limit(depth=depth), pairs=pairs, jobs=1)
    white_points = 6 * result.games.results - 3
    by_pair = (white_points[::2] - white_points[1::2]) / 2
    margin = 1.96 * by_pair.std(ddof=1) / np.sqrt(pairs)
    print(
        f"depth {depth} against {result.players[1]}: {result.wins / (2 * pairs):.1%} of "
        f"{2 * pairs:,} games, {by_pair.mean():+.3f} ± {margin:.3f} points a game, "
        f"{result.ms_per_move[0]:.3f} ms a move",
        flush=True,
    )


def report_pruning(model: str) -> None:
    """Nodes at depth 2 over one random game, beside the size of the whole tree."""
    generator, position = random.Random(0), get_game("backgammon").position()
    whole, exact, selective, seconds = 0, 0, 0, 0.0
    while not position.is_over():
        if not position.is_chance:
            whole += sum(perft("backgammon", plies, position) for plies in (1, 2, 3))
            pruned = analyse("backgammon", position, player=f"{model},depth=2,exact=true")
            exact, seconds = exact + pruned.nodes, seconds + pruned.seconds
            selective += analyse("backgammon", position, player=f"{model},depth=2").nodes
        position = position.play(generator.choice(position.legal_moves()))
    print(
        f"depth 2: {whole:,} nodes in the tree; the exact search visits {exact / whole:.1%} at "
        f"{exact / seconds:,.0f} a second, and the selective one {selective / whole:.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default")
    parser.add_argument("--pairs", type=int, default=500)
    parser.add_argument("--depths", type=int, nargs="+", default=[1, 2])
    options = parser.parse_args()
    report_pruning(options.model)
    program = shutil.which("gnubg") or shutil.which("gnubg", path="/usr/games")
    for depth in options.depths:
        report_match(options.model, depth, "material", options.pairs)
        if program is None:
            print("gnubg is not installed")
            continue
        with running_gnubg(program) as gnubg:
            report_match(options.model, depth, gnubg, options.pairs)


if __name__ == "__main__":
    main()
