"""Each route of `train`, on games of `material` at depth 2, against `material` at depth 3."""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

from evallearn import Limit, match, self_play, train
from evallearn.models.piece_values import piece_values

ROUTES = {
    "default": {},
    "linear": {"method": "linear"},
    "outcome": {"method": "linear", "label": "outcome"},
    "rollout": {"label": "rollout"},
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game")
parser.add_argument("routes", nargs="*", default=list(ROUTES))
parser.add_argument("--games", type=int, default=3000, help="the rollouts get a tenth of them")
parser.add_argument("--pairs", type=int, default=300)
parser.add_argument("--data", type=Path, help="keep the games in this folder")
options = parser.parse_args()
warnings.simplefilter("ignore")

with tempfile.TemporaryDirectory() as scratch:
    for route in options.routes:
        games = options.games // 10 if route == "rollout" else options.games
        data = (options.data or Path(scratch)) / f"{options.game}-{games}"
        self_play(options.game, games, data, limit=Limit(depth=2), resume=True)
        began = time.monotonic()
        fit = train(data, **ROUTES[route])
        seconds = time.monotonic() - began
        stats = match(
            options.game, fit.model, "material", limit=Limit(depth=3), pairs=options.pairs
        ).stats
        values = " ".join(f"{value:.0f}" for value in piece_values(fit.model).values())
        print(
            f"{route}, {games:,} games: {stats.elo:+.0f} ({stats.elo_low:+.0f} to "
            f"{stats.elo_high:+.0f}); {fit.rows:,} rows in {seconds:.0f} s; ridge {fit.ridge:g}; "
            f"pieces {values}",
            flush=True,
        )
