"""Check every published perft count up to 10^8 leaves. It needs the reference data."""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

from evallearn import perft
from tests.games.perft_tables import published_counts

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("reference", type=Path, help="the folder of reference data")
cases = [case for case in published_counts(parser.parse_args().reference) if case[-1] <= 10**8]

counts, leaves, seconds, wrong = Counter(), Counter(), Counter(), 0
for game, position, depth, expected in cases:
    began = time.perf_counter()
    found = perft(game, depth, position)
    seconds[game] += time.perf_counter() - began
    counts[game] += 1
    leaves[game] += found
    if found != expected:
        wrong += 1
        print(f"{position}, depth {depth}: {found}, not {expected}")
for game, count in counts.items():
    print(
        f"{game}: {count} counts, {leaves[game] / seconds[game] / 1e6:.0f} million leaves a second"
    )
print(f"{wrong} wrong")
sys.exit(wrong > 0)
