"""Two minutes of `learn` from zero on three seeds, each then 200 pairs against material."""

import argparse
import tempfile
import time
from pathlib import Path

from evallearn import Limit, learn, match

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("games", nargs="*", default=["chess", "checkers"])
parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
parser.add_argument("--keep", type=Path, metavar="DIR", help="save each model here")
options = parser.parse_args()

for game in options.games:
    for seed in options.seeds:
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            run = learn(game, folder, minutes=2, seed=seed)
            seconds = time.perf_counter() - began
        if options.keep:
            run.model.save(options.keep / f"{game}-{seed}.json")
        played = match(
            game, run.model, "material", pairs=200, limit=Limit(movetime=2), seed=100 + seed
        )
        stats = played.stats
        print(
            f"{game}, seed {seed}, {seconds:.0f} s: {stats.elo:+.0f} Elo ({stats.elo_low:+.0f} to "
            f"{stats.elo_high:+.0f}), +{played.wins} ={played.draws} -{played.losses};",
            ", ".join(f"{name} {value:.0f}" for name, value in run.piece_values.items()),
            flush=True,
        )
