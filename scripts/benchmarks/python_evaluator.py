"""One python-chess evaluation in our search, against a plain python-chess alpha-beta over it."""

import argparse
import math
import time
from pathlib import Path

import chess

import evallearn
from evallearn import to_python_chess

example = evallearn.load_plugin(Path(__file__).parents[2] / "examples/bots/mobility.py")
# Both call the example's own function; given a board, it has nothing to convert.
example.to_python_chess = lambda x: x if isinstance(x, chess.Board) else to_python_chess(x)
WIN = 100_000


class PlainAlphaBeta:
    """Iterative deepening, with the last best move first and then captures, by their victims."""

    name = "plain alpha-beta"

    def choose(self, position, limit):
        board, best = to_python_chess(position), None
        self.deadline = math.inf  # depth 1 always ends, as ours does
        deadline = time.thread_time() + limit.movetime / 1000
        try:
            for depth in range(1, 64):
                alpha = -math.inf
                for move in sorted(self.ordered(board), key=lambda move: move != best):
                    score = self.after(board, move, depth, alpha, math.inf)
                    if score > alpha:
                        alpha, best = score, move
                self.deadline = deadline
        except TimeoutError:
            pass
        return best.uci()

    def ordered(self, board):
        return sorted(
            board.legal_moves, key=lambda move: -(board.piece_type_at(move.to_square) or 0)
        )

    def after(self, board, move, depth, alpha, beta):
        board.push(move)
        score = -self.search(board, depth - 1, -beta, -alpha)
        board.pop()
        return score

    def search(self, board, depth, alpha, beta):
        if time.thread_time() > self.deadline:
            raise TimeoutError
        if board.is_checkmate():
            return -WIN - depth
        if board.is_repetition(2):
            return 0
        if depth == 0:
            return example.evaluate(board) * (1 if board.turn else -1)
        moves = self.ordered(board)
        for move in moves:
            alpha = max(alpha, self.after(board, move, depth, alpha, beta))
            if alpha >= beta:
                break
        return alpha if moves else 0


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--movetime", type=float, default=30)
parser.add_argument("--pairs", type=int, default=20)
options = parser.parse_args()
result = evallearn.match(
    "chess", example.evaluate, PlainAlphaBeta(), limit=evallearn.Limit(movetime=options.movetime),
    pairs=options.pairs, jobs=1,
)  # fmt: skip
stats = result.stats
print(f"+{result.wins} ={result.draws} -{result.losses}")
print(f"{stats.elo:+.0f} Elo ({stats.elo_low:+.0f} to {stats.elo_high:+.0f})")
print("{:.1f} and {:.1f} ms a move".format(*result.ms_per_move))
