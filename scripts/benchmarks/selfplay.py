"""Self-play with two jobs against one, and the bytes that a position takes on disk."""

import tempfile
import time
from pathlib import Path

from evallearn import Limit, self_play

# A game, its nodes a move, and its games
CASES = [("chess", 1000, 70), ("chess", 50, 800), ("checkers", 1000, 300), ("checkers", 50, 4000)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for game, nodes, games in CASES:
            options = {"player": "default", "limit": Limit(nodes=nodes), "force": True}
            self_play(game, 4, folder, **options)  # compiles
            # In the order 1, 2, 2, 1, so that a drift in the machine's speed cancels out.
            runs, cpu = [], {1: 0.0, 2: 0.0}
            for jobs in (1, 2, 2, 1):
                began = time.process_time()
                runs.append(self_play(game, games, folder, jobs=jobs, **options))
                cpu[jobs] += time.process_time() - began
            one, two = runs[0].seconds + runs[3].seconds, runs[1].seconds + runs[2].seconds
            size = sum(file.stat().st_size for file in Path(folder).iterdir())
            print(
                f"{game}, {nodes} nodes: {2 * games / one:,.0f} games/s with one job, "
                f"{one / two:.2f}x with two, on {cpu[1] / one:.2f} and {cpu[2] / two:.2f} cores; "
                f"{len({run.digest for run in runs})} digest; "
                f"{size / runs[0].positions:.2f} bytes a position"
            )


if __name__ == "__main__":
    main()
