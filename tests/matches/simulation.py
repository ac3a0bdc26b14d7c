"""Matches of known strength, drawn at random, for tests and benchmarks."""

import numpy as np
from scipy.optimize import brentq

from evallearn import match_stats
from evallearn.matches.sprt import decision

SCORES = np.linspace(0, 1, 5)
DRAWISH, SHARP = (0.02, 0.2, 0.56, 0.2, 0.02), (0.15, 0.2, 0.3, 0.2, 0.15)


def pair_chances(shape, elo, model="logistic"):
    """`shape`, tilted until its first player is this much stronger."""

    def tilted(slope):
        weights = np.array(shape) * np.exp(slope * SCORES)
        return weights / weights.sum()

    def strength(chances):
        mean = chances @ SCORES
        if model == "logistic":
            return 400 * np.log10(mean / (1 - mean))
        return (mean - 0.5) / np.sqrt(2 * chances @ (SCORES - mean) ** 2) * 800 / np.log(10)

    return tilted(brentq(lambda slope: strength(tilted(slope)) - elo, -15, 15))


def coverage(shape, elo, pairs, matches, generator):
    """The share of matches whose interval holds the true Elo."""
    results = map(match_stats, generator.multinomial(pairs, pair_chances(shape, elo), matches))
    return np.mean([each.elo_low <= elo <= each.elo_high for each in results])


def sequential_test(sprt, chances, generator):
    """The decision, looking after every pair as a match does, and the pairs that it took."""
    counts, found = [0] * 5, "undecided"
    while found == "undecided":
        counts[np.searchsorted(np.cumsum(chances[:-1]), generator.random())] += 1
        found = decision(sprt.llr(counts), sprt)
    return found, sum(counts)
