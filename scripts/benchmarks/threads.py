"""Several threads against one: Elo and nodes at equal time, and the cost of a start and stop."""

import argparse
import statistics
import time
from contextlib import closing

from evallearn import Limit, SearchPlayer, get_game, match
from evallearn.models.opening import open_model
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("games", nargs="*", default=["chess"])
parser.add_argument("--threads", type=int, default=2)
parser.add_argument("--movetime", type=float, default=20, help="milliseconds")
parser.add_argument("--pairs", type=int, default=200)
parser.add_argument("--seconds", type=float, help="the most for each match")
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()

SHORT_MOVE, SHORT_MOVES, REST_SECONDS = Limit(movetime=1), 300, 0.5


def overheads(player: SearchPlayer) -> str:
    """By how much a short move overruns its time, and the CPU time taken between moves."""
    game, overruns = player.model.game, []
    position = game.position()
    with closing(player.seat(game, SHORT_MOVE, StopFlag(), Random())) as seat:
        for _ in range(SHORT_MOVES):
            time.sleep(0.001)  # the opponent's turn, in which the helpers fall asleep
            began = time.perf_counter()
            seat.choose(position, SHORT_MOVE)
            overruns.append(1e6 * (time.perf_counter() - began) - 1000 * SHORT_MOVE.movetime)
        began = time.process_time()
        time.sleep(REST_SECONDS)
        resting = (time.process_time() - began) / REST_SECONDS
    return (
        f"a 1 ms move overruns by a median of {statistics.median(overruns):.0f} µs, Python's call "
        f"included; between moves it takes {resting:.2%} of a core"
    )


for name in options.games:
    model = open_model("default", get_game(name))
    players = [SearchPlayer(model, threads=n, name=f"threads={n}") for n in (options.threads, 1)]
    for player in players:
        print(f"{name}, {player.name}: {overheads(player)}", flush=True)
    result = match(
        name, *players, limit=Limit(movetime=options.movetime), pairs=options.pairs,
        seconds=options.seconds, adjudicate=True, seed=options.seed,
    )  # fmt: skip
    stats, (many, one) = result.stats, result.nodes_per_move
    times = " and ".join(f"{each:.2f}" for each in result.ms_per_move)
    print(
        f"{name}, {options.threads} threads against 1, {len(result.games)} games: {stats.elo:+.0f} "
        f"({stats.elo_low:+.0f} to {stats.elo_high:+.0f}); {many / one:.2f}× the nodes, in {times} "
        "ms a move",
        flush=True,
    )
