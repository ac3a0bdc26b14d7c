"""How many of the blunders that Stockfish finds in real games `review` marks, and how quickly.

Stockfish's blunder is lichess's: a move that loses 0.15 of the expected result, on lichess's scale
of centipawns. The games are taken at even intervals from each file, an equal share from each as far
as it has them.
"""

import argparse
import json
import math
import statistics
import time
from collections import Counter
from pathlib import Path

import chess.engine

import evallearn

LICHESS_SLOPE = 0.00368208  # logits for each centipawn
LEVELS = (("blunder", 0.15), ("mistake", 0.10), ("inaccuracy", 0.05), (None, -math.inf))
MARKED = ("mistake", "blunder")


def chosen_games(files, count, offset):
    by_size = sorted(([x for x in evallearn.open_source(f) if x.moves] for f in files), key=len)
    chosen = []
    for index, games in enumerate(by_size):
        share = min(len(games), (count - len(chosen)) // (len(by_size) - index))
        chosen += games[offset :: len(games) // share][:share]
    return chosen


def stockfish_losses(record, engine, depth):
    """For each move, the expected result that its player lost. Its own choice loses nothing."""
    final = evallearn.get_game("chess").position(record.start).play_all(record.moves)
    board, expected, best = chess.Board(record.start), [], []
    moves = evallearn.to_python_chess(final).move_stack
    for move in [*moves, None]:
        found = engine.analyse(board, chess.engine.Limit(depth=depth), game=record)
        centipawns = found["score"].white().score(mate_score=10_000)
        expected.append(1 / (1 + math.exp(-LICHESS_SLOPE * centipawns)))
        if move:
            best.append(found["pv"][0])
            board.push(move)
    sign = 1 if chess.Board(record.start).turn else -1
    return [
        0.0 if move == best[ply] else sign * (-1) ** ply * (expected[ply] - expected[ply + 1])
        for ply, move in enumerate(moves)
    ]


def cached_losses(records, options):
    known = json.loads(options.cache.read_text()) if options.cache.exists() else {}
    keys = [" ".join([str(options.depth), x.start, *x.move_texts("chess")]) for x in records]
    with chess.engine.SimpleEngine.popen_uci("stockfish") as engine:
        print(f"{engine.id['name']} at depth {options.depth}")
        for key, record in zip(keys, records, strict=True):
            if key not in known:
                known[key] = stockfish_losses(record, engine, options.depth)
                options.cache.write_text(json.dumps(known))
    return [known[key] for key in keys]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+", type=Path, help="PGN files")
parser.add_argument("--games", type=int, default=20)
parser.add_argument("--offset", type=int, default=0, help="of each file's first game")
parser.add_argument("--nodes", type=int, default=50_000)
parser.add_argument("--depth", type=int, default=14, help="Stockfish's")
parser.add_argument("--cache", type=Path, default=Path("stockfish-losses.json"))
options = parser.parse_args()

records = chosen_games(options.files, options.games, options.offset)
theirs = cached_losses(records, options)
evallearn.review(records[0], game="chess", limit=evallearn.Limit(nodes=1))  # compiles
table, seconds = Counter(), []
for record, losses in zip(records, theirs, strict=True):
    began = time.process_time()
    review = evallearn.review(record, game="chess", limit=evallearn.Limit(nodes=options.nodes))
    review.html()
    seconds.append((time.process_time() - began) * 80 / len(record.moves))
    for move, loss in zip(review.games[0].moves, losses, strict=True):
        table[next(name for name, least in LEVELS if loss >= least), move.judgement] += 1

names = [name for name, _ in LEVELS]
print(f"{len(records)} games, {table.total():,} moves. Rows are Stockfish's, and columns ours.")
print(f"{'':12}" + "".join(f"{name or 'good':>12}" for name in names))
for row in names:
    print(f"{row or 'good':12}" + "".join(f"{table[row, name]:12}" for name in names))
blunders = sum(table["blunder", name] for name in names)
caught = sum(table["blunder", name] for name in MARKED)
marked = sum(table[row, name] for row in names for name in MARKED)
false_alarms = sum(table[None, name] for name in MARKED)
print(f"blunders marked as mistakes or blunders: {caught} of {blunders}, {caught / blunders:.0%}")
print(f"false alarms, which Stockfish finds good: {false_alarms} of the {marked} so marked")
print(f"CPU seconds for 40 moves: median {statistics.median(seconds):.1f}, most {max(seconds):.1f}")
