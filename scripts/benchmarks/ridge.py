"""The ridge that `learn` chooses, against a fixed one, at equal CPU time."""

import argparse
import tempfile
from pathlib import Path
from statistics import fmean

from evallearn import Recipe, Run, experiment, load_plugin, match

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("games", nargs="*", default=["chess", "checkers"])
parser.add_argument("--plugin", type=Path)
parser.add_argument("--fixed", type=float, default=120)
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument("--cpu-seconds", type=float, default=25)
parser.add_argument("--pairs", type=int, default=400)
options = parser.parse_args()
if options.plugin:
    load_plugin(options.plugin)

for game in options.games:
    experiment(game, ["default"], seeds=1, cpu_seconds=0.01, pairs=1, jobs=1)  # imports and caches
    with tempfile.TemporaryDirectory() as folder:
        experiment(
            game, [Recipe(), Recipe(ridge=options.fixed)], seeds=options.seeds,
            cpu_seconds=options.cpu_seconds, pairs=1, out=folder, jobs=1,
        )  # fmt: skip
        elos = []
        for seed in range(options.seeds):
            chosen, fixed = (Run(Path(folder, f"recipe-{x}-seed-{seed}")) for x in range(2))
            stats = match(
                game, chosen.model(), fixed.model(), pairs=options.pairs, quick=True, jobs=1
            ).stats
            elos.append(stats.elo)
            ridges = ", ".join(f"{x} {y:.3g}" for x, y in chosen.history[-1]["ridges"].items())
            print(
                f"{game}, seed {seed}: {stats.elo:+.0f} Elo ({stats.elo_low:+.0f} to "
                f"{stats.elo_high:+.0f}); {len(chosen.history)} generations against "
                f"{len(fixed.history)}; ridges {ridges}",
                flush=True,
            )
        print(f"{game}: {fmean(elos):+.0f} Elo on average", flush=True)
