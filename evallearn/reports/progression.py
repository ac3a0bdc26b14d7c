"""How a run's strength grew: small matches of its generations against its final model."""

import warnings

import numpy as np

from evallearn.arena import MatchStats, match
from evallearn.errors import DataWarning
from evallearn.runs.openings import draw_openings
from evallearn.runs.run import Run
from evallearn.search.limit import Limit

LIMIT = Limit(nodes=100)  # the generations have the same features, so equal nodes are equal time

_CHECKPOINTS = 6
_PAIRS_A_SECOND = 100  # about the most that can be played


def elo_by_generation(run: Run, seconds: float, seed: int, jobs: int) -> dict[int, MatchStats]:
    """Some earlier generations, numbered from 1, and how each fared against the final model."""
    numbers, final = range(1, len(run.history)), run.model()
    if not numbers or seconds == 0:
        return {}
    places = np.linspace(0, len(numbers), _CHECKPOINTS, endpoint=False).astype(int)
    chosen = sorted({numbers[place] for place in places})
    share = seconds / len(chosen)
    pairs = round(_PAIRS_A_SECOND * share) + 1
    openings = draw_openings(final.game, None, pairs, seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # neighbours play many games alike
        return {
            number: match(
                final.game, run.model(number - 1), final, pairs=pairs, limit=LIMIT,
                openings=openings, adjudicate=True, seconds=share, seed=seed, jobs=jobs,
            ).stats
            for number in chosen
        }  # fmt: skip
