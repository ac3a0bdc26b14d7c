"""Othello, learned with no feature written, against GRhino at equal depth and at equal time."""

import argparse
import resource
import subprocess
import tempfile
from pathlib import Path

from evallearn import Limit, Model, learn, load_plugin, match

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--minutes", type=float, default=5, help="of learning")
parser.add_argument("--model", type=Path, help="play this one instead")
parser.add_argument("--depth", type=int, default=4, help="GRhino's, in both matches")
parser.add_argument("--pairs", type=int, default=60)
options = parser.parse_args()


class GRhino:
    """With no book. Its CPU time is known once it has been closed."""

    def __init__(self):
        depths = [word for flag in "mwe" for word in (f"-{flag}", str(options.depth))]
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        self.process = subprocess.Popen(["gtp-rhino", "-b", "0", *depths], text=True, **pipes)
        self.moves = 0

    def ask(self, command):
        print(command, file=self.process.stdin, flush=True)
        answer = "".join(iter(self.process.stdout.readline, "\n"))
        assert answer.startswith("="), (command, answer)
        return answer[1:].strip()

    def choose(self, position):
        self.moves += 1
        if len(legal := position.legal_moves()) == 1:
            return legal[0]
        cells, mover = str(position).upper().replace("/", "").split()
        self.ask(f"grhino-setup_board {cells} {mover}")
        return self.ask(f"reg_genmove {'black' if mover == 'X' else 'white'}").lower()

    def close(self):
        """Returns its CPU milliseconds for a move."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.process.communicate("quit\n")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return 1000 * (sum(after[:2]) - sum(before[:2])) / self.moves


def play(limit):
    theirs = GRhino()
    played = match("othello", model, theirs, pairs=options.pairs, limit=limit, jobs=1)
    stats, milliseconds = played.stats, theirs.close()
    print(
        f"{limit} against depth {options.depth}: +{played.wins} ={played.draws} -{played.losses}; "
        f"{stats.elo:+.0f} Elo ({stats.elo_low:+.0f} to {stats.elo_high:+.0f}); "
        f"{played.ms_per_move[0]:.2f} and {milliseconds:.2f} ms a move",
        flush=True,
    )
    return milliseconds


load_plugin(Path(__file__).parents[2] / "examples/othello.py")
with tempfile.TemporaryDirectory() as folder:
    model = Model.load(options.model or learn("othello", folder, minutes=options.minutes).path)
play(Limit(movetime=play(Limit(depth=options.depth))))
