"""Each doubling of the nodes, and each further ply, against the one before."""

import argparse

from evallearn import match

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("games", nargs="*", default=["chess", "checkers"])
parser.add_argument("--pairs", type=int, default=100)
parser.add_argument("--jobs", type=int)
options = parser.parse_args()

steps = [(f"nodes={200 << n}", f"nodes={100 << n}") for n in range(6)]
steps += [(f"depth={n + 1}", f"depth={n}") for n in range(1, 6)]
for game in options.games:
    for more, less in steps:
        stats = match(
            game, f"default,{more}", f"default,{less}", pairs=options.pairs, adjudicate=True,
            jobs=options.jobs,
        ).stats  # fmt: skip
        interval = f"{stats.elo_low:+.0f} to {stats.elo_high:+.0f}"
        print(f"{game}, {more} against {less}: {stats.elo:+.0f} ({interval})", flush=True)
