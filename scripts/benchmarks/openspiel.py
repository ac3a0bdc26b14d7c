"""OpenSpiel's games, learned with no feature written, against its own `MCTSBot` at equal time.

The bot is the C++ one, with one random rollout for a leaf and its solver on. Both sides are
timed in CPU time, which is printed.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path

import pyspiel

from evallearn import Limit, Model, learn, match

GAMES = "clobber connect_four lines_of_action mancala nine_mens_morris othello hex(board_size=7)"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("games", nargs="*", default=GAMES.split())
parser.add_argument("--minutes", type=float, default=2, help="of learning")
parser.add_argument("--movetime", type=float, default=10)
parser.add_argument("--pairs", type=int, default=50)
parser.add_argument("--features")
parser.add_argument("--keep", type=Path, metavar="DIR", help="keep each run here, or play it again")
options = parser.parse_args()


class MctsBot:
    """It gets as many simulations as have filled the time for a move at this ply."""

    def __init__(self, name):
        self.game, self.seconds, self.moves = pyspiel.load_game(name), 0.0, 0
        self.simulations_a_second = {}  # by the ply

    def choose(self, position):
        rates, ply = self.simulations_a_second, position.state.move_number()
        rate = rates.get(ply) or rates.get(ply - 2) or rates.get(ply - 1) or 1e5
        simulations = max(round(rate * options.movetime / 1000), 2)
        evaluator = pyspiel.RandomRolloutEvaluator(1, self.moves)
        bot = pyspiel.MCTSBot(
            self.game, evaluator, 2**0.5, simulations, 100, True, self.moves, False
        )
        began = time.thread_time()
        root = bot.mcts_search(position.state)
        seconds = time.thread_time() - began
        rates[ply] = (rate + root.explore_count / seconds) / 2
        self.seconds, self.moves = self.seconds + seconds, self.moves + 1
        return root.best_child().action


for name in options.games:
    with tempfile.TemporaryDirectory() as temporary:
        game, folder = (
            f"openspiel:{name}",
            Path(options.keep or temporary, re.sub(r"\W", "_", name)),
        )
        if not folder.exists():
            run = learn(game, folder, minutes=options.minutes, features=options.features)
            print(f"{name}: {run.generations} generations, {run.games:,} games")
        model, bot = Model.load(folder), MctsBot(name)
    limit = Limit(movetime=options.movetime)
    played = match(game, model, bot, pairs=options.pairs, limit=limit, jobs=1)
    print(
        f"{name}: +{played.wins} ={played.draws} -{played.losses}; {played.elo:+.0f} Elo "
        f"({played.stats.elo_low:+.0f} to {played.stats.elo_high:+.0f}); "
        f"{played.ms_per_move[0]:.1f} and {1000 * bot.seconds / bot.moves:.1f} ms a move; "
        f"{played.nodes_per_move[0]:,.0f} nodes",
        flush=True,
    )
