"""Random rollouts in plies a second, against OpenSpiel's C++ ones if it is installed."""

import argparse
import subprocess
import sys
import time

from evallearn import get_game
from evallearn.native.random import Random
from evallearn.native.threads import StopFlag
from evallearn.players import RolloutPlayer
from evallearn.search.limit import Limit

GAMES = ("chess", "checkers", "backgammon")
SECONDS = 2.0

# MCTSBot does not count plies, so their mean is measured over other random games. Each simulation
# is given many rollouts, so that the tree costs next to nothing.
OPEN_SPIEL = """
import random, sys, time
import pyspiel

game, seconds, rollouts = pyspiel.load_game(sys.argv[1]), float(sys.argv[2]), 50
generator, root = random.Random(0), game.new_initial_state()
while root.is_chance_node():
    root.apply_action(root.legal_actions()[0])
lengths = []
for _ in range(500):
    state = root.clone()
    while not state.is_terminal():
        if state.is_chance_node():
            state.apply_action(generator.choices(*zip(*state.chance_outcomes()))[0])
        else:
            state.apply_action(generator.choice(state.legal_actions()))
    lengths.append(len(state.history()) - len(root.history()))
bot = pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(rollouts, 0), 2, 5, 100, False, 0, False)
began, played = time.process_time(), 0
while time.process_time() - began < seconds:
    played += rollouts * bot.mcts_search(root).explore_count
print(played * sum(lengths) / len(lengths) / (time.process_time() - began))
"""


def our_speed(name: str) -> float:
    game, limit = get_game(name), Limit(movetime=1000 * SECONDS)
    position = game.position()
    while position.is_chance:
        position = position.play(position.legal_moves()[0])
    seat = RolloutPlayer().seat(game, limit, StopFlag(), Random())
    began = time.process_time()
    return seat.choose(position, limit).nodes / (time.process_time() - began)


def open_spiel_speed(python: str, name: str) -> float | None:
    command = [python, "-c", OPEN_SPIEL, name, str(SECONDS)]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if "No module named 'pyspiel'" in finished.stderr:
        return None
    if finished.returncode:
        sys.exit(f"OpenSpiel failed:\n{finished.stderr}")
    return float(finished.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--open-spiel", default=sys.executable, metavar="PYTHON", help="one that has open_spiel"
    )
    python = parser.parse_args().open_spiel
    print(f"{'plies a second':15}{'evallearn':>12}{'OpenSpiel':>12}{'ratio':>8}")
    for name in GAMES:
        ours, theirs = our_speed(name), open_spiel_speed(python, name)
        compared = f"{theirs:12,.0f}{ours / theirs:8.1f}" if theirs else "  (not installed)"
        print(f"{name:15}{ours:12,.0f}{compared}", flush=True)


if __name__ == "__main__":
    main()
