"""Nodes a second on one thread, beside a build of Stockfish 11 and beside python-chess."""

import argparse
import itertools
import statistics
import time

import chess
import chess.engine

from evallearn import Limit, analyse, get_game
from evallearn.storage import shipped_path

ROUNDS = 3
VALUES = {chess.PAWN: 100, chess.KNIGHT: 300, chess.BISHOP: 300, chess.ROOK: 500, chess.QUEEN: 900}


def positions(game, games, plies):
    """Openings, middlegames and endgames from quick games of the shipped model."""
    found = []
    for line in shipped_path(f"data/openings/{game}.txt").read_text().splitlines()[:games]:
        position = get_game(game).position(line)
        while position.ply <= max(plies) and not position.is_over():
            found += [str(position)] if position.ply in plies else []
            position = position.play(analyse(game, position, limit=Limit(nodes=2000)).move)
    return found


def rate(game, player, fens, movetime):
    found = [analyse(game, fen, player=player, limit=Limit(movetime=movetime)) for fen in fens]
    return sum(each.nodes for each in found) / sum(each.seconds for each in found)


def stockfish_rate(engine, fens, movetime):
    limit = chess.engine.Limit(time=movetime / 1000)
    found = [engine.analyse(chess.Board(fen), limit, game=object()) for fen in fens]
    return sum(each["nodes"] for each in found) / sum(each["time"] for each in found)


def python_chess_rate(fens):
    """A plain alpha-beta over material and mobility."""
    nodes = itertools.count()

    def search(board, depth, alpha, beta):
        next(nodes)
        if depth == 0:
            material = sum(
                value
                * (len(board.pieces(kind, board.turn)) - len(board.pieces(kind, not board.turn)))
                for kind, value in VALUES.items()
            )
            own = board.legal_moves.count()
            board.push(chess.Move.null())
            mobility = own - board.legal_moves.count()
            board.pop()
            return material + 5 * mobility
        for move in board.legal_moves:
            board.push(move)
            alpha = max(alpha, -search(board, depth - 1, -beta, -alpha))
            board.pop()
            if alpha >= beta:
                break
        return alpha

    began = time.perf_counter()
    for fen in fens:
        search(chess.Board(fen), 2, -(10**6), 10**6)
    return next(nodes) / (time.perf_counter() - began)


def compare(name, ours, theirs):
    """Rounds alternate between the two, so that a change in the machine's pace hits both."""
    rounds = [(ours(), theirs()) for _ in range(ROUNDS)]
    ratios = sorted(a / b for a, b in rounds)
    a, b = map(statistics.median, zip(*rounds, strict=True))
    spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
    print(f"{name}: {a:,.0f} against {b:,.0f} nodes/s, {statistics.median(ratios):.2f}× ({spread})")
    return a


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("stockfish", help="the program; later versions evaluate by a network")
parser.add_argument("--model", default="default", help="the chess model")
parser.add_argument("--movetime", type=float, default=200)
parser.add_argument(
    "--checkers-engine", metavar="COMMAND", help="a checkers engine that speaks UCI"
)
options = parser.parse_args()

fens = positions("chess", 4, (0, 25, 50, 75))
with chess.engine.SimpleEngine.popen_uci(options.stockfish) as stockfish:
    our_rate = compare(
        f"chess, {stockfish.id['name']}",
        lambda: rate("chess", options.model, fens, options.movetime),
        lambda: stockfish_rate(stockfish, fens, options.movetime),
    )
plain = python_chess_rate(fens)
print(f"chess, python-chess: {our_rate:,.0f} against {plain:,.0f} nodes/s, {our_rate / plain:.0f}×")

fens = positions("checkers", 4, (0, 15, 30))
fens = [fen for fen in fens if not get_game("checkers").position(fen).board.forcing]
if options.checkers_engine:
    compare(
        "checkers",
        lambda: rate("checkers", "default", fens, options.movetime),
        lambda: rate("checkers", f"uci:{options.checkers_engine}", fens, options.movetime),
    )
else:
    print(f"checkers: {rate('checkers', 'default', fens, options.movetime):,.0f} nodes/s")
