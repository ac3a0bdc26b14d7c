"""Training on labelled positions with the defaults, against training on the games behind them."""

import argparse
import os
import random
import tempfile
import warnings
from pathlib import Path

from evallearn import DataWarning, Limit, export, match, self_play, train

ROOT = Path(__file__).parents[2]
REFERENCE = Path(os.environ.get("EVALLEARN_REFERENCE", ROOT.parent / "shared" / "reference"))
BOOK = REFERENCE / "chess" / "labelled" / "lichess-big3-64k.book"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--games", type=int, default=1000)
parser.add_argument("--pairs", type=int, default=800)
parser.add_argument("--nodes", type=int, default=200)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--jobs", type=int, default=1)
options = parser.parse_args()
warnings.simplefilter("ignore", DataWarning)


def compare(name, result, opponent):
    stats = match(
        "chess", result.model, opponent.model, pairs=options.pairs,
        limit=Limit(nodes=options.nodes), seed=options.seed, jobs=options.jobs,
    ).stats  # fmt: skip
    order = "out of order" if any("out of order" in x for x in result.warnings) else "in order"
    dropped = {cause: count for cause, count in result.dropped.items() if count}
    print(
        f"{name}: {stats.elo:+.0f} Elo ({stats.elo_low:+.0f} to {stats.elo_high:+.0f}); "
        f"piece values {order}; {result.rows:,} rows; dropped {dropped}",
        flush=True,
    )


with tempfile.TemporaryDirectory() as folder:
    games, text = Path(folder, "games"), Path(folder, "positions.txt")
    self_play(
        "chess", options.games, games, player="material", limit=Limit(depth=2), seed=options.seed,
        jobs=options.jobs,
    )  # fmt: skip
    export(games, text, "bullet")
    lines = text.read_text().splitlines(keepends=True)
    lines += lines[: len(lines) * 2 // 3]  # so that two lines in five are duplicates
    from_games = train(games, jobs=options.jobs)
    text.write_text("".join(lines))
    compare("every position, against the games", train(text, jobs=options.jobs), from_games)
    random.Random(options.seed).shuffle(lines)
    text.write_text("".join(lines))
    compare("the same lines shuffled", train(text, jobs=options.jobs), from_games)

if BOOK.is_file():
    # Release 1 trained on every line, with this ridge.
    unfiltered = train(BOOK, quiet_only=False, ridge=30, jobs=options.jobs)
    compare("lichess-big3, against all its lines", train(BOOK, jobs=options.jobs), unfiltered)
else:
    print(f"skipped: {BOOK} is absent")
