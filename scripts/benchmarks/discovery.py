"""What `discover` gains from a plain base or from a given one."""

import argparse
import functools
import tempfile
import time
from pathlib import Path

from evallearn import (
    discover,
    get_game,
    learn,
    load_plugin,
    match,
    train,
)
from evallearn.models.opening import shipped_model_file

PLAIN = {"othello": "cells"}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", nargs="?", default="chess")
parser.add_argument("--base", help="by default, two minutes of learn with material and tables")
parser.add_argument("--minutes", type=float, default=10)
parser.add_argument("--pairs", type=int, default=200, help="for each match after the verdict")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the folders here")
options = parser.parse_args()


def report(name, played):
    stats = played.stats
    interval = f"{stats.elo_low:+.0f} to {stats.elo_high:+.0f}"
    print(f"{name}: {stats.elo:+.0f} ({interval}), {stats.pairs} pairs, {played.limit}", flush=True)


def gain(game, folder):
    base = options.base
    if base is None:
        features = PLAIN.get(game.name, "material,piece_square,tempo")
        base = learn(game, folder / "base", minutes=2, features=features, seed=options.seed).model
    began, cpu_began = time.monotonic(), time.process_time()
    found = discover(game, folder / "found", base=base, minutes=options.minutes, seed=options.seed)
    seconds = f"{time.monotonic() - began:.0f} s, {time.process_time() - cpu_began:.0f} CPU s"
    print(f"{found.sentence} {found.rounds} rounds, {seconds}")
    for each in sorted(found.features, key=lambda each: -each.gain):
        print(f"{each.gain:7.2%} {each.nanoseconds:5.1f} ns  {each.sentence}")
    report("the verdict", found.verdict)
    play = functools.partial(match, game, found.model, pairs=options.pairs, adjudicate=True, seed=7)
    if options.base is None:
        rounds = sorted((folder / "found" / "rounds").iterdir())[-2:]
        report("against the base, refitted", play(train(rounds, features=features).model))
        if shipped_model_file(game):
            report("against the shipped model", play("default"))
    else:
        report("against the base, in more games", play(base))


if options.game == "othello":
    load_plugin(Path(__file__).parents[2] / "examples" / "othello.py")
with tempfile.TemporaryDirectory() as temporary:
    gain(get_game(options.game), options.keep or Path(temporary))
