"""A model against the pip count and GNU Backgammon at 0-ply; and its search's size."""

import argparse
import os
import random
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evallearn import Limit, Position, analyse, get_game, match
from evallearn.games import Game
from evallearn.games.perft import perft
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players import Choice, Player, PlayerLike
from evallearn.players.player import Seat

GNUBG_JOBS = 16  # it waits some 10 ms before each answer, so many copies share a core

# Runs inside GNU Backgammon. Its own messages share the output, so answers are marked.
SERVER = """
import sys
import gnubg

for command in (
    "set display off",
    "set player 0 human",
    "set player 1 human",
    "set jacoby off",
    "set evaluation chequerplay evaluation plies 0",
    "set evaluation chequerplay evaluation cubeful off",
    "new game",
    "set turn 1",
):
    gnubg.command(command)
for line in sys.stdin:
    identifier, _, dice = line.split()
    gnubg.command(f"set board {identifier}")
    gnubg.command("set dice {} {}".format(*dice))
    best = gnubg.hint(1)["hint"][0]
    assert best["context"]["plies"] == best["context"]["cubeful"] == 0
    print("\\nmove", best["move"], flush=True)
"""


class GnubgSeat(Seat):
    def __init__(self, program: str) -> None:
        self._home = tempfile.TemporaryDirectory()
        script = Path(self._home.name, "server.py")
        script.write_text(SERVER)
        self._process = subprocess.Popen(
            [program, "-t", "-q", "-r", "-p", script], env=os.environ | {"HOME": self._home.name},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
        )  # fmt: skip

    def choose(self, position: Position, limit: Limit) -> Choice:
        print(position, file=self._process.stdin, flush=True)
        for line in self._process.stdout or ():
            if line.startswith("move "):
                text, legal = line.removeprefix("move "), position.legal_moves()
                (move,) = position.game.moves_meant(position.board, text, legal)
                return Choice(move)
        raise RuntimeError("gnubg ended without a move")

    def close(self) -> None:
        self._process.communicate()
        self._home.cleanup()


@dataclass(frozen=True)
class Gnubg(Player):
    program: str

    def seat(self, game: Game, limit: Limit, stop: StopFlag, random: Random) -> Seat:
        return GnubgSeat(self.program)


def report_match(model: str, depth: int, opponent: PlayerLike, pairs: int) -> None:
    jobs = GNUBG_JOBS if isinstance(opponent, Gnubg) else None
    result = match("backgammon", model, opponent, limit=Limit(depth=depth), pairs=pairs, jobs=jobs)
    white_points = 6 * result.games.results - 3
    by_pair = (white_points[::2] - white_points[1::2]) / 2
    margin = 1.96 * by_pair.std(ddof=1) / np.sqrt(pairs)
    print(
        f"depth {depth} against {result.players[1]}: {result.wins / (2 * pairs):.1%} of "
        f"{2 * pairs:,} games, {by_pair.mean():+.3f} ± {margin:.3f} points a game, "
        f"{result.nodes_per_move[0]:,.0f} nodes a move",
        flush=True,
    )


def report_pruning(model: str) -> None:
    """Nodes at depth 2 over one random game, beside the size of the whole tree."""
    generator, position = random.Random(0), get_game("backgammon").position()
    whole, exact, selective = 0, 0, 0
    while not position.is_over():
        if not position.is_chance:
            whole += sum(perft("backgammon", plies, position) for plies in (1, 2, 3))
            exact += analyse("backgammon", position, player=f"{model},depth=2,exact=true").nodes
            selective += analyse("backgammon", position, player=f"{model},depth=2").nodes
        position = position.play(generator.choice(position.legal_moves()))
    print(
        f"depth 2: {whole:,} nodes in the tree; the exact search visits {exact / whole:.1%}, "
        f"and the selective one {selective / whole:.1%}"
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
        report_match(options.model, depth, Gnubg(program, name="gnubg at 0-ply"), options.pairs)


if __name__ == "__main__":
    main()
