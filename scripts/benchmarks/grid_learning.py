"""Two grid games, learned with no feature written, against outside opponents.

Othello plays the Othello League's test: 2,000 games from the start against the standard weighted
piece counter, with both sides looking one ply ahead and playing 10% of their moves at random.
Gomoku plays `mcts` at equal time.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from evallearn import Limit, Model, Run, SearchPlayer, feature, get_game, learn, load_plugin, match

EXAMPLES = Path(__file__).parents[2] / "examples"
MINUTES = {"othello": 10, "gomoku": 2}
QUARTER = np.array([[100, -25, 10, 5], [-25, -25, 1, 1], [10, 1, 5, 2], [5, 1, 2, 1]])

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("games", nargs="*", default=list(MINUTES))
parser.add_argument("--minutes", type=float, help="of learning; by default 10 and 2")
parser.add_argument("--jobs", type=int)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--keep", type=Path, metavar="DIR", help="keep each run here")
options = parser.parse_args()


def weighted_piece_counter():
    @feature("othello", 16)
    def discs_by_quarter(board, side, terms):
        for row in range(8):
            for column in range(8):
                if board.cells[row, column] == 1 - 2 * side:
                    terms.add(4 * min(row, 7 - row) + min(column, 7 - column))

    weights = np.repeat(QUARTER.reshape(-1, 1), 2, axis=1)
    return Model(get_game("othello"), (discs_by_quarter,), weights)


def play_othello(model):
    players = (SearchPlayer(each, exact=True) for each in (model, weighted_piece_counter()))
    return match(
        "othello", *players, pairs=1000, limit=Limit(depth=1), openings=[model.game.start],
        random_moves=0.1, jobs=options.jobs,
    )  # fmt: skip


def play_gomoku(model):
    return match("gomoku", model, "mcts", pairs=30, limit=Limit(movetime=10), jobs=options.jobs)


for game in options.games:
    load_plugin(EXAMPLES / f"{game}.py")
    with tempfile.TemporaryDirectory() as temporary:
        folder, minutes = Path(options.keep or temporary, game), options.minutes or MINUTES[game]
        model = learn(game, folder, minutes=minutes, seed=options.seed, jobs=options.jobs).model
        history = Run(folder).history
    ridges = ", ".join(f"{size} {ridge:.3g}" for size, ridge in history[-1]["ridges"].items())
    seconds = sum(each["cpu_seconds"] for each in history)
    print(f"{game}: {len(history)} generations in {seconds:.0f} CPU seconds; ridges {ridges}")
    played = {"othello": play_othello, "gomoku": play_gomoku}[game](model)
    stats, games = played.stats, played.wins + played.draws + played.losses
    print(
        f"{game}: {(played.wins + played.draws / 2) / games:.1%} of {games:,} games, "
        f"+{played.wins} ={played.draws} -{played.losses}; {stats.elo:+.0f} Elo "
        f"({stats.elo_low:+.0f} to {stats.elo_high:+.0f}); "
        "{:.2f} and {:.2f} ms a move".format(*played.ms_per_move),
        flush=True,
    )
