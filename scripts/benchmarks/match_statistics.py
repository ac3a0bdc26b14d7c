"""In simulated matches: how often the interval covers the true Elo, and the test errs."""

import itertools
import math
import sys
from pathlib import Path

import numpy as np

from evallearn import Sprt

sys.path.append(str(Path(__file__).resolve().parents[2]))
from tests.matches.simulation import DRAWISH, SHARP, coverage, pair_chances, sequential_test

MATCHES = 10_000
SHAPES = {"drawish": DRAWISH, "sharp": SHARP}
TESTS = [("drawish", Sprt(0, 20), 1000), ("sharp", Sprt(0, 50), 1000)]
TESTS += [("drawish", Sprt(0, 60, "normalized"), 300)]


def main() -> None:
    generator = np.random.default_rng(0)
    for (name, shape), elo in itertools.product(SHAPES.items(), (0, 50, 350)):
        shares = [f"{coverage(shape, elo, n, MATCHES, generator):.1%}" for n in (20, 100, 1000)]
        print(f"{name}, {elo:+} Elo: covered {', '.join(shares)} at 20, 100 and 1,000 pairs")
    for name, sprt, runs in TESTS:
        for elo, wrong in ((sprt.elo0, "H1"), (sprt.elo1, "H0")):
            chances = pair_chances(SHAPES[name], elo, sprt.model)
            found = [sequential_test(sprt, chances, generator) for _ in range(runs)]
            rate = np.mean([decision == wrong for decision, _ in found])
            print(
                f"{name}, {sprt.model} {sprt.elo0},{sprt.elo1}, truly {elo}: wrong {rate:.1%} "
                f"± {1.96 * math.sqrt(rate * (1 - rate) / runs):.1%}, "
                f"after {np.mean([pairs for _, pairs in found]):.0f} pairs",
                flush=True,
            )


if __name__ == "__main__":
    main()
