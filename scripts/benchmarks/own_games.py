"""Half a minute of `learn` on Breakthrough and Kalah, against the formulas that people write."""

import argparse
import tempfile
from pathlib import Path

from evallearn import Limit, Model, feature, learn, load_plugin, match

GAMES = Path(__file__).parents[2] / "tests/inputs/games"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--minutes", type=float, default=0.5)
parser.add_argument("--pairs", type=int, default=100)
parser.add_argument("--movetime", type=float, default=2)
options = parser.parse_args()


def pieces_by_rank():
    @feature("breakthrough", 7)
    def by_rank(board, side, terms):
        for rank in range(7):
            for column in range(8):
                if board.cells[rank if side else 7 - rank, column] == 1 - 2 * side:
                    terms.add(rank)

    weights = [100 + bonus for bonus in (25, 0, 4, 9, 16, 30, 60)]
    return Model.from_weights("breakthrough", {"by_rank": weights})


def difference_of_stores():
    @feature("kalah")
    def store(board, side):
        return board.pits[7 * side + 6]

    return Model.from_weights("kalah", {"store": 100})


for game, formula in ("breakthrough", pieces_by_rank), ("kalah", difference_of_stores):
    load_plugin(GAMES / f"{game}.py")
    with tempfile.TemporaryDirectory() as folder:
        model = learn(game, folder, minutes=options.minutes).model
    played = match(
        game, model, formula(), pairs=options.pairs, limit=Limit(movetime=options.movetime)
    )
    print(
        f"{game}: +{played.wins} ={played.draws} -{played.losses}; {played.elo:+.0f} Elo "
        f"({played.stats.elo_low:+.0f} to {played.stats.elo_high:+.0f})",
        flush=True,
    )
