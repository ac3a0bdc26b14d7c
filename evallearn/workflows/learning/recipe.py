"""What each generation of `learn` does.

It does not depend on the time given, so one recipe serves two minutes and two hours: many tiny
generations first, since knowledge travels back from the ends of games only a few plies in each,
and then slowly larger ones. docs/learning.md gives the reasons for the values.
"""

from dataclasses import dataclass

from evallearn.search.limit import Limit

RIDGE = 120.0
EXPLORATION = 0.01
FIT_STEPS = 6  # each fit starts from the last, so it need not finish
HEAD_START = 45  # generations skipped by a run that begins from a trained model
MOST_WINDOW_BYTES = 4 << 30

_FIRST_GAMES, _GAMES_GROWTH, _MOST_GAMES = 30, 1.07, 20_000
_FIRST_NODES, _NODES_GROWTH, _MOST_NODES = 80, 1.02, 5_000
_FIRST_LAMBDA, _LAST_LAMBDA, _LAMBDA_DECAY = 0.97, 0.88, 0.85
_WINDOW_SHARE = 0.4  # of all the rows so far
_LEVELLED_OFF = 300  # generations


@dataclass(frozen=True)
class Plan:
    games: int
    limit: Limit
    td_lambda: float


def plan(generation: int) -> Plan:
    """Generation 0 is the first."""
    step = min(generation, _LEVELLED_OFF)
    return Plan(
        games=min(round(_FIRST_GAMES * _GAMES_GROWTH**step), _MOST_GAMES),
        limit=Limit(nodes=min(round(_FIRST_NODES * _NODES_GROWTH**step), _MOST_NODES)),
        td_lambda=_LAST_LAMBDA + (_FIRST_LAMBDA - _LAST_LAMBDA) * _LAMBDA_DECAY**step,
    )


def window_rows(rows_so_far: int) -> int:
    """How many of the latest rows each fit sees. Older ones came from a weaker player."""
    return int(_WINDOW_SHARE * rows_so_far)
