"""Users' features and games. Parts: vetting connect_four."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import evallearn
from evallearn import Limit, Model

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = "examples/rook_on_seventh.py"


def command(*arguments: object) -> tuple[float, str]:
    """The seconds that a command takes in a new process, and what it prints."""
    began = time.monotonic()
    words = [sys.executable, "-m", "evallearn", *map(str, arguments)]
    done = subprocess.run(words, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True)
    return time.monotonic() - began, done.stdout


def elo_text(verdict: dict) -> str:
    low, high = (
        "unbounded" if verdict[key] is None else f"{verdict[key]:+.0f}"
        for key in ("elo_low", "elo_high")
    )
    games = f"+{verdict['wins']} ={verdict['draws']} -{verdict['losses']}"
    return f"{verdict['elo']:+.0f} Elo ({low} to {high}; {games})"


def vetting(folder: Path) -> None:
    """The same command with a built-in feature and with a plugin's, whole processes timed."""
    evallearn.load_plugin(ROOT / EXAMPLE)
    times = []
    for name, options in (("tempo", []), ("rook_on_seventh", ["--plugin", EXAMPLE])):
        Model.zeros("chess", name).save(folder / "one.json")
        times.append(min(command("explain", folder / "one.json", *options)[0] for _ in range(3)))
    print(f"compiling and vetting add {times[1] - times[0]:.2f} s to a command's {times[0]:.2f} s")


def connect_four(folder: Path) -> None:
    evallearn.load_plugin(ROOT / "examples/connect_four.py")
    learned = evallearn.learn("connect_four", folder / "run", minutes=0.25)
    print(f"Connect Four, 15 s, against zero weights: {elo_text(learned.verdict.to_json())}")
    for rival in ("random", "rollout"):
        result = evallearn.match("connect_four", learned.model, rival, limit=Limit(movetime=2))
        print(f"  against {rival} at 2 ms a move: {elo_text(result.to_json())}")


PARTS = {x.__name__: x for x in (vetting, connect_four)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    chosen = parser.parse_args().parts or list(PARTS)
    for unknown in set(chosen) - set(PARTS):
        parser.error(f"unknown part {unknown!r}")
    for part in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
