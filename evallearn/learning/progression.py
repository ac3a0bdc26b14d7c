"""How a run's strength grew: quick matches of its generations against its final model."""

import functools
import warnings
from typing import Any

import numpy as np

from evallearn.errors import DataWarning
from evallearn.learning.run import Run
from evallearn.matches.match import match

_CHECKPOINTS = 8
_FEWEST_PAIRS = 8  # even when time runs out: fewer would say nothing


def elo_by_generation(
    run: Run, pairs: int, seconds: float | None, seed: int, jobs: int | None
) -> list[dict[str, Any]]:
    """Play some earlier generations against the final model, as `Run.elo_by_generation` has them.

    `pairs` and `seconds` are the most for all the matches together. They are at equal nodes, which
    leaves out what the later features of a run that grows cost in time.
    """
    last, final = len(run.history) - 1, run.model()
    if last < 1:
        return []
    chosen = np.unique(np.linspace(0, last, _CHECKPOINTS, endpoint=False).astype(int)).tolist()
    share = None if seconds is None else seconds / len(chosen)
    each = max(pairs // len(chosen), 1)
    fewest = min(each, _FEWEST_PAIRS)

    def rating(number: int) -> dict[str, Any]:
        play = functools.partial(
            match, final.game, run.model(number), final, quick=True, seed=seed, jobs=jobs
        )
        played = play(pairs=each, seconds=share)
        if len(played.games) < 2 * fewest:
            played = play(pairs=fewest)
        stats = played.stats.to_json()
        figures = {key: stats[key] for key in ("elo", "elo_low", "elo_high", "pairs")}
        return {"generation": number, **figures}

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)  # a small game has few openings
        return list(map(rating, chosen))
