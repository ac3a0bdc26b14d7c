"""Grid games from their rules alone: start-up, speed, and Gomoku learned against tree search."""

import argparse
import random
import tempfile
import time
from pathlib import Path

import evallearn
from evallearn import Limit

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def cpu_seconds(work):
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def speed(name, depth, model):
    seconds, leaves = cpu_seconds(lambda: evallearn.perft(name, depth))
    print(f"{name}: perft {depth} counts {leaves / seconds:,.0f} leaves a CPU second")
    generator, position = random.Random(0), evallearn.get_game(name).position()
    evallearn.analyse(name, player=model, limit=Limit(depth=1))
    total_seconds, nodes = 0.0, 0
    while position.ply < 40 and not position.is_over():
        if position.ply % 5 == 4:
            seconds, found = cpu_seconds(
                lambda at=position: evallearn.analyse(
                    name, at, player=model, limit=Limit(nodes=100_000)
                )
            )
            total_seconds, nodes = total_seconds + seconds, nodes + found.nodes
        position = position.play(generator.choice(position.legal_moves()))
    print(f"{name}: the search visits {nodes / total_seconds:,.0f} nodes a CPU second")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=2, help="for learning Gomoku")
    parser.add_argument("--pairs", type=int, default=50)
    options = parser.parse_args()
    for name, depth, minutes in (("othello", 9, 0.2), ("gomoku", 6, options.minutes)):
        seconds, _ = cpu_seconds(lambda name=name: evallearn.load_plugin(EXAMPLES / f"{name}.py"))
        print(f"{name}: checked and compiled in {seconds:.1f} CPU seconds")
        evallearn.perft(name, 1)
        with tempfile.TemporaryDirectory() as folder:
            run = Path(folder) / "run"
            seconds, _ = cpu_seconds(
                lambda name=name, run=run, minutes=minutes: evallearn.learn(
                    name, run, minutes=minutes
                )
            )
            model = evallearn.Model.load(run)
        print(f"{name}: learned for {minutes} minutes, with {seconds:.0f} CPU seconds")
        speed(name, depth, model)
    played = evallearn.match("gomoku", model, "mcts", limit=Limit(movetime=10), pairs=options.pairs)
    print(f"gomoku against mcts, 10 ms a move: +{played.wins} ={played.draws} -{played.losses}")


if __name__ == "__main__":
    main()
