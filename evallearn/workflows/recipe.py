"""What each generation of `learn` does. It does not depend on the time given, so one recipe
serves two minutes and two hours: many tiny generations first, then slowly larger ones."""

import json
import os
from dataclasses import dataclass

from evallearn.search.limit import Limit
from evallearn.training.labels import DEFAULT_LAMBDA

_T = json.loads(os.environ.get("TUNE", "{}"))
_FIRST_GAMES, _GAMES_GROWTH, _MOST_GAMES = _T.get("g0", 300), _T.get("gg", 1.12), 40_000
_FIRST_NODES, _NODES_GROWTH, _MOST_NODES = _T.get("n0", 30), _T.get("ng", 1.07), 5_000
_EARLY_LAMBDA, _LAMBDA_DECAY = 0.97, 0.85
_WINDOW_SHARE = _T.get("win", 0.6)  # of all the rows so far
MOST_WINDOW_BYTES = 4 << 30
HEAD_START = 25  # generations skipped by a run that begins from a trained model


@dataclass(frozen=True)
class Plan:
    games: int
    limit: Limit
    td_lambda: float


def plan(generation: int) -> Plan:
    """Generation 0 is the first."""
    step = min(generation, 200)  # all has levelled off long before
    return Plan(
        games=min(round(_FIRST_GAMES * _GAMES_GROWTH**step), _MOST_GAMES),
        limit=Limit(nodes=min(round(_FIRST_NODES * _NODES_GROWTH**step), _MOST_NODES)),
        td_lambda=_T.get("lam", DEFAULT_LAMBDA)
        + (_EARLY_LAMBDA - _T.get("lam", DEFAULT_LAMBDA)) * _LAMBDA_DECAY**step,
    )


def window_rows(rows_so_far: int) -> int:
    """How many of the latest rows each fit sees. Older ones came from a weaker player."""
    return int(_WINDOW_SHARE * rows_so_far)
